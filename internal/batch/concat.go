package batch

// Concat copies every row of a column of the same type.
func (c *Column) Concat(from *Column) {
	if last := len(from.nulls) - 1; last >= 0 {
		first := c.Len()
		c.markNull(first + last)
		copy(c.nulls[first:], from.nulls)
	}
	c.Ints, c.Floats = append(c.Ints, from.Ints...), append(c.Floats, from.Floats...)
	base := uint32(len(c.data))
	for _, end := range from.ends {
		c.ends = append(c.ends, base+end)
	}
	c.data = append(c.data, from.data...)
}
