package generator_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/generator"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
)

// windowSum is the source of the WindowSum benchmark.
const windowSum = `generator: {sequence: {splits: 2, select: "MOD(MOD(i, 100000) * 2654435761, 100000) AS k, MOD(i, 997) AS v, TO_TIMESTAMP_LTZ(i / 1000, 3) AS ts"}}, event-time: {column: ts}`

func sequenceVertex(t testing.TB, fields string) *plan.Vertex {
	t.Helper()
	p, _ := deploytest.Compile(t, "name: n\nvertices:\n- {id: in, source: {"+fields+"}}\n- {id: out, input: in, sink: {discard: {}}}")
	return p.Vertices[0]
}

func open(t rapid.TB, source connector.Source, split string, position []byte, reject connector.Reject) connector.Reader {
	t.Helper()
	r, err := source.Open(split, position, reject)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestASequenceGivesEachNumberOnceAcrossRestores(t *testing.T) {
	vertex := sequenceVertex(t, "generator: {sequence: {}}")
	rapid.Check(t, func(t *rapid.T) {
		spec := vertex.Source.Sequence
		spec.Count, spec.Splits = rapid.Int64Range(1, 60).Draw(t, "count"), rapid.IntRange(1, 7).Draw(t, "splits")
		source := generator.NewSequence(vertex)
		splits, err := source.Discover()
		if err != nil || len(splits) != spec.Splits || !source.Bounded() {
			t.Fatalf("got %q (%v)", splits, err)
		}
		for s, split := range splits {
			var got, want []int64
			for i := int64(s); i < spec.Count; i += int64(spec.Splits) {
				want = append(want, i)
			}
			var position []byte
			for err = nil; err == nil; {
				r, rows, limit := open(t, source, split, position, nil), batch.New(vertex.Output), rapid.IntRange(1, 9).Draw(t, "limit")
				err = r.Read(rows, limit)
				if got, position = append(got, rows.Columns[0].Ints...), r.Position(); rows.Len() > limit {
					t.Fatalf("got %d rows, past the limit of %d", rows.Len(), limit)
				}
			}
			if !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
				t.Fatalf("%s gave %v (%v), want %v", split, got, err, want)
			}
		}
	})
}

func TestASequencesBadRowsGoToReject(t *testing.T) {
	vertex := sequenceVertex(t, `generator: {sequence: {count: 6, splits: 1,
  select: "i, 6 / (i - 2) AS q, CASE WHEN i <> 4 THEN TO_TIMESTAMP_LTZ(i, 3) END AS ts"}}, event-time: {column: ts}`)
	source, rows := generator.NewSequence(vertex), batch.New(vertex.Output)
	strict := open(t, source, "sequence-0", nil, connector.FailOnBadRow)
	if err := strict.Read(rows, 10); !connector.IsPermanent(err) || !strings.Contains(err.Error(), "i = 2") || !slices.Equal(rows.Columns[1].Ints, []int64{-3, -6}) {
		t.Fatalf("got %v (%v)", rows.Columns[1].Ints, err)
	}
	var rejected []string
	lenient := open(t, source, "sequence-0", strict.Position(), func(bad connector.BadRow) error {
		rejected = append(rejected, fmt.Sprintf("%s %s: %v", bad.Raw, bad.Position, bad.Err))
		return nil
	})
	rows.Reset()
	if err := lenient.Read(rows, 10); !errors.Is(err, io.EOF) || !slices.Equal(rows.Columns[2].Ints, []int64{3, 5}) {
		t.Errorf("got %v (%v)", rows.Columns[2].Ints, err)
	}
	if len(rejected) != 2 || !strings.HasPrefix(rejected[0], `{"i":2} sequence, i = 2: `) || !strings.Contains(rejected[0], "zero") ||
		!strings.HasPrefix(rejected[1], `{"i":4} sequence, i = 4: column "ts" is NULL`) {
		t.Errorf("it rejected %q", rejected)
	}
}

func TestASequenceRefusesAnothersPositionOrSplit(t *testing.T) {
	vertex := sequenceVertex(t, "generator: {sequence: {splits: 3}}")
	ofThree := open(t, generator.NewSequence(vertex), "sequence-0", nil, nil).Position()
	vertex.Source.Sequence = &plan.Sequence{Splits: 2, Count: math.MaxInt64}
	for split, position := range map[string][]byte{"sequence-0": ofThree, "sequence-1": {1}, "sequence-2": nil, "sequence--1": nil, "car-1": nil} {
		if _, err := generator.NewSequence(vertex).Open(split, position, nil); !connector.IsPermanent(err) {
			t.Errorf("%s at %v: got %v", split, position, err)
		}
	}
}

func TestASequenceAllocatesNothing(t *testing.T) {
	vertex := sequenceVertex(t, windowSum)
	r, rows := open(t, generator.NewSequence(vertex), "sequence-1", nil, nil), batch.New(vertex.Output)
	allocations := testing.AllocsPerRun(20, func() {
		if rows.Reset(); r.Read(rows, 1024) != nil || rows.Len() != 1024 {
			t.Fatal("the read fell short")
		}
	})
	if allocations > 0 {
		t.Errorf("a read allocates %v times", allocations)
	}
}

func BenchmarkSequence(b *testing.B) {
	const limit = 1024
	vertex := sequenceVertex(b, windowSum)
	r, rows := open(b, generator.NewSequence(vertex), "sequence-1", nil, nil), batch.New(vertex.Output)
	for b.Loop() {
		rows.Reset()
		if err := r.Read(rows, limit); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*limit), "ns/row")
}
