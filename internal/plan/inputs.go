package plan

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/jobspec"
)

// input is a link to a producer's outlet; item is its place in the consumer's list.
type input struct {
	*Outlet
	producer *node
	item     int
}

func (in input) side() bool { return in.Outlet != in.producer.Main }

func (in input) timed() bool { return !in.side() && in.producer.Timed }

// whyUntimed says why an input has no event time, and what to do.
func (in input) whyUntimed() string {
	for in.producer.spec.Source == nil && !in.side() && len(in.producer.inputs) > 0 {
		in = in.producer.inputs[0]
	}
	if in.side() {
		return fmt.Sprintf("%q is a side output, and those never have it", in.Name)
	}
	return fmt.Sprintf("set event-time on source %q", in.producer.ID)
}

// checkUnion sets a vertex's input to what all its producers give.
func (b *builder) checkUnion(n *node) {
	known := slices.DeleteFunc(slices.Clone(n.inputs), func(in input) bool { return in.Schema == nil })
	if len(known) == 0 {
		return
	}
	first := known[0]
	for _, in := range known[1:] {
		switch {
		case !slices.Equal(in.Schema, first.Schema):
			b.report(n.inputItem(in.item), "the inputs must have the same columns in the same order, but %q has (%.400s) and %q has (%.400s); "+
				"a transform can make them alike", first.Name, first.Schema, in.Name, in.Schema)
			return
		case in.timed() != first.timed():
			timed, untimed := first, in
			if in.timed() {
				timed, untimed = in, first
			}
			b.report(n.inputItem(in.item), "%q has event time and %q has none, but a union needs it on all inputs or on none; %s",
				timed.Name, untimed.Name, untimed.whyUntimed())
			return
		}
	}
	n.Input, n.Timed = first.Schema, first.timed()
}

// needTime reports an input without event time; what names the thing that needs it.
func (b *builder) needTime(n *node, at jobspec.Place, what, otherwise string) {
	if n.Input != nil && !n.Timed {
		b.report(at, "%s needs event time, and the input has none; %s; or %s", what, n.inputs[0].whyUntimed(), otherwise)
	}
}
