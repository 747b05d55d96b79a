package batch

import "slices"

// Size returns about how many bytes the rows take.
func (c *Column) Size() int {
	return 8*(len(c.Ints)+len(c.Floats)) + 4*len(c.ends) + len(c.data) + len(c.nulls)
}

// Resize gives a column that is kept in Ints or Floats so many rows, none NULL, for the caller to overwrite.
func (c *Column) Resize(rows int) {
	c.Truncate(0)
	if c.layout() == floatLayout {
		c.Floats = slices.Grow(c.Floats, rows)[:rows]
	} else {
		c.Ints = slices.Grow(c.Ints, rows)[:rows]
	}
}

// SetNull makes NULL a row of a column that is kept in Ints or Floats.
func (c *Column) SetNull(row int) {
	if row < len(c.nulls) {
		c.nulls[row] = true
	} else {
		c.markNull(row)
	}
	if c.layout() == floatLayout {
		c.Floats[row] = 0
	} else {
		c.Ints[row] = 0
	}
}

// SetNullsOf is SetNull for every row that is NULL in another column.
func (c *Column) SetNullsOf(other *Column) {
	for row, isNull := range other.nulls {
		if isNull {
			c.SetNull(row)
		}
	}
}

// AppendRepeated adds count copies of a row of a column of the same type.
func (c *Column) AppendRepeated(from *Column, row, count int) {
	switch {
	case from.IsNull(row) || c.layout() == bytesLayout:
		for range count {
			c.AppendFrom(from, row)
		}
	case c.layout() == floatLayout:
		c.Floats = repeat(c.Floats, from.Floats[row], count)
	default:
		c.Ints = repeat(c.Ints, from.Ints[row], count)
	}
}

func repeat[T int64 | float64](to []T, value T, count int) []T {
	first := len(to)
	to = slices.Grow(to, count)[:first+count]
	for i := first; i < len(to); i++ {
		to[i] = value
	}
	return to
}
