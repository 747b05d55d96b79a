package exchange_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// job has an edge of each kind. Its rows are numbered within each key.
const job = `name: edges
vertices:
  - {id: in, source: {file: {path: /in, format: csv}, columns: "k BIGINT, n BIGINT"}}
  - {id: top, input: in, window: {key-by: k, global: {trigger: {delta: {of: n, threshold: 1}}}, max-by: n}}
  - {id: computed, input: in, dedupe: {key-by: "MOD(600, k)"}}
  - {id: single, input: in, aggregate: {select: "COUNT(*) AS seen"}}
  - {id: tops, input: top, sink: {discard: {}}}
  - {id: firsts, input: computed, sink: {discard: {}}}
  - {id: counts, input: single, sink: {discard: {}}}
  - {id: copy, input: in, slot-sharing-group: other, sink: {discard: {}}}
`

// The edges, by their consumer.
const byKeyGroup, byComputedKey, byNoKey, byStream = "top", "computed", "single", "copy"

// rig is a deployment's meshes, seen through one edge.
type rig struct {
	t        *testing.T
	plan     *plan.Plan
	edge     *plan.Edge
	layout   protocol.Layout
	networks map[rune]*exchange.Network
	slots    map[rune]protocol.Slot
	meshes   map[protocol.TaskManagerID]*exchange.Mesh
	halt     context.CancelFunc

	mu     sync.Mutex
	breaks []error
}

// newRig places producers and consumers by the letters of their taskmanagers. Other chains stay with the first producer.
func newRig(t *testing.T, consumer, producers, consumers string) *rig {
	deploytest.ForbidLeaks(t)
	r := &rig{t: t, networks: map[rune]*exchange.Network{}, slots: map[rune]protocol.Slot{}, meshes: map[protocol.TaskManagerID]*exchange.Mesh{}}
	place := func(hosts string) (slots []protocol.Slot) {
		for _, host := range hosts {
			if r.networks[host] == nil {
				r.networks[host], r.slots[host] = deploytest.Listen(t, protocol.TaskManagerID(host))
			}
			slots = append(slots, r.slots[host])
		}
		return slots
	}
	r.plan, _ = deploytest.Compile(t, job)
	r.edge = r.plan.Edges[slices.IndexFunc(r.plan.Edges, func(e *plan.Edge) bool { return e.To.ID() == consumer })]
	slots := slices.Repeat([][]protocol.Slot{place(producers[:1])}, len(r.plan.Chains))
	slots[r.edge.From.Vertex.Chain.Index], slots[r.edge.To.Index] = place(producers), place(consumers)
	r.layout = deploytest.Layout(r.plan, 7, slots...)
	return r
}

func (r *rig) open(ctx context.Context, host rune) *exchange.Mesh {
	mesh, err := r.networks[host].Open(ctx, deploytest.Run, r.plan, r.layout, func(err error) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.breaks = append(r.breaks, fmt.Errorf("%c: %w", host, err))
	})
	r.must(err)
	r.t.Cleanup(mesh.Close)
	r.meshes[protocol.TaskManagerID(host)] = mesh
	return mesh
}

func (r *rig) connect() *rig {
	ctx, halt := context.WithCancel(r.t.Context())
	r.halt = halt
	for host := range r.networks {
		r.open(ctx, host)
	}
	for _, mesh := range r.meshes {
		r.must(mesh.Connect(ctx))
	}
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) broken() []error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.breaks)
}

func (r *rig) output(subtask int) *exchange.Output {
	return r.meshes[r.layout.Chains[r.edge.From.Vertex.Chain.Index].Slots[subtask].TaskManager].Output(r.edge, subtask)
}

func (r *rig) inbox(subtask int) *exchange.Inbox {
	return r.meshes[r.layout.Chains[r.edge.To.Index].Slots[subtask].TaskManager].Inbox(r.edge.To, subtask)
}

// rows returns count rows of one key, numbered from first.
func (r *rig) rows(key, first, count int) *batch.Batch {
	rows := batch.New(r.edge.From.Schema)
	for n := range count {
		rows.Columns[0].AppendInt(int64(key))
		rows.Columns[1].AppendInt(int64(first + n))
	}
	return rows
}

// send passes one row at once.
func (r *rig) send(producer, n int) {
	r.must(r.output(producer).Process(r.rows(0, n, 1)))
	r.output(producer).Flush()
}

func (r *rig) advance(producer int, watermark int64) {
	r.must(r.output(producer).Advance(watermark))
	r.output(producer).Flush()
}

func (r *rig) setIdle(producer int, idle bool) {
	r.output(producer).SetIdle(idle)
	r.output(producer).Flush()
}

func (r *rig) barrier(producer int, id protocol.CheckpointID) {
	r.output(producer).Barrier(protocol.Barrier{Checkpoint: id, Base: id - 1})
}

func (r *rig) next(consumer int) (input exchange.Input) {
	r.t.Helper()
	deploytest.Eventually(r.t, "an input", func() (ok bool) {
		input, ok = r.inbox(consumer).Poll()
		return ok
	})
	return input
}

// expect takes the next inputs of the first consumer.
func (r *rig) expect(wanted ...string) {
	r.t.Helper()
	for _, want := range wanted {
		input := r.next(0)
		got := fmt.Sprint([]string{exchange.Active: "watermark ", exchange.Idle: "idle at ", exchange.Ended: "ended at "}[input.Flow], input.Watermark)
		if input.Barrier.Checkpoint != 0 {
			got = fmt.Sprint("barrier ", input.Barrier.Checkpoint, " on ", input.Barrier.Base)
		} else if input.Rows != nil {
			got = fmt.Sprint("rows ", input.Rows.Columns[1].Ints)
		}
		if got != want {
			r.t.Fatalf("got %s, want %s", got, want)
		}
	}
}

// awaitAlignment waits, with no input allowed, until the first consumer is held behind a barrier.
func (r *rig) awaitAlignment(id protocol.CheckpointID) {
	r.t.Helper()
	deploytest.Eventually(r.t, "the alignment", func() bool {
		if input, ok := r.inbox(0).Poll(); ok {
			r.t.Fatalf("got %+v during an alignment", input)
		}
		return r.inbox(0).Aligning() == id
	})
}

// overBoth runs a test with the consumers beside the producers, and with them across a connection.
func overBoth(t *testing.T, producers, consumers int, test func(*testing.T, *rig)) {
	for name, host := range map[string]byte{"memory": 'a', "tcp": 'b'} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, byStream, string(slices.Repeat([]byte{'a'}, producers)), string(slices.Repeat([]byte{host}, consumers)))
			test(t, r.connect())
			if broken := r.broken(); len(broken) > 0 {
				t.Error(broken)
			}
		})
	}
}
