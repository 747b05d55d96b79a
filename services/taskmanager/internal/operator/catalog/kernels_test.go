package catalog_test

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

const (
	batchRows = 1024
	sums      = "select: 'COUNT(*) AS seen, SUM(n) AS total'"
)

// kernels are the operators' hot paths. Their input has a thousand rows to each millisecond.
var kernels = []struct {
	name, operator string
	combined       bool
}{
	{name: "transform", operator: "transform: {where: 'MOD(n, 3) = 0', select: 'k, n * 2 AS twice, word'}"},
	{name: "tumble", operator: "window: {key-by: k, tumble: 10s, " + sums + "}"},
	{name: "tumble combined", operator: "window: {key-by: k, tumble: 10s, " + sums + "}", combined: true},
	{name: "tumble combined by text", operator: "window: {key-by: word, tumble: 10s, " + sums + "}", combined: true},
	{name: "hop combined", operator: "window: {key-by: k, hop: {size: 10s, slide: 2s}, " + sums + "}", combined: true},
	{name: "session", operator: "window: {key-by: k, session: 2s, " + sums + "}"},
	{name: "running", operator: "aggregate: {key-by: k, " + sums + "}"},
	{name: "dedupe", operator: "dedupe: {key-by: k, ttl: 50ms}"},
	{name: "join", operator: "join: {condition: a.k = b.k, within: {from: 0ms, to: 0ms}, select: 'a.k, b.word'}"},
}

// kernel is an operator, with its state, and an endless input whose keys go round.
type kernel struct {
	first      operator.Operator
	store      *state.Store
	rows       *batch.Batch
	keys, next int64
	word       []byte
}

func newKernel(t rapid.TB, fields string, combined bool, keys int64) *kernel {
	vertex := operatortest.Vertex(t, "k BIGINT, n BIGINT, word STRING, ts TIMESTAMP", true, fields)
	for _, late := range vertex.Late {
		late.Out = nil
	}
	logs := make([]snapshot.KeyGroup, 128)
	for group := range logs {
		logs[group].Group = group
	}
	store, _ := state.Restore(len(logs), logs) // Empty logs cannot be damaged.
	made, err := catalog.Library{}.New(operator.Setup{
		Vertex: vertex, State: store, Next: operator.Fanout{}, Sides: operator.NewSides(vertex, func(*plan.Outlet) operator.Operator { return nil }),
	})
	if err != nil {
		t.Fatal(err)
	}
	k := &kernel{first: made, store: store, rows: batch.New(vertex.Input), keys: keys}
	if combined {
		k.first = window.NewCombiner(vertex.Chain.In[0], made.(operator.PartialInput))
	}
	return k
}

func (k *kernel) runBatch(t rapid.TB) {
	k.rows.Reset()
	key := k.next * 7919 % k.keys
	for columns := k.rows.Columns; len(k.rows.Times) < batchRows; k.next++ {
		k.word = binary.LittleEndian.AppendUint32(append(k.word[:0], "word"...), uint32(key))
		columns[0].AppendInt(key)
		columns[1].AppendInt(k.next & 1023)
		columns[2].AppendBytes(k.word)
		columns[3].AppendInt(k.next / 1000)
		k.rows.Times = append(k.rows.Times, k.next/1000)
		if key += 7919; key >= k.keys {
			key %= k.keys
		}
	}
	err := k.first.Process(k.rows)
	if right, has := k.first.(operator.TwoInputs); has && err == nil {
		err = right.ProcessRight(k.rows)
	}
	if err = cmp.Or(err, k.first.Advance(k.next/1000-1)); err != nil {
		t.Fatal(err)
	}
	k.store.Tidy()
}

// BenchmarkOperators includes the making of the input, which "transform" nearly measures alone.
func BenchmarkOperators(b *testing.B) {
	for _, test := range kernels {
		for _, keys := range []int64{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", test.name, keys), func(b *testing.B) {
				k := newKernel(b, test.operator, test.combined, keys)
				for b.Loop() {
					k.runBatch(b)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(k.next), "ns/row")
			})
		}
	}
}

func TestOperatorsAllocateNothingPerRow(t *testing.T) {
	for _, test := range kernels {
		t.Run(test.name, func(t *testing.T) {
			k := newKernel(t, strings.NewReplacer("10s", "10ms", "2s", "5ms", "50ms", "2ms").Replace(test.operator), test.combined, 1000)
			for range 60 {
				k.runBatch(t)
			}
			if perBatch := testing.AllocsPerRun(30, func() { k.runBatch(t) }); perBatch > 0 {
				t.Errorf("a batch of %d rows allocates %v times", batchRows, perBatch)
			}
		})
	}
}
