package operator

import "github.com/neap-stream/neap/internal/batch"

const (
	maxBufferRows = 1024
	// MaxBufferBytes bounds a batch of results, which may repeat one large record many times.
	MaxBufferBytes = 1 << 20
)

// Buffer gathers the rows that an operator makes one at a time.
type Buffer struct {
	*batch.Batch
	schema batch.Schema
	next   Operator
}

// NewBuffer returns an empty buffer in front of an operator.
func NewBuffer(schema batch.Schema, next Operator) *Buffer {
	return &Buffer{Batch: batch.New(schema), schema: schema, next: next}
}

// FlushIfFull follows each row that is added.
func (b *Buffer) FlushIfFull() error {
	if b.Len() < maxBufferRows && b.Size() < MaxBufferBytes {
		return nil
	}
	return b.Flush()
}

// Settle is FlushIfFull for a row that may have failed. Such a row is left to on-error, and taken out.
func (b *Buffer) Settle(failure error, sides *Sides) error {
	if failure == nil {
		return b.FlushIfFull()
	}
	last := b.Len() - 1
	defer b.Truncate(last)
	return sides.RejectRow(b.schema, b.Batch, last, failure)
}

// Flush passes the rows on, if there are any.
func (b *Buffer) Flush() error {
	if b.Len() == 0 {
		return nil
	}
	defer b.Reset()
	return b.next.Process(b.Batch)
}

// Advance passes on the rows, and then a watermark.
func (b *Buffer) Advance(watermark int64) error {
	if err := b.Flush(); err != nil {
		return err
	}
	return b.next.Advance(watermark)
}
