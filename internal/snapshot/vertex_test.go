package snapshot

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

func TestHighWaterIsTheMaximumAndCountsTheSumOverSubtasks(t *testing.T) {
	folder, target := blob.Open(t.TempDir()), t.TempDir()
	subtask := func(watermark, arrivals int64, counts protocol.RowCounts) State {
		return State{Vertex: "top", HighWater: &HighWater{Watermark: watermark, Arrivals: arrivals}, Counts: counts}
	}
	parts := []protocol.Part{
		write(t, NewFullWriter(folder, "a"), 1, subtask(-30, 7, protocol.RowCounts{Late: 1}), subtask(-10, 2, protocol.RowCounts{Late: 2}),
			State{Vertex: "top", Counts: protocol.RowCounts{Bad: 4}}, State{Vertex: "clean"}),
		write(t, NewFullWriter(folder, "b"), 1, subtask(-20, 9, protocol.RowCounts{Late: 8}), State{Vertex: "in", Counts: protocol.RowCounts{Ahead: 5}}),
	}
	if diff := cmp.Diff(map[string]protocol.RowCounts{"top": {Late: 3, Bad: 4}}, parts[0].Counts); diff != "" {
		t.Errorf("the first part's counts:\n%s", diff)
	}
	must(t, Export(folder, Metadata{Manifest: protocol.Manifest{Checkpoint: 1, Parts: parts}}, blob.Open(target)))
	_, saved, err := Locate(blob.Open, target)
	must(t, err)
	total := map[string]protocol.RowCounts{"top": {Late: 11, Bad: 4}, "in": {Ahead: 5}}
	if diff := cmp.Diff(total, saved.Manifest.Parts[0].Counts); diff != "" {
		t.Errorf("the savepoint's counts:\n%s", diff)
	}
	for name, c := range map[string]*Checkpoint{"checkpoint": open(t, folder, parts...), "savepoint": open(t, blob.Open(target), saved.Manifest.Parts...)} {
		if high := c.HighWater("top"); *high != (HighWater{Watermark: -10, Arrivals: 9}) || c.HighWater("in") != nil {
			t.Errorf("the %s has the high water %+v", name, high)
		}
		if c.Counts("top") != total["top"] || c.Counts("in") != total["in"] {
			t.Errorf("the %s counts %+v and %+v", name, c.Counts("top"), c.Counts("in"))
		}
	}
}
