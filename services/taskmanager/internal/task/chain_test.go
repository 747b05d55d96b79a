package task

import (
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

const timedSource = `name: chain
vertices:
  - {id: in, source: {file: {path: /in, format: csv}, columns: ts TIMESTAMP, event-time: {column: ts}, on-error: route}}
`

// counter is a sink that counts rows.
type counter struct {
	connector.Sink
	rows atomic.Int64
}

func (c *counter) Open(int) (connector.Writer, error)  { return c, nil }
func (*counter) Prepare() (*connector.Prepared, error) { return nil, nil }
func (*counter) Close() error                          { return nil }

func (c *counter) Write(rows *batch.Batch) error {
	c.rows.Add(int64(rows.Len()))
	return nil
}

func (r *rig) count(vertex string) *atomic.Int64 {
	c := &counter{}
	r.sinks[vertex] = c
	return &c.rows
}

// scripted is an operator that passes all on, but for what a test sets.
type scripted struct {
	operator.Setup
	process, right func(*batch.Batch) error
	tick, close    func() error
	atEnd          func() error
}

func (s *scripted) ProcessRight(rows *batch.Batch) error { return s.right(rows) }
func (s *scripted) Tick() error                          { return s.tick() }
func (s *scripted) Process(rows *batch.Batch) error      { return s.process(rows) }
func (s *scripted) Close() error                         { return s.close() }

func (s *scripted) Advance(watermark int64) error {
	if watermark == batch.EndOfTime {
		return errors.Join(s.atEnd(), s.Next.Advance(watermark))
	}
	return s.Next.Advance(watermark)
}

func (r *rig) script(edit func(*scripted)) {
	r.operators = func(setup operator.Setup) (operator.Operator, error) {
		nothing := func() error { return nil }
		s := &scripted{Setup: setup, process: setup.Next.Process, close: nothing, atEnd: nothing}
		edit(s)
		return s, nil
	}
}

func TestSideOutputsHoldNothingAtABarrierAndEndWithTheInput(t *testing.T) {
	const job = timedSource + `  - {id: first, input: in, window: {tumble: 1s, select: "COUNT(*) AS n", on-error: route}}
  - {id: out, input: first, sink: {discard: {}}}
  - {id: late, input: first.late, sink: {discard: {}}}
  - {id: bad, input: [in.errors, first.errors], sink: {discard: {}}}
`
	runJob(t, job, 1, func(t *testing.T, r *rig) {
		r.script(func(s *scripted) {
			s.process = func(rows *batch.Batch) error {
				s.Sides.Late(0, rows, 0)
				return nil
			}
			s.atEnd = func() error { return s.Sides.Reject(connector.BadRow{Err: errors.New("the last window overflows")}) }
		})
		source, late, bad := (&feed{}).add("a", unreadable, 1, unreadable), r.count("late"), r.count("bad")
		barriers := r.produce(0, source, 0, freshSplits("a")...)
		r.consume()
		r.after(0)
		barriers.Offer(protocol.Barrier{Checkpoint: 1})
		counts := map[string]protocol.RowCounts{}
		for _, taken := range r.after(0).snapshots {
			for _, held := range taken.States {
				counts[held.Vertex] = held.Counts
			}
		}
		if late.Load() != 1 || bad.Load() != 2 || counts["in"] != (protocol.RowCounts{Bad: 2}) || counts["first"] != (protocol.RowCounts{Late: 1}) {
			t.Errorf("at the barrier %d late and %d bad rows had come, and it counts %+v", late.Load(), bad.Load(), counts)
		}
		source.change("a", func(s *fedSplit) { s.ended = true })
		if seen := r.after(time.Second); bad.Load() != 3 || seen.exhausted != len(r.plan.Chains) || seen.amiss != (protocol.RowCounts{Late: 1, Bad: 3}) {
			t.Errorf("in the end %d bad rows had come, %d tasks are exhausted, and the metrics count %+v", bad.Load(), seen.exhausted, seen.amiss)
		}
	})
}

func TestAnErrorNamesOnlyTheVertexInWhichItArose(t *testing.T) {
	const job = timedSource + `  - {id: a, input: in, transform: {select: ts}}
  - {id: b, input: a, transform: {select: ts}}
  - {id: rest, input: b, sink: {discard: {}}}
  - {id: out, input: in.errors, sink: {discard: {}}}
`
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		provoke func(*rig, *scripted)
		want    string
		closed  int
	}{
		"in a row":         {func(_ *rig, s *scripted) { s.process = func(*batch.Batch) error { return broken } }, "b", 2},
		"at the end":       {func(_ *rig, s *scripted) { s.atEnd = func() error { return broken } }, "b", 2},
		"in a side output": {func(r *rig, _ *scripted) { r.writeError = broken }, "out", 2},
		"in the making":    {nil, "a", 1},
	} {
		t.Run(name, func(t *testing.T) {
			runJob(t, job, 1, func(t *testing.T, r *rig) {
				closed := 0
				r.count("rest")
				r.script(func(s *scripted) {
					s.close = func() error {
						closed++
						return nil
					}
					if s.Vertex.ID == "b" && c.provoke != nil {
						c.provoke(r, s)
					}
				})
				made := r.operators
				r.operators = func(setup operator.Setup) (operator.Operator, error) {
					if setup.Vertex.ID == "a" && c.provoke == nil {
						return nil, broken
					}
					return made(setup)
				}
				r.produce(0, (&feed{}).drop("a", 1, unreadable), 0, freshSplits("a")...)
				if failures := r.after(0).failures; len(failures) != 1 || failures[0].Error() != `vertex "`+c.want+`": broken` || closed != c.closed {
					t.Errorf("got %v, and %d operators were closed", failures, closed)
				}
			})
		})
	}
}

func TestASelfJoinGetsBothInputsAndItsBarriersUnderBackpressure(t *testing.T) {
	const job = timedSource + `  - id: pairs
    inputs: {l: in, r: in}
    join: {condition: l.ts = r.ts, within: {from: 0s, to: 0s}, select: l.ts}
  - {id: out, input: pairs, sink: {discard: {}}}
  - {id: bad, input: in.errors, sink: {discard: {}}}
`
	runJob(t, job, 2, func(t *testing.T, r *rig) {
		var rights atomic.Int64
		r.perRow = time.Millisecond
		r.count("bad")
		r.script(func(s *scripted) {
			s.right = func(rows *batch.Batch) error {
				rights.Add(int64(rows.Len()))
				return nil
			}
		})
		first, second := r.produce(0, &timeline{length: 5000}, 0, freshSplits("0")...), r.produce(1, &timeline{length: 5000}, 0, freshSplits("0")...)
		r.consume()
		for id := protocol.CheckpointID(1); id <= 5; id++ {
			first.Offer(protocol.Barrier{Checkpoint: id})
			r.after(time.Second / 2)
			second.Offer(protocol.Barrier{Checkpoint: id})
			if _, written := r.after(time.Second).cut(id); written == "" {
				t.Fatalf("barrier %d did not get through", id)
			}
		}
		if seen := r.after(time.Minute); len(seen.written) != 10_000 || rights.Load() != 10_000 || seen.exhausted != 3 {
			t.Errorf("%d rows came on the left and %d on the right; %d tasks are exhausted", len(seen.written), rights.Load(), seen.exhausted)
		}
	})
}

func TestTimersOnProcessingTimeFireWhetherTheTaskIsIdleOrBusy(t *testing.T) {
	const job = timedSource + `  - {id: timed, input: in, dedupe: {key-by: ts}}
  - {id: out, input: timed, sink: {discard: {}}}
  - {id: bad, input: in.errors, sink: {discard: {}}}
`
	for name, c := range map[string]struct {
		source connector.Source
		want   []int64
	}{
		"idle":  {(&feed{}).add("0", 1), []int64{2, 4, 6}},
		"busy":  {&timeline{}, []int64{2, 4, 6}},
		"ended": {(&feed{}).drop("0", 1), nil},
	} {
		t.Run(name, func(t *testing.T) {
			runJob(t, job, 1, func(t *testing.T, r *rig) {
				const period = 2000
				start, key := time.Now().UnixMilli(), state.KeyOf(nil)
				var fired []int64
				r.perRow = time.Millisecond
				r.count("bad")
				r.script(func(s *scripted) {
					entry := s.State.Find(key)
					entry.Resize(1)
					entry.SetTimer(state.ProcessingTime, start+period)
					s.tick = func() error {
						if due := s.State.Due(state.ProcessingTime, s.Now()); due != nil {
							r.note(func(*observed) { fired = append(fired, (s.Now()-start)/1000) })
							due.SetTimer(state.ProcessingTime, start+period*int64(len(fired)+1))
						}
						return nil
					}
				})
				r.produce(0, c.source, 0, freshSplits("0")...)
				r.consume()
				if r.after(7 * time.Second); !slices.Equal(fired, c.want) {
					t.Errorf("it fired after %v seconds, want %v", fired, c.want)
				}
			})
		})
	}
}

func TestAnOperatorThatEndsItsGoroutineFailsTheTask(t *testing.T) {
	for name, operator := range map[string]string{"in a source task": "transform: {select: ts}", "in a consumer": "dedupe: {key-by: ts}"} {
		t.Run(name, func(t *testing.T) {
			job := strings.Replace(timedSource, ", on-error: route", "", 1) +
				"  - {id: op, input: in, " + operator + "}\n  - {id: out, input: op, sink: {discard: {}}}\n"
			runJob(t, job, 1, func(t *testing.T, r *rig) {
				r.script(func(s *scripted) {
					s.process = func(*batch.Batch) error {
						runtime.Goexit()
						return nil
					}
				})
				r.produce(0, &timeline{length: 1}, 0, freshSplits("0")...)
				r.consume()
				seen := r.after(time.Second)
				if len(seen.failures) != 1 || !connector.IsPermanent(seen.failures[0]) || !strings.Contains(seen.failures[0].Error(), "runtime.Goexit") || !seen.closed {
					t.Errorf("the failures are %v, and the sink is closed: %t", seen.failures, seen.closed)
				}
			})
		})
	}
}
