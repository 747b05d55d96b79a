package gotype

import "strings"

// chunkSize is small, since a value that is kept keeps its whole chunk.
const chunkSize = 2048

// Arena makes copies that their takers may keep, with one allocation for many short ones.
type Arena struct {
	text  strings.Builder
	bytes []byte
}

// String copies data.
func (a *Arena) String(data []byte) string {
	if len(data) > chunkSize/8 {
		return string(data)
	}
	if a.text.Cap()-a.text.Len() < len(data) {
		a.text.Reset()
		a.text.Grow(chunkSize)
	}
	a.text.Write(data)
	return a.text.String()[a.text.Len()-len(data):]
}

// Bytes copies data. The result is not nil.
func (a *Arena) Bytes(data []byte) []byte {
	if len(data) == 0 || len(data) > chunkSize/8 {
		return append([]byte{}, data...)
	}
	if len(a.bytes) < len(data) {
		a.bytes = make([]byte, chunkSize)
	}
	n := copy(a.bytes, data)
	copied := a.bytes[:n:n]
	a.bytes = a.bytes[n:]
	return copied
}
