package execution

import (
	"time"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
)

// maxSampleVertices keeps a sample well within one NATS message. More are sent in several.
const maxSampleVertices = 1000

// watch measures the running tasks of an execution.
type watch struct {
	*Execution
	sources map[string]connector.Source
	began   time.Time
	tasks   []*watchedTask
}

type watchedTask struct {
	chain *plan.Chain
	gauge *task.Gauge

	// The rest belongs to the goroutine that samples.
	last task.Reading
	// sizes has the splits whose size has been found.
	sizes map[string]float64
}

func (d *deployer) newWatch() *watch {
	return &watch{Execution: d.Execution, sources: d.sources, began: time.Now()}
}

func (w *watch) add(local localTask) *task.Gauge {
	gauge := task.NewGauge(local.chain, local.subtask)
	w.tasks = append(w.tasks, &watchedTask{chain: local.chain, gauge: gauge, last: gauge.Read(0), sizes: map[string]float64{}})
	return gauge
}

// sample runs until the tasks halt.
func (w *watch) sample() {
	sample := protocol.Sample{
		Run: w.run, Number: w.deployment.Layout.Number, TaskManager: w.host.ID, SlotBudget: w.host.Metrics.stateBudget / int64(w.host.Metrics.slots),
	}
	for _, chain := range w.deployment.Layout.Chains {
		sample.TaskCount += len(chain.Slots)
	}
	for connector.Sleep(w.tasksCtx, protocol.SampleInterval) == nil {
		progress, elapsed := w.progress(), time.Since(w.began)
		tasks := w.measure(progress.Committed, elapsed-sample.Elapsed)
		sample.Elapsed, sample.Blocked = elapsed, len(progress.Blocked) > 0
		for len(tasks) > 0 {
			count := 0
			for vertices := 0; count < len(tasks) && vertices < maxSampleVertices; count++ {
				vertices += len(tasks[count].Vertices)
			}
			sample.Tasks, tasks = tasks[:count], tasks[count:]
			w.host.Sampled(sample)
		}
	}
}

func (w *watch) measure(committed protocol.CheckpointID, interval time.Duration) []protocol.TaskSample {
	samples, backlog := make([]protocol.TaskSample, len(w.tasks)), backlogOf(w.sources)
	for i, t := range w.tasks {
		t.last = follow(t.last, t.gauge.Read(committed), interval)
		samples[i] = t.last.TaskSample
	}
	// This may wait for a disk, so it follows the readings, which belong to one moment.
	for i, t := range w.tasks {
		if source, id := samples[i].Source, t.chain.ID(); source != nil {
			source.Extent = t.extent(w.sources[id])
			if records, known := backlog[id]; known {
				source.Backlog, backlog[id] = &records, 0
			}
		}
	}
	return samples
}

// follow completes a reading with what has changed in the interval since the last sample.
func follow(last, reading task.Reading, interval time.Duration) task.Reading {
	moved := last.Turns != reading.Turns || last.Ended != reading.Ended || (last.Watermark == nil) != (reading.Watermark == nil) ||
		last.Watermark != nil && *last.Watermark != *reading.Watermark
	for i := range reading.Vertices {
		was, now := last.Vertices[i], &reading.Vertices[i]
		moved = moved || now.Tally != was.Tally
		if now.In == was.In {
			now.QuietIn = was.QuietIn + interval
		}
		if now.Out-now.Pending == was.Out-was.Pending {
			now.QuietOut, now.SinceOut = was.QuietOut+interval, was.SinceOut.Add(now.Since(was.Tally))
		}
	}
	if inside := reading.Inside; !moved && reading.Busy-last.Busy > interval*9/10 {
		reading.Vertices[inside].Stuck = last.Vertices[inside].Stuck + interval
	}
	return reading
}

// extent returns nil if the task's input has no known end.
func (t *watchedTask) extent(source connector.Source) *protocol.InputExtent {
	sized, knows := source.(connector.Sized)
	shares := t.gauge.Shares()
	if !knows || !source.Bounded() || discoveryInterval(source) > 0 || shares == nil {
		return nil
	}
	var extent protocol.InputExtent
	for split, share := range shares {
		size, found := t.sizes[split]
		if !found {
			size, _ = sized.Size(split) // A file that has gone counts for nothing. If it is needed, its reader fails.
			t.sizes[split] = size
		}
		extent.Done, extent.Size = extent.Done+share*size, extent.Size+size
	}
	return &extent
}
