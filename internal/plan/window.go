package plan

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
)

// deltaKinds are those whose values can be subtracted.
var deltaKinds = []batch.Kind{batch.BigInt, batch.Double, batch.Decimal, batch.Timestamp}

var windowBounds = batch.Schema{
	{Name: "window_start", Type: batch.Type{Kind: batch.Timestamp}},
	{Name: "window_end", Type: batch.Type{Kind: batch.Timestamp}},
}

func (b *builder) checkWindow(n *node) {
	if n.Input == nil {
		return
	}
	spec := n.spec.Window
	keySound := b.checkKey(n, spec.KeyBy)
	n.Window = &Window{ProcessingTime: spec.ProcessingTime}
	b.checkWindowKind(n)
	switch {
	case spec.Top != nil:
		b.checkTop(n)
	case spec.MaxBy != "":
		n.Output = n.Input
		if column := b.column(n.field("window.max-by"), spec.MaxBy, n.Input); column != noColumn {
			n.Window.Top = &Top{Limit: 1, Order: []expr.Order{{Expr: expr.ColumnOf(column, n.Input[column]), Descending: true}}}
		}
	case keySound: // The key decides what the select may read.
		bounds := windowBounds
		if spec.Global != nil {
			bounds = nil
		}
		aggregation, err := expr.CheckWindowSelect(spec.Select, n.Input, n.Key, bounds)
		if b.sound(n.field("window.select"), err) {
			n.Window.Aggregation, n.Output = aggregation, schemaOf(aggregation.Select)
		}
	}
}

func (b *builder) checkWindowKind(n *node) {
	spec, w := n.spec.Window, n.Window
	var kind string
	switch {
	case spec.Global != nil:
		w.Global = b.checkGlobalWindow(n, spec.Global)
		return
	case spec.Session > 0:
		kind, w.Gap = "session", spec.Session.Milliseconds()
	case spec.Hop != nil:
		kind, w.Size, w.Slide = "hop", spec.Hop.Size.Milliseconds(), spec.Hop.Slide.Milliseconds()
	default:
		kind, w.Size, w.Slide = "tumble", spec.Tumble.Milliseconds(), spec.Tumble.Milliseconds()
	}
	if w.Slide > 0 {
		w.Offset = (spec.Offset.Milliseconds()%w.Slide + w.Slide) % w.Slide
	}
	if !spec.ProcessingTime {
		b.needTime(n, n.field("window."+kind), "this window", `add "time: processing" to go by the clock`)
	}
}

func (b *builder) checkGlobalWindow(n *node, spec *jobspec.GlobalWindow) *GlobalWindow {
	global := &GlobalWindow{Count: spec.Trigger.Count, DeltaColumn: noColumn, Purge: spec.Purge}
	if delta := spec.Trigger.Delta; delta != nil {
		global.DeltaColumn = b.column(n.field("window.global.trigger.delta.of"), delta.Of, n.Input, deltaKinds...)
		global.Threshold = delta.Threshold
	}
	if evictor := spec.Evictor; evictor != nil {
		global.KeepMillis, global.KeepCount = evictor.Time.Milliseconds(), evictor.Count
	}
	if global.KeepMillis > 0 {
		b.needTime(n, n.field("window.global.evictor"), "a time evictor", "evict by count")
	}
	return global
}

func (b *builder) checkTop(n *node) {
	spec := n.spec.Window.Top
	order, err := expr.CheckOrder(spec.OrderBy, scopeOf(n.Input))
	b.sound(n.field("window.top.order-by"), err)
	n.Window.Top = &Top{Limit: spec.Limit, Order: order, Ranked: spec.RankAs != ""}
	at := n.field("window.top.rank-as")
	switch rank, ok := b.name(at, spec.RankAs); {
	case !ok:
	case rank == "":
		n.Output = n.Input
	case indexOf(n.Input, rank) != noColumn:
		b.report(at, "the input has a column %.80q already; choose another name", rank)
	default:
		n.Output = b.bounded(at, append(slices.Clone(n.Input), batch.Field{Name: rank, Type: batch.Type{Kind: batch.BigInt}}))
	}
}
