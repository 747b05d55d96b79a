package execution

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
)

const windowJob = `name: windows
vertices:
  - id: cars
    source:
      file: {path: '%s', format: csv}
      columns: car BIGINT, n BIGINT, ts TIMESTAMP
      event-time: {column: ts, max-jump: 1h}
      rate: %d
      on-error: skip
  - {id: ratio, input: cars, transform: {select: "car, 1 / n AS ratio", on-error: skip}}
  - {id: counts, input: ratio, window: {key-by: car, tumble: 1s, select: "car, COUNT(*) AS n, window_start"}}
  - {id: out, input: counts, sink: {file: {path: '%s', format: json}}}
`

const (
	firstSecond = 1_000_000_000_000
	seconds     = 40
)

// messyInput has, for each file and second, two good rows and one each that is unreadable, fails in the transform,
// and is late. The last second also has one from the far future.
func messyInput() map[string]string {
	input := map[string]string{}
	for car := range files {
		text := []byte("car,n,ts\n")
		for second := range seconds {
			at := firstSecond + 1000*second
			text = fmt.Appendf(text, "%[1]d,1,%[2]d\n%[1]d,x,%[2]d\n%[1]d,0,%[2]d\n%[1]d,1,%[3]d\n%[1]d,1,%[2]d\n", car, at, at-1)
		}
		input[fmt.Sprint(car, ".csv")] = fmt.Sprintf("%s%d,1,%d\n%[2]d,1,%[4]d\n", text, car, 4*firstSecond, firstSecond+1000*seconds)
	}
	return input
}

func (r *rig) counts() map[string]protocol.RowCounts {
	total := map[string]protocol.RowCounts{}
	for _, part := range r.stored.Parts {
		for vertex, counts := range part.Counts {
			total[vertex] = total[vertex].Plus(counts)
		}
	}
	return total
}

func (r *rig) storedCheckpoint() *snapshot.Checkpoint {
	r.t.Helper()
	checkpoint, err := snapshot.Open(blob.Open(r.checkpoints), r.stored)
	r.must(err)
	return checkpoint
}

func (r *rig) amiss(vertex, kind string) (rows int64) {
	for _, value := range r.series("neap_task_rows_amiss_total", "vertex="+vertex, "kind="+kind) {
		rows += int64(value)
	}
	return rows
}

func TestResultsAndCountsAreTheSameAcrossRestoresAndRescales(t *testing.T) {
	want := map[string]protocol.RowCounts{
		"cars": {Bad: files * seconds, Ahead: files}, "ratio": {Bad: files * seconds}, "counts": {Late: files * seconds},
	}
	r := newRig(t)
	r.job = windowJob
	r.replaceInput(messyInput())
	r.deploy("ab")
	r.exhaust()
	r.commit()
	metrics := map[string]protocol.RowCounts{}
	for vertex := range want {
		metrics[vertex] = protocol.RowCounts{Late: r.amiss(vertex, "late"), Bad: r.amiss(vertex, "bad"), Ahead: r.amiss(vertex, "ahead")}
	}
	if diff := cmp.Diff(want, r.counts()) + cmp.Diff(want, metrics); diff != "" {
		t.Fatalf("in one deployment:\n%s", diff)
	}
	undisturbed := r.committed()
	if len(undisturbed) != files*(seconds+2) {
		t.Fatalf("%d windows fired", len(undisturbed))
	}
	r.stop()

	r.output, r.checkpoints, r.stored, r.rate = t.TempDir(), t.TempDir(), nil, 300
	for _, subtasks := range []string{"a", "abab", "cb", "aaaaa"} {
		r.deploy(subtasks)
		before := len(r.committed())
		deploytest.Eventually(t, "more output", func() bool {
			r.commit()
			return len(r.committed()) > before || r.hosts[0].progress().Exhausted
		})
		r.checkpoint() // What it counts is rolled back.
		r.stop()
	}
	r.save()
	r.rate = 0
	r.finish("ab")
	if diff := cmp.Diff(want, r.counts()) + cmp.Diff(undisturbed, r.committed()); diff != "" {
		t.Errorf("across deployments:\n%s", diff)
	}
}

func TestAWindowDoesNotFireAgainForASplitThatAnHeirFinds(t *testing.T) {
	r := newRig(t)
	r.job = windowJob
	r.replaceInput(messyInput())
	r.finish("a")
	fired, late := r.committed(), r.counts()["counts"].Late
	r.save()
	r.addInput("old.csv", fmt.Sprintf("car,n,ts\n0,1,%[1]d\n1,1,%[1]d\n2,1,%[1]d\n", firstSecond))
	r.finish("abc")
	if now := r.counts()["counts"].Late; !slices.Equal(r.committed(), fired) || now != late+3 {
		t.Errorf("%d more windows fired, and %d more rows are late", len(r.committed())-len(fired), now-late)
	}
}

func TestAKeyedVertexKeepsItsHighWater(t *testing.T) {
	r := newRig(t)
	r.replaceInput(map[string]string{"empty.csv": "car,n,ts\n"})
	folder, want := blob.Open(r.checkpoints), snapshot.HighWater{Watermark: 77, Arrivals: 5}
	r.must(folder.Prepare())
	part, err := snapshot.NewFullWriter(folder, "z").Write(protocol.Barrier{Checkpoint: 1}, []snapshot.State{{Vertex: "top", HighWater: &want}})
	r.must(err)
	r.stored, r.lastID = &protocol.Manifest{Checkpoint: 1, Parts: []protocol.Part{part}}, 1
	r.finish("ab")
	for _, part := range r.stored.Parts {
		r.stored = &protocol.Manifest{Parts: []protocol.Part{part}}
		if got := r.storedCheckpoint().HighWater("top"); got == nil || *got != want {
			t.Errorf("%s has %+v", part.Index.File, got)
		}
	}
}
