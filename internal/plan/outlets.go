package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/suggest"
)

// The side outputs, as they follow a vertex's id and a dot.
const (
	errorsSide = "errors"
	lateSide   = "late"
)

// newNode returns a vertex with its outlets, whose schemas come later.
func newNode(spec *jobspec.Vertex, index int) *node {
	v := &Vertex{ID: spec.ID, OnError: spec.OnError}
	outlet := func(side ...string) *Outlet {
		return &Outlet{Vertex: v, Name: strings.Join(append([]string{v.ID}, side...), ".")}
	}
	if spec.Sink == nil {
		v.Main = outlet()
	}
	if spec.OnError == jobspec.RouteOnError {
		v.Errors = outlet(errorsSide)
		v.Errors.Schema = ErrorColumns
	}
	if spec.Window != nil && spec.Window.Global == nil && !spec.Window.ProcessingTime || spec.Aggregate != nil && spec.Aggregate.Over > 0 {
		v.Late = []*Outlet{outlet(lateSide)}
	}
	for _, name := range spec.InputNames {
		v.Late = append(v.Late, outlet(lateSide, name))
	}
	return &node{Vertex: v, spec: spec, index: index}
}

// describeOutlets gives a checked vertex's outlets their schemas.
func (n *node) describeOutlets() {
	if n.Main != nil {
		n.Main.Schema = n.Output
	}
	if len(n.Late) > 0 {
		n.Late[0].Schema = n.Input
	}
	if n.Join != nil {
		n.Late[1].Schema = n.Join.RightInput
	}
}

// outlet returns the one that has a name, or nil.
func (n *node) outlet(name string) *Outlet {
	outlets := n.Outlets()
	if i := slices.IndexFunc(outlets, func(o *Outlet) bool { return o.Name == name }); i >= 0 {
		return outlets[i]
	}
	return nil
}

// outletHint says what to do about a side output that the vertex does not have.
func (n *node) outletHint(name string) string {
	var names []string
	for _, outlet := range n.Outlets() {
		names = append(names, outlet.Name)
	}
	side, _, _ := strings.Cut(strings.TrimPrefix(name, n.ID+"."), ".")
	switch meant, _ := suggest.Closest(side, []string{errorsSide, lateSide}); {
	case meant == errorsSide && n.Errors == nil:
		return fmt.Sprintf("to have %q, set \"on-error: route\" in that vertex's %s", n.ID+"."+errorsSide, n.spec.Operator())
	case meant == errorsSide:
		return fmt.Sprintf("did you mean %q?", n.Errors.Name)
	case meant == lateSide && len(n.Late) == 0:
		return `rows are late only for a join, an aggregate with "over", and a tumble, hop or session window on event time`
	case meant == lateSide && len(n.Late) == 1:
		return fmt.Sprintf("did you mean %q?", n.Late[0].Name)
	case meant == lateSide:
		return fmt.Sprintf("a join has one for each input: %q and %q", n.Late[0].Name, n.Late[1].Name)
	}
	return fmt.Sprintf("the outputs of that vertex are %s", strings.Join(names, ", "))
}

func producerHint(id string, consumer *node, nodes []*node) string {
	var producers []string
	for _, n := range nodes {
		if n != consumer && n.Main != nil {
			for _, outlet := range n.Outlets() {
				producers = append(producers, outlet.Name)
			}
		}
	}
	if len(producers) == 0 {
		return "add a source with that id"
	}
	return suggest.Hint(id, producers)
}
