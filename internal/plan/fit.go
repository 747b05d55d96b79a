package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

// CheckFit reports whether the plan can take over all the saved state that is not to be dropped.
// Its error has one line per vertex.
func (p *Plan) CheckFit(saved map[string]StateShape, dropState []string) error {
	var problems []error
	ids := slices.Sorted(maps.Keys(saved))
	for _, id := range slices.Compact(slices.Sorted(slices.Values(dropState))) {
		if !slices.Contains(ids, id) {
			problems = append(problems, fmt.Errorf("--drop-state: no state is saved for vertex %.80q; %s", id, suggest.Hint(id, ids)))
		}
	}
	for _, id := range ids {
		if !slices.Contains(dropState, id) {
			problems = append(problems, p.checkVertexFit(id, saved[id]))
		}
	}
	return errors.Join(problems...)
}

func (p *Plan) checkVertexFit(id string, saved StateShape) error {
	at := slices.IndexFunc(p.Vertices, func(v *Vertex) bool { return v.ID == id })
	if at < 0 {
		return fmt.Errorf("vertex %q: its state (%s) is saved, but the job has no vertex of that id; "+
			"give the vertex its old id, or leave the state behind with --drop-state %s", id, saved[operatorAspect], id)
	}
	if changes := saved.changesTo(p.Vertices[at].StateShape()); len(changes) > 0 {
		return fmt.Errorf("vertex %q: its saved state does not fit: %s; undo the change, or start the vertex afresh with --drop-state %s",
			id, strings.Join(changes, ", and "), id)
	}
	return nil
}

func (s StateShape) changesTo(next StateShape) []string {
	aspects := []string{operatorAspect}
	if s[operatorAspect] == next[operatorAspect] { // The aspects of different operators do not compare.
		aspects = slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(next))
		slices.Sort(aspects)
	}
	var changes []string
	for _, aspect := range slices.Compact(aspects) {
		if s[aspect] != next[aspect] {
			changes = append(changes, fmt.Sprintf("%s changed from %.400q to %.400q", aspect, cmp.Or(s[aspect], none), cmp.Or(next[aspect], none)))
		}
	}
	return changes
}
