package batch

import (
	"encoding/binary"
	"math"
	"slices"
)

// The row encoding is part of the stored format, since keys and buffered rows
// are kept in it. Each value is a presence byte, then nothing for NULL, eight
// little-endian bytes for a number, or a uvarint length and the bytes.
const (
	absent  = 0
	present = 1
)

// EncodeRow appends one row, without its event time, to dst.
func (b *Batch) EncodeRow(dst []byte, row int) []byte {
	for i := range b.Columns {
		dst = b.Columns[i].EncodeValue(dst, row)
	}
	return dst
}

// EncodeKey appends one row of some columns to dst, as EncodeRow would. Equal keys have equal
// encodings: the two zeros of DOUBLE are one key, and so are all NaNs.
func EncodeKey(dst []byte, columns []Column, row int) []byte {
	for i := range columns {
		dst = columns[i].EncodeKey(dst, row)
	}
	return dst
}

// SetKeys makes a BYTES column of the encoded keys of some rows. Hashing them afterwards is quicker than
// one by one, since a processor stalls on reading a word that it has just written in pieces.
func (c *Column) SetKeys(columns []Column, from, to int) {
	c.Type = Type{Kind: Bytes}
	data, ends := c.data[:0], slices.Grow(c.ends[:0], to-from)[:to-from]
	if IsIntKey(columns) && !columns[0].MayHaveNulls() {
		const size = 1 + 8
		data = slices.Grow(data, size*len(ends))[:size*len(ends)]
		for i, value := range columns[0].Ints[from:to] {
			key := data[size*i:][:size]
			key[0], ends[i] = present, uint32(size*i+size)
			binary.LittleEndian.PutUint64(key[1:], uint64(value))
		}
	} else {
		for i := range ends {
			data = EncodeKey(data, columns, from+i)
			ends[i] = uint32(len(data))
		}
	}
	c.data, c.ends = data, ends
}

// IsIntKey reports whether a key is one column that is kept in Ints.
func IsIntKey(columns []Column) bool { return len(columns) == 1 && columns[0].layout() == intLayout }

// EncodeKey appends one row's value as a part of a key.
func (c *Column) EncodeKey(dst []byte, row int) []byte {
	if c.Type.Kind != Double || c.IsNull(row) {
		return c.EncodeValue(dst, row)
	}
	value := c.Floats[row]
	switch {
	case value == 0:
		value = 0
	case math.IsNaN(value):
		value = math.NaN()
	}
	return binary.LittleEndian.AppendUint64(append(dst, present), math.Float64bits(value))
}

// EncodeValue appends one row's value to dst.
func (c *Column) EncodeValue(dst []byte, row int) []byte {
	if c.IsNull(row) {
		return append(dst, absent)
	}
	dst = append(dst, present)
	switch c.layout() {
	case floatLayout:
		return binary.LittleEndian.AppendUint64(dst, math.Float64bits(c.Floats[row]))
	case bytesLayout:
		value := c.Bytes(row)
		return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
	default:
		return binary.LittleEndian.AppendUint64(dst, uint64(c.Ints[row]))
	}
}

// AppendEncoded adds to each column the next value of an encoded row or key, and returns the rest.
func AppendEncoded(columns []Column, encoded []byte) []byte {
	for i := range columns {
		encoded = columns[i].AppendEncoded(encoded)
	}
	return encoded
}

// AppendEncoded adds the value that EncodeValue wrote for the same type, and returns what follows it.
func (c *Column) AppendEncoded(encoded []byte) []byte {
	isNull, encoded := encoded[0] == absent, encoded[1:]
	switch {
	case isNull:
		c.AppendNull()
		return encoded
	case c.layout() == bytesLayout:
		length, width := binary.Uvarint(encoded)
		c.AppendBytes(encoded[width : width+int(length)])
		return encoded[width+int(length):]
	case c.layout() == floatLayout:
		c.AppendFloat(math.Float64frombits(binary.LittleEndian.Uint64(encoded)))
	default:
		c.AppendInt(int64(binary.LittleEndian.Uint64(encoded)))
	}
	return encoded[8:]
}
