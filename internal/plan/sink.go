package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/suggest"
)

// Addressing says which columns of its input a sink places a row by.
type Addressing struct {
	// Subject is a JetStream sink's.
	Subject []SubjectPart
	// Key lists a Kafka sink's key column, or a Postgres sink's upsert key. It may be empty.
	Key []int
}

// SubjectPart is some text, or else the value of a column.
type SubjectPart struct {
	Text   string
	Column int
}

func (b *builder) checkSink(n *node) {
	switch n.Sink = n.spec.Sink; {
	case n.Input == nil:
	case n.Sink.File != nil:
		n.Within = b.job.Confinement.Of(n.Sink.File.Path)
	case n.Sink.JetStream != nil:
		parts, _ := jobspec.SubjectParts(n.Sink.JetStream.Subject)
		for _, part := range parts {
			checked := SubjectPart{Text: part.Text, Column: noColumn}
			if part.IsColumn {
				checked = SubjectPart{Column: b.column(inClause(n.field("sink.jetstream.subject"), part.Offset), part.Text, n.Input)}
			}
			n.Addressing.Subject = append(n.Addressing.Subject, checked)
		}
	case n.Sink.Kafka != nil && n.Sink.Kafka.Key != "":
		n.Addressing.Key = []int{b.column(n.field("sink.kafka.key"), n.Sink.Kafka.Key, n.Input)}
	case n.Sink.Postgres != nil && n.Sink.Postgres.UpsertKey != "":
		b.checkUpsertKey(n)
	}
}

func (b *builder) checkUpsertKey(n *node) {
	at := n.field("sink.postgres.upsert-key")
	names, err := expr.ParseNames(n.Sink.Postgres.UpsertKey)
	if !b.sound(at, err) {
		return
	}
	for _, name := range names {
		switch index := indexOf(n.Input, name.Text); {
		case b.problems.Full():
		case index == noColumn:
			b.report(inClause(at, name.Offset), "unknown column %.80q; %s", name.Text, suggest.Hint(name.Text, n.Input.Names()))
		case slices.Contains(n.Addressing.Key, index):
			b.report(inClause(at, name.Offset), "column %.80q is listed twice; list each once", name.Text)
		default:
			n.Addressing.Key = append(n.Addressing.Key, index)
		}
	}
}

// OutputShapes returns, by id, the shapes of the sinks whose rows wait in checkpoints. They count only while some do.
func (p *Plan) OutputShapes() map[string]StateShape {
	shapes := map[string]StateShape{}
	for _, v := range p.Vertices {
		if v.Sink != nil && (v.Sink.JetStream != nil || v.Sink.Kafka != nil || v.Sink.Postgres != nil) {
			shapes[v.ID] = v.sinkShape()
		}
	}
	return shapes
}

func (v *Vertex) sinkShape() StateShape {
	switch sink := v.Sink; {
	case sink.File != nil:
		return PendingOutputShape()
	case sink.JetStream != nil:
		return StateShape{operatorAspect: "jetstream sink", "subject": sink.JetStream.Subject, "progress bucket": sink.JetStream.ProgressBucket}
	case sink.Kafka != nil:
		return StateShape{operatorAspect: "kafka sink", "topic": sink.Kafka.Topic}
	case sink.Postgres != nil:
		return StateShape{
			operatorAspect: "postgres sink", "table": sink.Postgres.Table, "progress table": sink.Postgres.ProgressTable,
			"columns": strings.Join(v.Input.Names(), ", "), "input types": typesOf(v.Input), "upsert key": listOf(v.Addressing.Key, strconv.Itoa),
		}
	case sink.Custom != nil:
		return StateShape{operatorAspect: "custom sink", "function": sink.Custom.Name}
	case sink.Print != nil:
		return StateShape{operatorAspect: "print sink"}
	}
	return StateShape{operatorAspect: "discard sink"}
}
