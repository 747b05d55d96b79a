package lookup

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// A small compressed file may hold any amount. maxTableBytes bounds a table in memory,
// and maxTextBytes the time that is spent on columns and lines which add nothing to it.
const (
	maxTableBytes = 1 << 30
	maxTextBytes  = 4 << 30
)

// table is never changed once it is read, so any number of goroutines may use it.
type table struct {
	index index
	// columns has those that a lookup adds, and sizes about how many bytes each row has in them.
	columns []batch.Column
	sizes   []uint32
}

func loadTable(spec *plan.Lookup) (*table, error) {
	contents, err := artifact.Fetch(spec.Artifact.Folder, spec.Artifact.Digest)
	if err != nil {
		err = fmt.Errorf("artifact %s: %w", spec.Artifact.Name, err)
		if errors.Is(err, artifact.ErrMismatch) {
			err = connector.Permanent(err)
		}
		return nil, err // A folder that cannot be read may come back.
	}
	if format.UnpacksBeyond(contents, maxTextBytes) {
		return nil, connector.Permanent(fmt.Errorf("artifact %s unpacks to more than the limit of %d GiB; leave out what the job does not read",
			spec.Artifact.Name, maxTextBytes>>30))
	}
	t, err := readTable(spec, contents, maxTableBytes)
	if err != nil {
		return nil, connector.Permanent(err)
	}
	return t, nil
}

func readTable(spec *plan.Lookup, contents []byte, limit int) (*table, error) {
	b := builder{
		table: &table{index: newIndex(), sizes: []uint32{0}}, spec: spec, name: "artifact " + spec.Artifact.Name,
		keys: make([]batch.Column, len(spec.TableKey)), lines: []int64{0}, room: limit,
	}
	for i, column := range spec.Added {
		b.columns = append(b.columns, batch.Column{Type: spec.Table.Columns[column].Type})
		b.columns[i].AppendNull()
	}
	records := spec.Table
	records.Columns = append(slices.Clip(records.Columns), lineColumn)
	return b.table, format.ReadAll(b.name, bytes.NewReader(contents), &records, b.add)
}

// lineColumn is read after the table's own.
var lineColumn = plan.SourceColumn{
	Field: batch.Field{Name: "line", Type: batch.Type{Kind: batch.BigInt}}, From: []plan.PathStep{{Name: "line"}}, Metadata: true,
}

// builder is a table while it is read.
type builder struct {
	*table
	spec *plan.Lookup
	name string
	// lines has the line of each row, and room is how many more bytes the rows may take.
	lines []int64
	room  int

	keys    []batch.Column
	encoded []byte
	kept    []int32
}

// rowOverhead is about what a row takes in the index and the lists beside it.
const rowOverhead = 32

func (b *builder) add(rows *batch.Batch) error {
	pick(b.keys, rows, b.spec.TableKey)
	b.kept = b.kept[:0]
	for row, line := range rows.Columns[len(rows.Columns)-1].Ints {
		if slices.ContainsFunc(b.keys, func(key batch.Column) bool { return key.IsNull(row) }) {
			continue // Nothing could match it.
		}
		b.encoded = batch.EncodeKey(b.encoded[:0], b.keys, row)
		if taken := b.index.add(b.encoded); taken != noRow {
			return b.duplicate(row, b.lines[taken], line)
		}
		keySize := len(b.encoded)
		for _, column := range b.spec.Added {
			b.encoded = rows.Columns[column].EncodeValue(b.encoded, row)
		}
		if b.room -= len(b.encoded) + rowOverhead; b.room < 0 {
			return fmt.Errorf("%s, line %d: the table takes more than the limit of %d MiB of memory; leave out rows or columns",
				b.name, line, maxTableBytes>>20)
		}
		b.kept, b.lines, b.sizes = append(b.kept, int32(row)), append(b.lines, line), append(b.sizes, uint32(len(b.encoded)-keySize))
	}
	for i, column := range b.spec.Added {
		b.columns[i].AppendRows(&rows.Columns[column], b.kept)
	}
	return nil
}

func (b *builder) duplicate(row int, first, second int64) error {
	var schema batch.Schema
	for _, column := range b.spec.TableKey {
		schema = append(schema, b.spec.Table.Columns[column].Field)
	}
	key := batch.New(schema)
	key.AppendRows(&batch.Batch{Columns: b.keys}, []int32{int32(row)})
	place := fmt.Sprintf("lines %d and %d", first, second)
	if first == second {
		place = fmt.Sprintf("line %d", first)
	}
	return fmt.Errorf("%s, %s: two rows have the key %.200s; remove one, or add a column to key-by",
		b.name, place, bytes.TrimSpace(format.NewEncoder(jobspec.JSON, schema).AppendRows(nil, key)))
}

func keyNames(spec *plan.Lookup) string {
	var names []string
	for _, column := range spec.TableKey {
		names = append(names, spec.Table.Columns[column].Name)
	}
	return strings.Join(names, ", ")
}
