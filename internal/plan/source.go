package plan

import (
	"cmp"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
)

const defaultMaxJump = 7 * 24 * time.Hour

var (
	carColumns = batch.Schema{
		{Name: "car", Type: batch.Type{Kind: batch.BigInt}},
		{Name: "speed", Type: batch.Type{Kind: batch.BigInt}},
		{Name: "distance", Type: batch.Type{Kind: batch.Double}},
		{Name: "ts", Type: batch.Type{Kind: batch.Timestamp}},
	}

	// SequenceColumns is what a sequence generator's Select reads.
	SequenceColumns = batch.Schema{{Name: "i", Type: batch.Type{Kind: batch.BigInt}}}
)

func (b *builder) checkSource(n *node) {
	spec, columnsAt := n.spec.Source, n.field("source.columns")
	source := &Source{File: spec.File, JetStream: spec.JetStream, Kafka: spec.Kafka, Custom: spec.Custom, Records: Records{TimeColumn: noColumn}, Rate: spec.Rate}
	readText := func(format jobspec.Format, metadata batch.Schema) {
		source.Format, source.Zone = format, b.zone(n.field("source.time-zone"), spec.TimeZone)
		source.Columns = b.textColumns(columnsAt, b.definitions(columnsAt, spec.Columns), format, metadata)
	}
	switch {
	case spec.File != nil:
		source.Dialect, n.Within = spec.File.Dialect, b.job.Confinement.Of(spec.File.Path)
		readText(spec.File.Format, fileMetadata)
	case spec.JetStream != nil:
		readText(spec.JetStream.Format, jetStreamMetadata)
	case spec.Kafka != nil:
		readText(spec.Kafka.Format, kafkaMetadata)
	case spec.Custom != nil:
		source.Columns = b.declaredColumns(columnsAt, spec.Columns)
	case spec.Generator.Cars != nil:
		source.Cars, source.Columns = spec.Generator.Cars, plainColumns(carColumns)
	default:
		source.Sequence, source.Columns = b.checkSequence(n.field("source.generator.sequence.select"), spec.Generator.Sequence)
	}
	n.Source, n.Output = source, source.Schema()
	if eventTime := spec.EventTime; eventTime != nil {
		n.Timed = true
		source.TimeColumn = b.column(n.field("source.event-time.column"), eventTime.Column, n.Output, batch.Timestamp)
		source.MaxDelay, source.IdleTimeout = eventTime.MaxDelay, eventTime.IdleTimeout
		if eventTime.MaxJump != jobspec.AnyJump {
			source.MaxJump = cmp.Or(eventTime.MaxJump, defaultMaxJump)
		}
	}
}

func (b *builder) checkSequence(at jobspec.Place, spec *jobspec.Sequence) (*Sequence, []SourceColumn) {
	exprs, output := []*expr.Expr{expr.ColumnOf(0, SequenceColumns[0])}, SequenceColumns
	if spec.Select != "" {
		exprs, output = b.selection(at, spec.Select, scopeOf(SequenceColumns))
	}
	return &Sequence{Count: spec.Count, Splits: spec.Splits, Select: exprs}, plainColumns(output)
}
