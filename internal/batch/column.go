package batch

import (
	"slices"

	"github.com/neap-stream/neap/internal/decimal"
)

// Column holds one field of every row, in the slice that suits its kind:
//
//	Ints    BOOLEAN (0 or 1), BIGINT, DECIMAL of up to 18 digits (unscaled), TIMESTAMP (epoch milliseconds)
//	Floats  DOUBLE
//	Bytes() STRING, BYTES, wider DECIMAL (use Decimal and AppendDecimal, which serve both widths)
//
// A NULL row holds the zero value there.
type Column struct {
	Type   Type
	Ints   []int64
	Floats []float64

	ends []uint32 // ends[i] is where row i stops in data
	data []byte
	// nulls stops at the last NULL row, so a column without NULLs pays nothing.
	nulls []bool
}

type layout uint8

const (
	intLayout layout = iota
	floatLayout
	bytesLayout
)

func (c *Column) layout() layout {
	switch kind := c.Type.Kind; {
	case kind == Double:
		return floatLayout
	case kind == String, kind == Bytes, c.Type.Wide():
		return bytesLayout
	default:
		return intLayout
	}
}

// Len returns the number of rows.
func (c *Column) Len() int { return len(c.Ints) + len(c.Floats) + len(c.ends) }

// IsNull reports whether a row is NULL.
func (c *Column) IsNull(row int) bool { return row < len(c.nulls) && c.nulls[row] }

// MayHaveNulls is false if no row is NULL.
func (c *Column) MayHaveNulls() bool { return len(c.nulls) > 0 }

// Decimal returns the unscaled value of a row of a DECIMAL or BIGINT column.
func (c *Column) Decimal(row int) decimal.Int {
	if !c.Type.Wide() {
		return decimal.Of(c.Ints[row])
	}
	if encoded := c.Bytes(row); len(encoded) == decimal.Size {
		return decimal.Read(encoded)
	}
	return decimal.Int{}
}

// AppendDecimal adds an unscaled value, which must fit the column's type.
func (c *Column) AppendDecimal(value decimal.Int) {
	if !c.Type.Wide() {
		c.AppendInt(int64(value.Lo))
		return
	}
	var encoded [decimal.Size]byte
	value.Put(encoded[:])
	c.AppendBytes(encoded[:])
}

// AppendFrom adds a row of a column of the same type.
func (c *Column) AppendFrom(from *Column, row int) {
	switch {
	case from.IsNull(row):
		c.AppendNull()
	case c.layout() == intLayout:
		c.AppendInt(from.Ints[row])
	case c.layout() == floatLayout:
		c.AppendFloat(from.Floats[row])
	default:
		c.AppendBytes(from.Bytes(row))
	}
}

// Bytes returns a row of a STRING or BYTES column. The result aliases the column.
func (c *Column) Bytes(row int) []byte { return c.data[c.start(row):c.ends[row]] }

func (c *Column) start(row int) uint32 {
	if row == 0 {
		return 0
	}
	return c.ends[row-1]
}

// AppendInt adds a row to a column that is kept in Ints.
func (c *Column) AppendInt(value int64) { c.Ints = append(c.Ints, value) }

// AppendFloat adds a row to a DOUBLE column.
func (c *Column) AppendFloat(value float64) { c.Floats = append(c.Floats, value) }

// AppendBytes adds a copy of value to a STRING or BYTES column.
func (c *Column) AppendBytes(value []byte) {
	c.data = append(c.data, value...)
	c.ends = append(c.ends, uint32(len(c.data)))
}

// AppendNull adds a NULL row.
func (c *Column) AppendNull() {
	c.markNull(c.Len())
	switch c.layout() {
	case intLayout:
		c.AppendInt(0)
	case floatLayout:
		c.AppendFloat(0)
	case bytesLayout:
		c.AppendBytes(nil)
	}
}

// markNull must be called with rising rows.
func (c *Column) markNull(row int) {
	first := len(c.nulls)
	c.nulls = slices.Grow(c.nulls, row+1-first)[:row+1]
	clear(c.nulls[first:])
	c.nulls[row] = true
}

// Truncate keeps the first rows, and the memory of the others.
func (c *Column) Truncate(rows int) {
	c.Ints = c.Ints[:min(rows, len(c.Ints))]
	c.Floats = c.Floats[:min(rows, len(c.Floats))]
	c.nulls = c.nulls[:min(rows, len(c.nulls))]
	c.ends = c.ends[:min(rows, len(c.ends))]
	if len(c.ends) == 0 {
		c.data = c.data[:0]
	} else {
		c.data = c.data[:c.ends[len(c.ends)-1]]
	}
}

// AppendRows copies the listed rows of a column of the same type.
func (c *Column) AppendRows(from *Column, rows []int32) {
	if len(from.nulls) > 0 {
		first := c.Len()
		for i, row := range rows {
			if from.IsNull(int(row)) {
				c.markNull(first + i)
			}
		}
	}
	switch c.layout() {
	case intLayout:
		c.Ints = gather(c.Ints, from.Ints, rows)
	case floatLayout:
		c.Floats = gather(c.Floats, from.Floats, rows)
	case bytesLayout:
		c.gatherBytes(from, rows)
	}
}

// gatherBytes copies each run of neighbouring rows at once.
func (c *Column) gatherBytes(from *Column, rows []int32) {
	data, ends := c.data, slices.Grow(c.ends, len(rows))
	var start, end uint32
	for _, row := range rows {
		if next := from.start(int(row)); next != end {
			data, start = append(data, from.data[start:end]...), next
		}
		end = from.ends[row]
		ends = append(ends, uint32(len(data))+end-start)
	}
	data = append(data, from.data[start:end]...)
	c.data, c.ends = data, ends
}

func gather[T int64 | float64](to, from []T, rows []int32) []T {
	first := len(to)
	to = slices.Grow(to, len(rows))[:first+len(rows)]
	added := to[first:]
	for i, row := range rows {
		added[i] = from[row]
	}
	return to
}
