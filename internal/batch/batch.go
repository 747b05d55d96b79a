package batch

import "math"

// Bounds of event time, in epoch milliseconds. A watermark W promises that no
// later row has an event time of W or less.
const (
	BeginningOfTime int64 = math.MinInt64
	EndOfTime       int64 = math.MaxInt64
)

// MaxRowSize bounds a row that is computed or sent to another subtask. It is twice the largest message that a source may take.
const MaxRowSize = 128 << 20

// Batch is a run of rows with one schema, which has at least one column.
type Batch struct {
	Columns []Column
	// Times holds each row's event time. It is empty in a stream that has none.
	Times []int64
	// marks holds, for each row that came behind its own split's watermark, that watermark. So whether a row
	// is late depends on its split alone, and not on how rows were batched or raced. It stops at the last such row.
	marks []int64
}

// New returns an empty batch.
func New(schema Schema) *Batch {
	b := &Batch{Columns: make([]Column, len(schema))}
	for i, field := range schema {
		b.Columns[i].Type = field.Type
	}
	return b
}

// Len returns the number of rows.
func (b *Batch) Len() int { return b.Columns[0].Len() }

// Size returns about how many bytes the rows take.
func (b *Batch) Size() int {
	size := 8 * (len(b.Times) + len(b.marks))
	for i := range b.Columns {
		size += b.Columns[i].Size()
	}
	return size
}

// RowSize returns the Size of a batch that has only that row, and no times.
func (b *Batch) RowSize(row int) (size int) {
	for i := range b.Columns {
		c := &b.Columns[i]
		if c.layout() == bytesLayout {
			size += 4 + len(c.Bytes(row))
		} else {
			size += 8
		}
		if c.IsNull(row) {
			size++
		}
	}
	return size
}

// Reset empties the batch and keeps its memory.
func (b *Batch) Reset() { b.Truncate(0) }

// Truncate keeps the first rows. It also undoes a row that was added to only some columns.
func (b *Batch) Truncate(rows int) {
	for i := range b.Columns {
		b.Columns[i].Truncate(rows)
	}
	b.Times = b.Times[:min(rows, len(b.Times))]
	b.marks = b.marks[:min(rows, len(b.marks))]
}

// AppendRows copies the listed rows of a batch with the same schema.
func (b *Batch) AppendRows(from *Batch, rows []int32) {
	for i := range b.Columns {
		b.Columns[i].AppendRows(&from.Columns[i], rows)
	}
	b.AppendTimes(from, rows)
}

// AppendTimes copies the event times and the marks of the listed rows, if they have any.
func (b *Batch) AppendTimes(from *Batch, rows []int32) {
	if len(from.marks) > 0 {
		for i, row := range rows {
			b.SetMark(len(b.Times)+i, from.Mark(int(row)))
		}
	}
	if len(from.Times) > 0 {
		b.Times = gather(b.Times, from.Times, rows)
	}
}

// AppendTime is AppendTimes for one row.
func (b *Batch) AppendTime(from *Batch, row int) {
	if len(from.Times) > 0 {
		b.SetMark(len(b.Times), from.Mark(row))
		b.Times = append(b.Times, from.Times[row])
	}
}

// WithColumns returns other columns of the same rows, under this batch's times and marks. It copies nothing.
func (b *Batch) WithColumns(columns []Column) Batch {
	return Batch{Columns: columns, Times: b.Times, marks: b.marks}
}

// Mark returns the watermark that a row was behind at its source, or BeginningOfTime.
func (b *Batch) Mark(row int) int64 {
	if row < len(b.marks) {
		return b.marks[row]
	}
	return BeginningOfTime
}

// SetMark must be called with rising rows.
func (b *Batch) SetMark(row int, watermark int64) {
	if watermark == BeginningOfTime {
		return
	}
	for len(b.marks) < row {
		b.marks = append(b.marks, BeginningOfTime)
	}
	b.marks = append(b.marks, watermark)
}
