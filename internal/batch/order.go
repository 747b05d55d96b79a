package batch

import (
	"encoding/binary"
	"math"
)

const signBit = 1 << 63

// EncodeOrdered appends a value that is not NULL, so that bytes.Compare orders encodings as SQL
// orders values. No encoding is a prefix of another. It is part of the stored format.
//
// NaN is the highest DOUBLE and -0 is below 0, as when Flink sorts. Text is in order of code points.
func (c *Column) EncodeOrdered(dst []byte, row int) []byte {
	switch {
	case c.Type.Wide():
		value := c.Decimal(row)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(value.Hi)^signBit), value.Lo)
	case c.layout() == intLayout:
		return binary.BigEndian.AppendUint64(dst, uint64(c.Ints[row])^signBit)
	case c.layout() == floatLayout:
		return binary.BigEndian.AppendUint64(dst, orderedBits(c.Floats[row]))
	}
	for _, b := range c.Bytes(row) {
		if dst = append(dst, b); b == 0 {
			dst = append(dst, math.MaxUint8)
		}
	}
	return append(dst, 0, 0)
}

func orderedBits(value float64) uint64 {
	switch {
	case math.IsNaN(value):
		return math.MaxUint64
	case math.Signbit(value):
		return ^math.Float64bits(value)
	}
	return math.Float64bits(value) | signBit
}
