package batch

// PadWithNulls adds NULL rows until the column has so many.
func (c *Column) PadWithNulls(rows int) {
	first := c.Len()
	if first >= rows {
		return
	}
	c.markNull(rows - 1)
	for i := first; i < rows; i++ {
		c.nulls[i] = true
	}
	switch c.layout() {
	case intLayout:
		c.Ints = repeat(c.Ints, 0, rows-first)
	case floatLayout:
		c.Floats = repeat(c.Floats, 0, rows-first)
	case bytesLayout:
		for range rows - first {
			c.ends = append(c.ends, uint32(len(c.data)))
		}
	}
}
