package task

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

const job = `name: copy
vertices:
  - {id: in, source: {file: {path: /in, format: csv}, columns: ts TIMESTAMP, event-time: {column: ts, max-delay: 2ms}}}
  - {id: out, input: in, slot-sharing-group: other, sink: {discard: {}}}
`

// timeline is a source whose split "n" has the event times n, n+1 and so on.
type timeline struct {
	// length is each split's number of rows; 0 is endless.
	length int64

	mu             sync.Mutex
	open, mostOpen int
}

func (s *timeline) Discover() ([]string, error) { return nil, errors.ErrUnsupported }
func (s *timeline) Bounded() bool               { return s.length > 0 }

func (s *timeline) Open(split string, position []byte, _ connector.Reject) (connector.Reader, error) {
	first, err := strconv.ParseInt(split, 10, 64)
	if err != nil {
		return nil, err
	}
	read, _ := strconv.ParseInt(string(position), 10, 64)
	s.count(1)
	return &timelineReader{source: s, first: first, read: read}, nil
}

func (s *timeline) count(opened int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open += opened
	s.mostOpen = max(s.mostOpen, s.open)
}

type timelineReader struct {
	source      *timeline
	first, read int64
}

func (r *timelineReader) Read(into *batch.Batch, limit int) error {
	for range limit {
		into.Columns[0].AppendInt(r.first + r.read)
		if r.read++; r.read == r.source.length {
			return io.EOF
		}
	}
	return nil
}

func (r *timelineReader) Position() []byte { return strconv.AppendInt(nil, r.read, 10) }

func (r *timelineReader) Close() error {
	r.source.count(-1)
	return nil
}

func freshSplits(ids ...string) (splits []Split) {
	for i, id := range ids {
		splits = append(splits, Split{Split: snapshot.NewSplit(id), Ordinal: i})
	}
	return splits
}

// observed is what the supervisor and the sink have seen.
type observed struct {
	written   []int64
	snapshots []Snapshot
	gaveUp    []protocol.CheckpointID
	exhausted int
	needed    protocol.CheckpointID
	failures  []error
	closed    bool
	amiss     protocol.RowCounts
	log       string
}

// rig runs source subtasks and one sink subtask on a fake clock. It is their supervisor, and the sink.
type rig struct {
	connector.Sink
	plan  *plan.Plan
	mesh  *exchange.Mesh
	ctx   context.Context
	halt  context.CancelFunc
	tasks sync.WaitGroup

	perRow     time.Duration
	writeError error
	ordered    atomic.Int64
	// room, if set, is how many rows make the sink full. Half as many crowd it.
	room atomic.Int64
	// sinks replaces the rig as some vertices' sink, and operators makes the others' operators.
	sinks     map[string]connector.Sink
	operators func(operator.Setup) (operator.Operator, error)

	mu   sync.Mutex
	seen observed
	// gauges is in the order in which the tasks were made.
	gauges []*Gauge
}

func runRig(t *testing.T, sources int, test func(*testing.T, *rig)) { runJob(t, job, sources, test) }

// runJob gives the first chain some subtasks, and each other chain one.
func runJob(t *testing.T, job string, sources int, test func(*testing.T, *rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{operators: catalog.Library{}.New}
		r.sinks = map[string]connector.Sink{"out": r}
		r.plan, _ = deploytest.Compile(t, job)
		r.ctx, r.halt = context.WithCancel(t.Context())
		here := []protocol.Slot{{TaskManager: "a"}}
		slots := slices.Repeat([][]protocol.Slot{here}, len(r.plan.Chains))
		slots[0] = slices.Repeat(here, sources)
		var err error
		r.mesh, err = exchange.NewNetwork("a").Open(r.ctx, deploytest.Run, r.plan, deploytest.Layout(r.plan, 1, slots...), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer r.mesh.Close()
		defer r.tasks.Wait()
		defer r.halt()
		test(t, r)
	})
}

func (r *rig) config(chain, subtask int) Config {
	gauge := NewGauge(r.plan.Chains[chain], subtask)
	r.note(func(*observed) { r.gauges = append(r.gauges, gauge) })
	return Config{
		Chain: r.plan.Chains[chain], Subtask: subtask, Mesh: r.mesh, Supervisor: r,
		Sinks: r.sinks, NewOperator: r.operators, Log: slog.New(slog.NewTextHandler((*rigLog)(r), nil)), Gauge: gauge,
	}
}

type rigLog rig

func (l *rigLog) Write(line []byte) (int, error) {
	(*rig)(l).note(func(seen *observed) { seen.log += string(line) })
	return len(line), nil
}

func (r *rig) start(task func() error) {
	r.tasks.Go(func() {
		if err := task(); err != nil {
			r.note(func(seen *observed) { seen.failures = append(seen.failures, err) })
		}
	})
}

func (r *rig) produce(subtask int, source connector.Source, rate float64, splits ...Split) Barriers {
	config := SourceConfig{Config: r.config(0, subtask), Source: source, Splits: splits, Barriers: NewBarriers(), Rate: rate}
	r.start(func() error { return Produce(r.ctx, config) })
	return config.Barriers
}

// consume starts every chain but the first.
func (r *rig) consume() {
	for _, chain := range r.plan.Chains[1:] {
		var keyed *state.Store
		if chain.Keyed() {
			logs := make([]snapshot.KeyGroup, chain.KeyGroups)
			for group := range logs {
				logs[group].Group = group
			}
			keyed, _ = state.Restore(len(logs), logs) // Empty logs cannot be damaged.
		}
		config := r.config(chain.Index, 0)
		r.start(func() error { return Consume(r.ctx, config, keyed) })
	}
}

func (r *rig) note(change func(*observed)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.seen)
}

// after lets time pass and the tasks come to rest.
func (r *rig) after(span time.Duration) (now observed) {
	time.Sleep(span)
	synctest.Wait()
	r.note(func(seen *observed) { now = *seen })
	for _, gauge := range r.gauges {
		for _, vertex := range gauge.Read(0).Vertices {
			now.amiss = now.amiss.Plus(vertex.RowCounts)
		}
	}
	return now
}

func (r *rig) Reached(taken Snapshot) {
	r.note(func(seen *observed) { seen.snapshots = append(seen.snapshots, taken) })
}

func (r *rig) GaveUp(checkpoint protocol.CheckpointID, _ time.Duration) {
	r.note(func(seen *observed) { seen.gaveUp = append(seen.gaveUp, checkpoint) })
}

func (r *rig) Needs(checkpoint protocol.CheckpointID) {
	r.note(func(seen *observed) { seen.needed = checkpoint })
}

func (r *rig) Ordered() protocol.CheckpointID { return protocol.CheckpointID(r.ordered.Load()) }

func (r *rig) Exhausted() { r.note(func(seen *observed) { seen.exhausted++ }) }

func (*rig) Defers() bool { return true }

func (r *rig) Open(int) (connector.Writer, error) { return r, nil }

func (r *rig) Write(rows *batch.Batch) error {
	time.Sleep(time.Duration(rows.Len()) * r.perRow)
	r.note(func(seen *observed) { seen.written = append(seen.written, rows.Times...) })
	return r.writeError
}

// Prepare's commit is the number of rows written so far, which reads like a timeline's position.
func (r *rig) Prepare() (prepared *connector.Prepared, _ error) {
	r.note(func(seen *observed) { prepared = &connector.Prepared{Commit: []byte(strconv.Itoa(len(seen.written)))} })
	return prepared, nil
}

func (r *rig) Fill() (fill connector.Fill) {
	if room := r.room.Load(); room > 0 {
		r.note(func(seen *observed) { fill = min(connector.Fill(2*int64(len(seen.written))/room), connector.Full) })
	}
	return fill
}

func (r *rig) Close() error {
	r.note(func(seen *observed) { seen.closed = true })
	return nil
}
