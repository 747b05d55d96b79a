package batch

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

// ErrMalformed reports bytes that are not a batch of the expected schema.
var ErrMalformed = errors.New("malformed batch")

// Marshal appends the batch to dst, column by column. Both ends know the schema.
func (b *Batch) Marshal(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(b.Len()))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(b.Times)))
	dst = marshalInts(dst, b.Times)
	dst = marshalInts(binary.LittleEndian.AppendUint32(dst, uint32(len(b.marks))), b.marks)
	for i := range b.Columns {
		c := &b.Columns[i]
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(c.nulls)))
		for _, isNull := range c.nulls {
			if isNull {
				dst = append(dst, absent)
			} else {
				dst = append(dst, present)
			}
		}
		dst = marshalInts(dst, c.Ints)
		for _, value := range c.Floats {
			dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(value))
		}
		for _, end := range c.ends {
			dst = binary.LittleEndian.AppendUint32(dst, end)
		}
		dst = append(dst, c.data...)
	}
	return dst
}

func marshalInts(dst []byte, values []int64) []byte {
	dst = slices.Grow(dst, 8*len(values))
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(value))
	}
	return dst
}

// Unmarshal replaces the batch's rows with those that Marshal wrote. It
// allocates no more than src could fill, whatever src claims.
func (b *Batch) Unmarshal(src []byte) error {
	b.Reset()
	in := wireReader{rest: src}
	rows, times := in.count(), in.count()
	b.Times = unmarshalInts(b.Times, in.take(8*times))
	b.marks = unmarshalInts(b.marks, in.take(8*in.count()))
	for i := range b.Columns {
		b.Columns[i].unmarshal(&in, rows)
	}
	if in.failed || len(in.rest) > 0 || (times != 0 && times != rows) || len(b.marks) > times {
		b.Reset()
		return ErrMalformed
	}
	return nil
}

func (c *Column) unmarshal(in *wireReader, rows int) {
	for _, flag := range in.take(in.count()) {
		c.nulls = append(c.nulls, flag == absent)
	}
	in.failed = in.failed || len(c.nulls) > rows
	switch c.layout() {
	case intLayout:
		c.Ints = unmarshalInts(c.Ints, in.take(8*rows))
	case floatLayout:
		for src := in.take(8 * rows); len(src) > 0; src = src[8:] {
			c.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(src)))
		}
	case bytesLayout:
		last := uint32(0)
		for src := in.take(4 * rows); len(src) > 0; src = src[4:] {
			end := binary.LittleEndian.Uint32(src)
			in.failed = in.failed || end < last
			c.ends, last = append(c.ends, end), end
		}
		c.data = append(c.data, in.take(int(last))...)
	}
}

func unmarshalInts(dst []int64, src []byte) []int64 {
	dst = slices.Grow(dst, len(src)/8)
	for ; len(src) > 0; src = src[8:] {
		dst = append(dst, int64(binary.LittleEndian.Uint64(src)))
	}
	return dst
}

// wireReader yields nothing once it has run short, so callers check once at the end.
type wireReader struct {
	rest   []byte
	failed bool
}

func (r *wireReader) take(n int) []byte {
	if r.failed || n < 0 || n > len(r.rest) {
		r.failed = true
		return nil
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *wireReader) count() int {
	if src := r.take(4); src != nil {
		return int(binary.LittleEndian.Uint32(src))
	}
	return 0
}
