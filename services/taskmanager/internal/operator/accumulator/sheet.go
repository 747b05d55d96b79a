package accumulator

// sheet is an accumulator of calls, as it is being changed. Each call has a slot of fixed size,
// in order. After the slots come the spans: what varies in size. A slot refers to one by
//
//	offset u32 | length u32 | room u32
type sheet struct {
	cell Cell
	data []byte
}

const spanSize = 12

// span returns the bytes that the reference at an offset leads to.
func span(data []byte, at int) []byte {
	start := getLength(data[at:])
	return data[start : start+getLength(data[at+4:])]
}

// resizeSpan keeps as much of a span as fits, and leaves the rest to the caller. It may move the data.
// A span that moves doubles its room, so the room that it leaves behind stays less than what it has.
func (s *sheet) resizeSpan(at, length int) []byte {
	start, room := getLength(s.data[at:]), getLength(s.data[at+8:])
	switch end := len(s.data); {
	case length <= room:
	case start+room == end:
		s.data, room = s.cell.Resize(start+length), length
	default:
		start, room = end, max(length, 2*room)
		s.data = s.cell.Resize(end + room)
		copy(s.data[start:], span(s.data, at))
	}
	putLength(s.data[at:], start)
	putLength(s.data[at+4:], length)
	putLength(s.data[at+8:], room)
	return s.data[start : start+length]
}
