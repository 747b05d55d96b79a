package plan

import (
	"github.com/neap-stream/neap/internal/expr"
)

// checkOperator fills in a vertex's schemas and operator. Its inputs are already checked.
func (b *builder) checkOperator(n *node) {
	if n.spec.Join == nil {
		b.checkUnion(n)
	}
	switch spec := n.spec; {
	case spec.Source != nil:
		b.checkSource(n)
	case spec.Transform != nil:
		b.checkTransform(n)
	case spec.Window != nil:
		b.checkWindow(n)
	case spec.Aggregate != nil:
		b.checkAggregate(n)
	case spec.Dedupe != nil:
		b.checkDedupe(n)
	case spec.Join != nil:
		b.checkJoin(n)
	case spec.Lookup != nil:
		b.checkLookup(n)
	case spec.Process != nil:
		b.checkProcess(n)
	case spec.Sink != nil:
		b.checkSink(n)
	}
	n.describeOutlets()
}

func (b *builder) checkTransform(n *node) {
	if n.Input == nil {
		return
	}
	spec, scope := n.spec.Transform, scopeOf(n.Input)
	n.Transform, n.Output = &Transform{}, n.Input
	if spec.Where != "" {
		n.Transform.Where = b.condition(n.field("transform.where"), spec.Where, scope)
	}
	if spec.Select != "" {
		n.Transform.Select, n.Output = b.selection(n.field("transform.select"), spec.Select, scope)
	}
}

func (b *builder) checkAggregate(n *node) {
	if n.Input == nil {
		return
	}
	spec := n.spec.Aggregate
	b.checkKey(n, spec.KeyBy)
	if spec.Over > 0 {
		b.needTime(n, n.field("aggregate.over"), `"over"`, "remove it, to aggregate all rows so far")
	}
	aggregation, err := expr.CheckRunningSelect(spec.Select, n.Input)
	if b.sound(n.field("aggregate.select"), err) {
		n.Aggregate = &Aggregate{Over: spec.Over.Milliseconds(), TTL: spec.TTL.Milliseconds(), Aggregation: aggregation}
		n.Output = schemaOf(aggregation.Select)
	}
}

func (b *builder) checkDedupe(n *node) {
	b.checkKey(n, n.spec.Dedupe.KeyBy)
	n.Dedupe, n.Output = &Dedupe{TTL: n.spec.Dedupe.TTL.Milliseconds()}, n.Input
}

func (b *builder) checkProcess(n *node) {
	spec := n.spec.Process
	if spec.KeyBy != "" {
		b.checkKey(n, spec.KeyBy)
	}
	n.Process = &spec.Function
	n.Output = Records{Columns: b.declaredColumns(n.field("process.columns"), spec.Columns)}.Schema()
}
