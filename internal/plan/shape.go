package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

// StateShape is all that a vertex's state depends on, by aspect. State fits a vertex of equal shape.
// It is a stored format: rewording an aspect or a value makes older savepoints unfit.
type StateShape map[string]string

const (
	operatorAspect = "operator"
	none           = "none"
)

// PendingOutputShape is the shape of a file sink, which has state only while its output waits in a checkpoint.
func PendingOutputShape() StateShape { return StateShape{operatorAspect: "file sink"} }

// StateShapes returns, by id, the shapes of the sources, the keyed vertices and the custom sinks.
// A custom sink is among them because its pending commits do not say which function made them.
func (p *Plan) StateShapes() map[string]StateShape {
	shapes := map[string]StateShape{}
	for _, v := range p.Vertices {
		if v.Keyed || v.Source != nil || v.Sink != nil && v.Sink.Custom != nil {
			shapes[v.ID] = v.StateShape()
		}
	}
	return shapes
}

// StateShape returns the shape of the vertex's state. Without state, that is the operator alone.
func (v *Vertex) StateShape() StateShape {
	switch {
	case v.Keyed:
		shape := v.keyedShape()
		shape["key"], shape["max parallelism"] = listOf(v.Key, typed), strconv.Itoa(v.Chain.KeyGroups)
		return shape
	case v.Source != nil:
		return v.Source.shape()
	case v.Sink != nil:
		return v.sinkShape()
	}
	return StateShape{operatorAspect: v.Operator()}
}

func (s *Source) shape() StateShape {
	switch {
	case s.File != nil:
		return StateShape{operatorAspect: "file source", "path": filepath.Clean(s.File.Path), "format": string(s.File.Format)}
	case s.JetStream != nil:
		return StateShape{operatorAspect: "jetstream source", "stream": s.JetStream.Stream, "subjects": sortedList(s.JetStream.Filters())}
	case s.Kafka != nil:
		return StateShape{operatorAspect: "kafka source", "topics": sortedList(s.Kafka.Topics)}
	case s.Cars != nil:
		return StateShape{operatorAspect: "cars generator", "count": strconv.Itoa(s.Cars.Count), "seed": strconv.FormatInt(s.Cars.Seed, 10)}
	case s.Sequence != nil:
		return StateShape{operatorAspect: "sequence generator", "splits": strconv.Itoa(s.Sequence.Splits)}
	}
	return StateShape{operatorAspect: "custom source", "function": s.Custom.Name}
}

func (v *Vertex) keyedShape() StateShape {
	switch {
	case v.Window != nil:
		return v.windowShape()
	case v.Aggregate != nil && v.Aggregate.Over > 0:
		return StateShape{operatorAspect: "over aggregate", "aggregates": callsOf(v.Aggregate.Aggregation), "input types": typesOf(v.Input)}
	case v.Aggregate != nil:
		return StateShape{operatorAspect: "running aggregate", "aggregates": callsOf(v.Aggregate.Aggregation), "ttl": v.ttlClock(v.Aggregate.TTL)}
	case v.Dedupe != nil:
		return StateShape{operatorAspect: "dedupe", "ttl": v.ttlClock(v.Dedupe.TTL)}
	case v.Join != nil:
		return StateShape{
			operatorAspect:      "join",
			"type":              pick(v.Join.Left, "left", "inner"),
			"within":            span(v.Join.From) + " to " + span(v.Join.To),
			"right key":         listOf(v.Join.RightKey, typed),
			"left input types":  typesOf(v.Input),
			"right input types": typesOf(v.Join.RightInput),
		}
	}
	return StateShape{operatorAspect: "keyed process", "function": v.Process.Name}
}

func (v *Vertex) windowShape() StateShape {
	var shape StateShape
	w := v.Window
	switch {
	case w.Global != nil:
		shape = w.Global.shape(v.Input)
	case w.Gap > 0:
		shape = StateShape{operatorAspect: "session window", "gap": span(w.Gap)}
	case w.Size == w.Slide:
		shape = StateShape{operatorAspect: "tumble window", "size": span(w.Size), "offset": span(w.Offset)}
	default:
		shape = StateShape{operatorAspect: "hop window", "size": span(w.Size), "slide": span(w.Slide), "offset": span(w.Offset)}
	}
	if w.Global == nil {
		shape["time"] = pick(w.ProcessingTime, "processing", "event")
	}
	if w.Top == nil {
		shape["aggregates"] = callsOf(w.Aggregation)
	} else {
		shape["limit"], shape["order"], shape["input types"] = strconv.Itoa(w.Top.Limit), listOf(w.Top.Order, describeOrder), typesOf(v.Input)
	}
	return shape
}

func (g *GlobalWindow) shape(input batch.Schema) StateShape {
	shape := StateShape{operatorAspect: "global window", "trigger": "count", "evictor": none, "purge": strconv.FormatBool(g.Purge)}
	if g.Count == 0 {
		shape["trigger"] = "delta of " + typed(expr.ColumnOf(g.DeltaColumn, input[g.DeltaColumn]))
	}
	if g.KeepMillis > 0 || g.KeepCount > 0 {
		shape["evictor"] = pick(g.KeepMillis > 0, "time", "count")
	}
	return shape
}

func (v *Vertex) ttlClock(ttl int64) string {
	if ttl == 0 {
		return none
	}
	return pick(v.Timed, "on event time", "on processing time")
}

func callsOf(aggregation *expr.Aggregation) string {
	return listOf(aggregation.Calls, func(call expr.Call) string {
		argument := "*"
		if call.Argument != nil {
			argument = typed(call.Argument)
		}
		return fmt.Sprintf("%s(%s%s)", call.Function, pick(call.Distinct, "DISTINCT ", ""), argument)
	})
}

// describeOrder gives a column's place as well as its name, since stored rows have no names.
func describeOrder(order expr.Order) string {
	text := typed(order.Expr)
	if column, ok := order.Expr.Column(); ok {
		text += fmt.Sprintf(" [column %d]", column+1)
	}
	return text + pick(order.Descending, " DESC", " ASC") + pick(order.NullsFirst, " NULLS FIRST", " NULLS LAST")
}

func typed(e *expr.Expr) string { return e.String() + " " + e.Type().String() }

func typesOf(schema batch.Schema) string {
	return listOf(schema, func(field batch.Field) string { return field.Type.String() })
}

func listOf[T any](items []T, describe func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = describe(item)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func sortedList(names []string) string {
	return strings.Join(slices.Sorted(slices.Values(names)), ", ")
}

func span(millis int64) string { return (time.Duration(millis) * time.Millisecond).String() }

func pick(condition bool, ifSo, otherwise string) string {
	if condition {
		return ifSo
	}
	return otherwise
}
