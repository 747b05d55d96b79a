package execution

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
)

// sampleLog keeps what the rig's taskmanagers have sent to the dispatchers.
type sampleLog struct {
	mu      sync.Mutex
	samples []protocol.Sample
}

func (l *sampleLog) add(sample protocol.Sample) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.samples = append(l.samples, sample)
}

// series returns the values, on all taskmanagers, of a metric's series that have some labels, each as NAME=VALUE.
func (r *rig) series(name string, labels ...string) (values []float64) {
	for _, tm := range r.taskManagers {
		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(tm.Metrics)
		families, err := registry.Gather()
		r.must(err)
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				matches := 0
				for _, label := range metric.GetLabel() {
					if slices.Contains(labels, label.GetName()+"="+label.GetValue()) {
						matches++
					}
				}
				if family.GetName() == name && matches == len(labels) {
					values = append(values, metric.GetCounter().GetValue()+metric.GetGauge().GetValue())
				}
			}
		}
	}
	return values
}

func TestSeriesEndWithTheirSubtasks(t *testing.T) {
	r := newRig(t)
	r.job = windowJob
	r.replaceInput(messyInput())
	r.deploy("aaab")
	r.exhaust()
	require := func(when string, subtasks int) {
		t.Helper()
		for _, name := range []string{"neap_task_records_in_total", "neap_task_records_out_total", "neap_task_busy_seconds_total"} {
			if got := r.series(name, "vertex=counts"); len(got) != subtasks {
				t.Errorf("%s, %s has %d series, want %d", when, name, len(got), subtasks)
			}
		}
	}
	require("at first", 4)
	r.moveTo("aa")
	require("after a move", 2)
	if left := r.series("neap_task_rows_amiss_total", "subtask=2"); len(left) > 0 {
		t.Errorf("a subtask that has gone has %d series", len(left))
	}
	r.stop()
	require("after the stop", 0)
}

func TestSamplesCoverEveryTaskAndAllTheInput(t *testing.T) {
	r := newRig(t)
	r.deploy("ab")
	r.exhaust()
	r.commit()
	var read, written, pending int64
	var extent protocol.InputExtent
	deploytest.Eventually(t, "a sample of each task at its end", func() bool {
		r.sampled.mu.Lock()
		defer r.sampled.mu.Unlock()
		newest := map[protocol.TaskManagerID]protocol.Sample{}
		for _, sample := range r.sampled.samples {
			newest[sample.TaskManager] = sample
		}
		read, written, pending, extent = 0, 0, 0, protocol.InputExtent{}
		ended := 0
		for _, sample := range newest {
			for _, task := range sample.Tasks {
				if task.Ended {
					ended++
				}
				if source := task.Source; source != nil {
					read, extent.Done, extent.Size = read+task.Vertices[0].In, extent.Done+source.Extent.Done, extent.Size+source.Extent.Size
				} else {
					written, pending = written+task.Vertices[1].Out, pending+task.Vertices[1].Pending
				}
			}
		}
		return ended > 0 && ended == newest["a"].TaskCount && pending == 0
	})
	if read != files*carsPerFile*readings || written != int64(len(everything())) || extent.Size == 0 || extent.Done != extent.Size {
		t.Errorf("%d rows were read, of %+v, and %d written", read, extent, written)
	}
}

func TestASampleSaysWhatHasStoodStill(t *testing.T) {
	last := task.Reading{TaskSample: protocol.TaskSample{Vertices: make([]protocol.VertexSample, 1)}}
	var turns int64
	next := func(busy time.Duration, tally protocol.Tally, pending int64) protocol.VertexSample {
		now := protocol.TaskSample{Busy: last.Busy + busy, Vertices: []protocol.VertexSample{{Tally: tally, Pending: pending}}}
		last = follow(last, task.Reading{TaskSample: now, Turns: turns}, time.Second)
		return protocol.VertexSample{
			QuietIn: last.Vertices[0].QuietIn, QuietOut: last.Vertices[0].QuietOut, SinceOut: last.Vertices[0].SinceOut, Stuck: last.Vertices[0].Stuck,
		}
	}
	const s = time.Second
	got := []protocol.VertexSample{
		next(0, protocol.Tally{In: 5, Out: 5}, 0),
		next(s, protocol.Tally{In: 8, Out: 8}, 3),
		next(0, protocol.Tally{In: 8, Out: 8}, 3),
		next(s, protocol.Tally{In: 8, Out: 8}, 3),
		next(s, protocol.Tally{In: 8, Out: 8}, 0),
		next(s, protocol.Tally{In: 9, Out: 9}, 0),
	}
	held := protocol.Tally{In: 3, Out: 3}
	want := []protocol.VertexSample{
		{},
		{QuietOut: s, SinceOut: held},
		{QuietIn: s, QuietOut: 2 * s, SinceOut: held},
		{QuietIn: 2 * s, QuietOut: 3 * s, SinceOut: held, Stuck: s},
		{QuietIn: 3 * s, Stuck: 2 * s},
		{},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	turns++
	if polling := next(s, protocol.Tally{In: 9, Out: 9}, 0); polling.Stuck > 0 {
		t.Errorf("a task that keeps looking for rows shows %+v", polling)
	}
}
