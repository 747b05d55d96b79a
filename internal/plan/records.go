package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/timefmt"
)

// The FORMATs that give the unit of a number. Any other is a [timefmt.Pattern].
const (
	EpochSeconds = "epoch-seconds"
	EpochMillis  = "epoch-millis"
	EpochMicros  = "epoch-micros"
	EpochNanos   = "epoch-nanos"
)

var epochFormats = []string{EpochSeconds, EpochMillis, EpochMicros, EpochNanos}

// Schema returns the names and types of the columns.
func (r Records) Schema() (schema batch.Schema) {
	for _, column := range r.Columns {
		schema = append(schema, column.Field)
	}
	return schema
}

func (b *builder) zone(at jobspec.Place, name string) *time.Location {
	if name == "" {
		return nil
	}
	zone, err := timefmt.LoadZone(name)
	b.sound(at, err)
	return zone
}

// definitions returns nil if it is not clear what the columns are.
func (b *builder) definitions(at jobspec.Place, clause string) []expr.Column {
	definitions, err := expr.ParseColumns(clause)
	if !b.sound(at, err) {
		return nil
	}
	seen := map[string]bool{}
	for _, definition := range definitions {
		name := definition.Name
		if seen[name.Text] {
			b.report(inClause(at, name.Offset), "column %.80q is defined twice; rename or remove one", name.Text)
		}
		seen[name.Text] = true
	}
	if len(seen) < len(definitions) {
		return nil
	}
	return definitions
}

func plainColumn(field batch.Field) SourceColumn {
	return SourceColumn{Field: field, From: []PathStep{{Name: field.Name}}}
}

func plainColumns(schema batch.Schema) (columns []SourceColumn) {
	for _, field := range schema {
		columns = append(columns, plainColumn(field))
	}
	return columns
}

// declaredColumns reads the columns that Go code fills.
func (b *builder) declaredColumns(at jobspec.Place, clause string) (columns []SourceColumn) {
	const remove = "Go code fills this column, so %s has no meaning here; write only a name and a type"
	for _, definition := range b.definitions(at, clause) {
		switch {
		case definition.Metadata:
			b.report(inClause(at, definition.MetadataOffset), remove, "METADATA")
		case definition.From != "":
			b.report(inClause(at, definition.FromOffset), remove, "FROM")
		case definition.Format != "":
			b.report(inClause(at, definition.FormatOffset), remove, "FORMAT")
		}
		columns = append(columns, plainColumn(definition.Field()))
	}
	return columns
}

// textColumns checks columns that are read from CSV or JSON; metadata lists the facts that are on offer.
func (b *builder) textColumns(at jobspec.Place, definitions []expr.Column, format jobspec.Format, metadata batch.Schema) (columns []SourceColumn) {
	for _, definition := range definitions {
		name := cmp.Or(definition.From, definition.Name.Text)
		column := SourceColumn{Field: definition.Field(), From: []PathStep{{Name: name}}, Format: definition.Format, Metadata: definition.Metadata}
		var err error
		switch {
		case definition.Metadata:
			b.sound(inClause(at, definition.MetadataOffset), checkMetadata(name, definition.Type, metadata))
		case format == jobspec.JSON && isJSONPath(definition.From):
			column.From, err = parseJSONPath(definition.From)
			b.sound(inClause(at, definition.FromOffset), err)
		}
		if definition.Format != "" {
			b.sound(inClause(at, definition.FormatOffset), checkFormat(definition.Format, definition.Type))
		}
		columns = append(columns, column)
	}
	for i, column := range columns {
		if readersOf(column, columns) > maxReaders {
			b.report(inClause(at, definitions[i].Name.Offset),
				"more than %d columns read this value, or one that holds it; read it once, and copy it in a transform", maxReaders)
			break
		}
	}
	return columns
}

// maxReaders bounds how many times larger than its record a row can be.
const maxReaders = 16

func readersOf(value SourceColumn, columns []SourceColumn) (count int) {
	for i := range columns {
		if from := columns[i].From; len(from) > 0 && len(from) <= len(value.From) && slices.Equal(from, value.From[:len(from)]) {
			count++
		}
	}
	return count
}

func checkFormat(format string, declared batch.Type) error {
	switch lower := strings.ToLower(format); {
	case declared.Kind != batch.Timestamp:
		return fmt.Errorf("FORMAT is for a TIMESTAMP, and this column is %s; remove it, or change the type", declared)
	case slices.Contains(epochFormats, format):
		return nil
	case strings.HasPrefix(lower, "epoch"), strings.HasPrefix(lower, "unix"):
		return fmt.Errorf("unknown unit %.40q; the choices are '%s'", format, strings.Join(epochFormats, "', '"))
	}
	pattern, err := timefmt.Compile(format)
	if err != nil {
		return err
	}
	return pattern.CheckReadable()
}
