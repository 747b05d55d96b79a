package monitor

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/neap-stream/neap/internal/protocol"
)

func (w *world) inspect(p *pipeline, span time.Duration) protocol.Activity {
	return w.Inspect(w.now, protocol.Inspect{Run: p.run, Span: span})
}

func TestActivityJoinsTheSubtasks(t *testing.T) {
	w := newWorld(1)
	p := w.add(300, 2, stage{id: "in", trueRate: 1000, selectivity: 0.5}, stage{id: "out", trueRate: 50})
	w.pass(10 * time.Second)
	type figures struct{ In, Out, Busy, Backpressured float64 }
	var got []figures
	activity := w.inspect(p, time.Second)
	for _, v := range activity.Vertices {
		got = append(got, figures{v.InRate, v.OutRate, v.Busy, v.Backpressured})
	}
	near := cmpopts.EquateApprox(0.01, 0)
	point := protocol.ActivityPoint{At: w.now, ReadRate: 200, WriteRate: 100, Backlog: new(int64(1000)), Parallelism: 2}
	if diff := cmp.Diff([]figures{{200, 100, 0.1, 0.9}, {100, 100, 1, 0}}, got, near) + cmp.Diff([]protocol.ActivityPoint{point}, activity.Timeline, near); diff != "" {
		t.Error(diff)
	}
	if w.now = w.now.Add(staleAfter + time.Second); len(w.inspect(p, time.Hour).Vertices) > 0 || len(w.inspect(p, time.Hour).Timeline) != 10 {
		t.Errorf("when the tasks are silent, the activity is %+v", w.inspect(p, time.Hour))
	}
}

func TestOnlyAWholeAndNewDeploymentIsShown(t *testing.T) {
	w := newWorld(1)
	p := w.add(100, 2, quickSource)
	w.pass(5 * time.Second)
	stale := p.second(w.random)
	requireSubtasks := func(when string, want int) {
		t.Helper()
		if v := w.inspect(p, 0).Vertices[0]; len(v.Subtasks) != want || v.InRate < 98 || v.InRate > 102 {
			t.Fatalf("%s the vertex shows %+v", when, v)
		}
	}
	p.deploy(3)
	first := p.second(w.random)
	rest := first
	first.Tasks, rest.Tasks = first.Tasks[:1], first.Tasks[1:]
	for range 3 {
		w.Hear(w.now, first)
	}
	requireSubtasks("with one new task heard", 2)
	w.Hear(w.now, rest)
	requireSubtasks("with all heard", 3)
	w.pass(time.Second)
	w.Hear(w.now, stale)
	w.Hear(w.now, rest)
	requireSubtasks("after delayed samples", 3)
}

func TestANewMonitorDoesNotTakeATasksLifeForItsPresent(t *testing.T) {
	w := newWorld(1)
	p := w.add(1000, 1, quickSource)
	w.pass(time.Minute)
	w.Monitor, p.arrival = New(testPolicy, 0), 10
	if w.pass(time.Second); len(w.inspect(p, 0).Vertices) > 0 {
		t.Errorf("one sample gave %+v", w.inspect(p, 0))
	}
	if w.pass(time.Second); w.inspect(p, 0).Vertices[0].InRate != 10 {
		t.Errorf("two samples gave %+v", w.inspect(p, 0))
	}
}

func TestATimelineIsBoundedAndForgotten(t *testing.T) {
	w := newWorld(1)
	p := w.add(100, 1, quickSource)
	w.pass(3 * time.Hour)
	hour := w.inspect(p, 24*time.Hour).Timeline
	sorted := slices.IsSortedFunc(hour, func(a, b protocol.ActivityPoint) int { return a.At.Compare(b.At) })
	if len(hour) < 620 || len(hour) > 650 || !sorted || hour[0].ReadRate != 100 || len(w.inspect(p, 5*time.Minute).Timeline) != 300 {
		t.Errorf("an hour has %d points, from %+v", len(hour), hour[0])
	}
	w.Hear(w.now.Add(memory+time.Minute), protocol.Announcement{})
	if len(w.Monitor.jobs) > 0 {
		t.Error("a job that is no longer heard of is kept")
	}
}

// runAndEnd gives a job a timeline, and then its result.
func (w *world) runAndEnd(id protocol.JobID) *pipeline {
	p := w.add(100, 1, quickSource)
	p.run.Job = id
	w.pass(3 * time.Second)
	w.jobs = nil
	w.Hear(w.now, protocol.Demand{Run: p.run, Result: &protocol.Result{}})
	return p
}

func TestAnEndedJobsTimelineGoesWithItsRow(t *testing.T) {
	w := newWorld(1)
	w.Monitor = New(testPolicy, time.Minute)
	p := w.runAndEnd("ended")
	heartbeatAfter := func(span time.Duration) {
		w.now = w.now.Add(span)
		w.Hear(w.now, protocol.Announcement{})
	}
	if heartbeatAfter(time.Minute); len(w.inspect(p, time.Hour).Timeline) == 0 {
		t.Error("the timeline has gone within the retention")
	}
	if heartbeatAfter(time.Second); len(w.Monitor.jobs) > 0 {
		t.Error("the job is kept past the retention")
	}
	w.Hear(w.now, p.second(w.random))
	if heartbeatAfter(time.Minute); len(w.Monitor.jobs) > 0 {
		t.Error("a late sample has brought the job back to stay")
	}
}

func TestOnlyTheLatestEndedJobsAreRemembered(t *testing.T) {
	w := newWorld(1)
	var ended []*pipeline
	for i := range 2 * mostEnded {
		ended = append(ended, w.runAndEnd(protocol.JobID(strconv.Itoa(i))))
	}
	if len(w.Monitor.jobs) != mostEnded || len(w.inspect(ended[mostEnded], time.Hour).Timeline) == 0 {
		t.Errorf("%d jobs are remembered, want the latest %d", len(w.Monitor.jobs), mostEnded)
	}
}

func TestWatermarksAreJoinedAsAConsumerWould(t *testing.T) {
	at := func(millis int64) *int64 { return &millis }
	for _, c := range []struct {
		tasks []protocol.TaskSample
		want  *int64
	}{
		{[]protocol.TaskSample{{Watermark: at(5)}, {Watermark: at(3)}, {Watermark: at(1), Idle: true}, {Ended: true}}, at(3)},
		{[]protocol.TaskSample{{Watermark: at(5)}, {}}, nil},
		{[]protocol.TaskSample{{Watermark: at(5), Idle: true}, {Watermark: at(3), Idle: true}, {Idle: true}}, at(5)},
		{[]protocol.TaskSample{{Ended: true}}, nil},
	} {
		var tracks []*track
		for _, task := range c.tasks {
			tracks = append(tracks, &track{readings: []reading{{TaskSample: task}}})
		}
		if diff := cmp.Diff(c.want, joinWatermarks(tracks)); diff != "" {
			t.Errorf("%+v:\n%s", c.tasks, diff)
		}
	}
}

func TestBoundedInputHasProgressAndIsSizedToEndInTime(t *testing.T) {
	w := newWorld(1)
	p := w.add(1e6, 1, stage{id: "in", trueRate: 100})
	p.tellsBacklog = false
	const size = 120_000 // Twenty minutes of one subtask's work.
	for range measured / time.Second {
		w.now = w.now.Add(time.Second)
		sample := p.second(w.random)
		sample.Tasks[0].Source.Extent = &protocol.InputExtent{Done: p.counted[0][0], Size: size}
		w.Hear(w.now, p.demand())
		w.Hear(w.now, sample)
	}
	want := &protocol.InputProgress{Done: 1300.0 / size, Remaining: 20*time.Minute - measured}
	if diff := cmp.Diff(want, w.inspect(p, 0).Progress); diff != "" || w.advice().TaskManagers != 4 {
		t.Errorf("the advice is %+v, and the progress\n%s", w.advice(), diff)
	}
}

func TestTheLargestActivityFitsInAMessage(t *testing.T) {
	w := newWorld(1)
	stages := make([]stage, 100)
	for i := range stages {
		stages[i] = stage{id: string(rune('A' + i)), trueRate: 997}
	}
	p := w.add(1001, 128, stages...)
	w.pass(2 * time.Second)
	encoded, err := protocol.Encode(w.inspect(p, time.Hour))
	if err != nil || len(encoded) > 1<<19 || len(w.inspect(p, 0).Vertices) != len(stages) {
		t.Errorf("it takes %d bytes: %v", len(encoded), err)
	}
}
