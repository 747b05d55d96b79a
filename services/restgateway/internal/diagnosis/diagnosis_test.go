package diagnosis

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const graph = `name: j
vertices:
  - id: in
    source: {file: {path: /in, format: csv, watch: 1s}, columns: "n BIGINT, ts TIMESTAMP", event-time: {column: ts}, on-error: route}
  - {id: large, input: in, transform: {where: n > 5}}
  - {id: counts, input: large, window: {tumble: 1m, select: "COUNT(*) AS n"}}
  - {id: out, input: counts, sink: {file: {path: /out, format: json}}}
  - {id: rejects, input: in.errors, sink: {discard: {}}}
`

var now = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// scene starts as a job whose output flows.
type scene struct {
	Job
	vertices map[string]*protocol.VertexActivity
	// away is the error of a dispatcher that does not answer.
	away error
}

func newScene(t *testing.T) *scene {
	s := sceneOf(t, graph)
	s.starve("rejects")
	return s
}

func sceneOf(t *testing.T, graph string) *scene {
	s := &scene{vertices: map[string]*protocol.VertexActivity{}, Job: Job{
		Now: now, Status: protocol.StatusRunning, State: store.Executing, Running: true, Plan: compile(t, graph),
		Schedule:    store.Schedule{Layout: protocol.Layout{Number: 3}, RunningSince: now.Add(-time.Hour)},
		Checkpoints: []store.Checkpoint{{ID: 7, Status: store.CheckpointCompleted, TriggeredAt: now.Add(-time.Second), EndedAt: now.Add(-time.Second)}},
	}}
	for _, vertex := range s.Plan.Vertices {
		s.vertices[vertex.ID] = &protocol.VertexActivity{VertexSample: protocol.VertexSample{ID: vertex.ID, Tally: protocol.Tally{In: 100, Out: 100}}, InRate: 20}
		if vertex.Source != nil {
			s.vertices[vertex.ID].Source = &protocol.SourceSample{}
		}
	}
	return s
}

func compile(t *testing.T, graph string) *plan.Plan {
	_, compiled, err := plan.Compile([]byte(graph), jobspec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

// starve makes some vertices take and give nothing for a minute.
func (s *scene) starve(ids ...string) {
	for _, id := range ids {
		s.vertices[id].QuietIn, s.vertices[id].QuietOut, s.vertices[id].InRate = time.Minute, time.Minute, 0
	}
}

// stopAt makes a vertex give nothing for the rows that it has taken in a minute, and starves those after it.
func (s *scene) stopAt(id string, taken protocol.Tally) {
	s.vertices[id].QuietOut, s.vertices[id].SinceOut = time.Minute, taken
	after := map[string][]string{"in": {"large", "counts", "out"}, "large": {"counts", "out"}, "counts": {"out"}}
	s.starve(after[id]...)
}

// lag puts a silent split at ten seconds past noon, and the others at a later second.
func (s *scene) lag(furthest int64) {
	const split, held = "b.csv", 10
	at := func(second int64) *int64 { return new(now.UnixMilli() + second*1000) }
	s.stopAt("counts", protocol.Tally{In: 50})
	s.vertices["counts"].Watermark = at(held)
	s.vertices["in"].Source = &protocol.SourceSample{Laggard: &protocol.Laggard{Split: split, Watermark: at(held), Silent: 45 * time.Second}, Furthest: at(furthest)}
}

func (s *scene) failCheckpoint(deployment protocol.DeploymentID, reason string) {
	failed := store.Checkpoint{ID: s.Checkpoints[0].ID + 1, Deployment: deployment, Status: store.CheckpointFailed, Failure: reason}
	s.Checkpoints = append([]store.Checkpoint{failed}, s.Checkpoints...)
}

func (s *scene) fail(message string) {
	s.Exceptions = append(s.Exceptions, store.Exception{Failure: protocol.Failure{Message: message}, At: now})
}

func (s *scene) holdRows() { s.vertices["out"].Pending, s.vertices["out"].QuietOut = 40, time.Minute }

func (s *scene) diagnose() (api.Diagnosis, error) {
	return Diagnose(s.Job, func() (activity protocol.Activity, _ error) {
		for _, vertex := range s.vertices {
			if s.away == nil {
				activity.Vertices = append(activity.Vertices, *vertex)
			}
		}
		return activity, s.away
	})
}

func TestEachCauseIsToldFromTheOthers(t *testing.T) {
	away := errors.New("no dispatcher answered")
	late := protocol.RowCounts{Late: 40}
	for _, c := range []struct {
		name   string
		change func(*scene)
		cause  api.DiagnosisCause
		says   string
	}{
		{"flowing", func(*scene) {}, "OK", "output is flowing, at 20 rows a second"},
		{"flowing with losses", func(s *scene) { s.vertices["counts"].Late = 1200 }, "OK", `; window "counts" has found 1,200 rows late`},
		{"flowing too slowly", func(s *scene) {
			s.vertices["in"].Source.Backlog, s.vertices["counts"].Busy = new(int64(5000)), 1
		}, "OK", `; 5,000 rows wait to be read, and the chain of window "counts" has no time to spare`},
		{"failed", func(s *scene) { s.Status, s.Failure, s.Plan = protocol.StatusFailed, "it panicked\nstack", nil }, "ENDED", "the job has failed: it panicked"},
		{"no jobmaster", func(s *scene) { s.State, s.Waiting = store.Created, "no jobmaster" }, "NOT_RUNNING", "no jobmaster"},
		{"no slots", func(s *scene) { s.State, s.Waiting, s.away = store.WaitingForResources, "needs 2 more", away }, "WAITING_FOR_SLOTS", "needs 2 more"},
		{"a rescale that waits", func(s *scene) { s.Waiting = "the state does not fit" }, "OK", "flowing"},
		{"restarting", func(s *scene) { s.Running = false; s.fail("it broke") }, "NOT_RUNNING", "restarting after a failure: it broke"},
		{"between restarts", func(s *scene) { s.Schedule.RunningSince = now; s.fail("one"); s.fail("two") }, "NOT_RUNNING", "last failed because two"},
		{"unheard", func(s *scene) { delete(s.vertices, "out") }, "NOT_RUNNING", "have been heard from lately"},

		{"both ends blocked", func(s *scene) { s.Schedule.Blocked = map[string]string{"in": "away", "out": "full"} }, "SINK_BLOCKED", `sink "out" is blocked, and keeps trying: full`},
		{"a source blocked", func(s *scene) { s.Schedule.Blocked = map[string]string{"in": "away"} }, "SOURCE_BLOCKED", `source "in" is blocked`},
		{"a write that hangs", func(s *scene) { s.vertices["out"].Stuck = time.Hour; s.failCheckpoint(3, "timeout") }, "SINK_BLOCKED", "one write has lasted 1h0m;"},
		{"an operator that hangs", func(s *scene) { s.vertices["large"].Stuck = time.Minute }, "ROWS_HELD", "has worked on the same rows for 1m0s"},

		{"a failed checkpoint", func(s *scene) { s.failCheckpoint(3, "the disk is full"); s.away = away }, "CHECKPOINTS_FAILING", "no output is committed; checkpoint 8 failed because the disk is full"},
		{"one that no sink waits for", func(s *scene) {
			s.failCheckpoint(3, "a")
			s.Plan = compile(t, strings.Replace(graph, "format: json}}", "format: json}, delivery: at-least-once}", 1))
		}, "CHECKPOINTS_FAILING", "so a restart would repeat all output"},
		{"one in each deployment", func(s *scene) { s.failCheckpoint(1, "a"); s.failCheckpoint(2, "b"); s.Running = false }, "CHECKPOINTS_FAILING", "9 failed because b"},
		{"one that waits for its disk", func(s *scene) { s.Schedule.Unpublished = "no room" }, "CHECKPOINTS_FAILING", "held up; no room"},
		{"one before a restart", func(s *scene) { s.failCheckpoint(2, "a") }, "OK", "flowing"},
		{"abandoned ones", func(s *scene) { s.failCheckpoint(3, store.TasksStopped); s.failCheckpoint(3, store.JobMasterStopped) }, "OK", "flowing"},
		{"none started", func(s *scene) { s.holdRows(); s.Now = now.Add(time.Minute) }, "CHECKPOINTS_FAILING", "59s overdue; check that a jobmaster"},
		{"a long interval", func(s *scene) { s.holdRows(); s.Plan.Settings.Checkpointing.Interval = time.Minute }, "AWAITING_CHECKPOINT", "holds 40 rows until the next checkpoint, which is due within 59s"},
		{"no interval", func(s *scene) { s.holdRows(); s.Plan.Settings.Checkpointing.Interval = 0 }, "AWAITING_CHECKPOINT", "takes none by itself"},
		{"a slow one", func(s *scene) {
			s.holdRows()
			s.Now, s.Checkpoints[0].Status = now.Add(time.Minute), store.CheckpointInProgress
		}, "AWAITING_CHECKPOINT", "under way for 1m1s"},
		{"rows between two prompt ones", func(s *scene) { s.vertices["out"].Pending = 40 }, "OK", "flowing"},

		{"an idle split", func(s *scene) { s.lag(70) }, "WATERMARK_HELD", `held at 2026-01-01T12:00:10Z by idle split "b.csv" of source "in", which has had no row for 45s`},
		{"one with no row yet", func(s *scene) { s.lag(11); s.vertices["in"].Source.Laggard.Watermark = nil }, "WATERMARK_HELD", "held at its start"},
		{"one that holds no window back", func(s *scene) { s.lag(59) }, "ROWS_HELD", "no window closes before 2026-01-01T12:01:00Z"},
		{"one that is only slow", func(s *scene) { s.lag(70); s.vertices["in"].Source.Laggard.Silent = 0 }, "ROWS_HELD", `window "counts" has taken 50 rows`},

		{"late rows", func(s *scene) { s.stopAt("counts", protocol.Tally{In: 50, RowCounts: late}) }, "ROWS_LATE", "dropped 40 of its last 50 rows as late"},
		{"late of late", func(s *scene) {
			s.stopAt("counts", protocol.Tally{In: 5000, RowCounts: late})
			s.vertices["counts"].LateRate = 20
		}, "ROWS_LATE", "40 of its last 5,000 rows"},
		{"a few late", func(s *scene) { s.stopAt("counts", protocol.Tally{In: 5000, RowCounts: late}) }, "ROWS_HELD", "5,000 rows"},
		{"rows that are combined on their way", func(s *scene) {
			s.starve("counts", "out")
			s.vertices["large"].Out, s.vertices["counts"].In = 600, 0
		}, "ROWS_HELD", `window "counts" has taken 600 rows`},
		{"a few late that overtake them", func(s *scene) {
			s.stopAt("counts", protocol.Tally{In: 40, RowCounts: late})
			s.vertices["large"].Out, s.vertices["large"].OutRate, s.vertices["counts"].LateRate = 5060, 2000, 20
		}, "ROWS_HELD", "5,000 rows"},
		{"a bad row long ago", func(s *scene) {
			s.stopAt("in", protocol.Tally{In: 1, RowCounts: protocol.RowCounts{Bad: 1}})
			s.starve("in")
		}, "ROWS_BAD", "as bad, and has had no row for 1m0s"},
		{"bad rows that flow aside", func(s *scene) {
			s.stopAt("in", protocol.Tally{In: 9, RowCounts: protocol.RowCounts{Bad: 9}})
			s.vertices["rejects"].QuietOut = 0
		}, "ROWS_BAD", "9 of its last 9 rows as bad; in.errors has them"},
		{"a filter", func(s *scene) { s.stopAt("large", protocol.Tally{In: 1}) }, "ROWS_HELD", `transform "large" has taken 1 row in 1m0s and given none: none meets its where`},
		{"a low rate", func(s *scene) {
			s.starve("in", "large", "counts", "out")
			s.vertices["in"].Source.Rate = 0.01
		}, "NO_INPUT", "its rate allows none yet"},
		{"no input", func(s *scene) { s.starve("in", "large", "counts", "out") }, "NO_INPUT", `no new row at /in for 1m0s, and window "counts" keeps its last windows open`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newScene(t)
			c.change(s)
			if found, err := s.diagnose(); err != nil || found.Cause != c.cause || !strings.Contains(found.Message, c.says) || strings.Contains(found.Message, "\n") {
				t.Errorf("got %s: %s (%v)", found.Cause, found.Message, err)
			}
		})
	}

	s := newScene(t)
	s.away = away
	if found, err := s.diagnose(); !errors.Is(err, away) {
		t.Errorf("with nothing to go on, got %+v", found)
	}
}

func TestTheInputAtFaultIsNamed(t *testing.T) {
	const join = `name: j
vertices:
  - {id: a, source: {generator: {cars: {}}, event-time: {column: ts}}}
  - {id: b, source: {generator: {cars: {}}, event-time: {column: ts}}}
  - {id: both, inputs: {a: a, b: b}, join: {condition: a.car = b.car, within: {from: 0s, to: 1m}, select: a.car}}
  - {id: out, input: both, sink: {discard: {}}}
`
	for _, c := range []struct {
		name   string
		change func(*scene)
		cause  api.DiagnosisCause
		says   string
	}{
		{"a silent one", func(*scene) {}, "ROWS_HELD", `none has a match on its other input; source "b" has read no row for 1m0s`},
		{"a bad one", func(s *scene) {
			s.vertices["b"].SinceOut = protocol.Tally{In: 9, RowCounts: protocol.RowCounts{Bad: 9}}
		}, "ROWS_BAD", `source "b" has passed over 9`},
		{"not one that has ended", func(s *scene) { s.starve("a", "both"); s.vertices["a"].Ended = true }, "NO_INPUT", `source "b" has read no row`},
		{"nor one that is held up", func(s *scene) { s.starve("a", "both"); s.vertices["a"].Backpressured = 1 }, "NO_INPUT", `source "b" has read no row`},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := sceneOf(t, join)
			s.starve("b", "out")
			s.stopAt("both", protocol.Tally{In: 50})
			c.change(s)
			if found, err := s.diagnose(); err != nil || found.Cause != c.cause || !strings.Contains(found.Message, c.says) {
				t.Errorf("got %s: %s (%v)", found.Cause, found.Message, err)
			}
		})
	}
}

func TestTheNextWindowEndsAfterTheWatermark(t *testing.T) {
	for _, c := range []struct {
		window          plan.Window
		watermark, want int64
	}{
		{plan.Window{Size: 10, Slide: 10}, 8, 10},
		{plan.Window{Size: 10, Slide: 10}, 9, 20},
		{plan.Window{Size: 10, Slide: 10}, -15, -10},
		{plan.Window{Size: 10, Slide: 10, Offset: 3}, 9, 13},
		{plan.Window{Size: 10, Slide: 4}, 10, 14},
	} {
		if got := nextEnd(&c.window, c.watermark); got != c.want {
			t.Errorf("%+v at %d: got %d, want %d", c.window, c.watermark, got, c.want)
		}
	}
}
