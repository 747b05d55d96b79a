package plan

import "github.com/neap-stream/neap/internal/expr"

func (b *builder) checkJoin(n *node) {
	for _, in := range n.inputs {
		if in.Schema != nil && !in.timed() {
			b.report(n.inputItem(in.item), "a join needs event time on both inputs, and %q has none; %s", in.Name, in.whyUntimed())
		}
	}
	if len(n.inputs) < 2 || n.inputs[0].Schema == nil || n.inputs[1].Schema == nil {
		return
	}
	spec, left, right := n.spec.Join, n.inputs[0].Schema, n.inputs[1].Schema
	scope := expr.Scope{{Name: n.spec.InputNames[0], Schema: left}, {Name: n.spec.InputNames[1], Schema: right}}
	n.Input, n.Timed, n.Keyed = left, true, true
	n.Join = &Join{Left: spec.Left, RightInput: right, From: spec.From.Milliseconds(), To: spec.To.Milliseconds()}
	if condition := b.condition(n.field("join.condition"), spec.Condition, scope); condition != nil {
		n.Key, n.Join.RightKey, n.Join.Rest = expr.SplitJoin(condition, len(left))
	}
	n.Join.Select, n.Output = b.selection(n.field("join.select"), spec.Select, scope)
}
