package driver

import (
	"encoding/binary"
	"fmt"

	"github.com/neap-stream/neap/pkg/sdk/internal/codec"
)

// Named is the current key's state of one name. Its own methods treat it as a single value.
type Named struct {
	state *State
	name  []byte
}

// Get returns the value, which is good until the next write.
func (n Named) Get() ([]byte, bool) { return n.state.get(tagHead, 0, n.name) }

// Set replaces the value.
func (n Named) Set(value []byte) { n.state.put(tagHead, 0, n.name, value) }

// Clear removes the value.
func (n Named) Clear() { n.state.delete(tagHead, 0, n.name) }

// Unreadable reports stored state that the function's types do not suit.
func (n Named) Unreadable(err error) {
	Faultf("state %q cannot be read: %w; go back to the type that stored it, or give the state a new name", n.name, err)
}

// Unstorable leaves the call to on-error.
func (n Named) Unstorable(err error) {
	panic(rowError{fmt.Errorf("state %q cannot store the value: %w", n.name, err)})
}

// A head is a collection's kind and two big-endian numbers. An empty collection has none.
const headSize = 17

func (n Named) readHead(kind byte, typeName string) (a, b int64) {
	head, found := n.Get()
	if !found {
		return 0, 0
	}
	if len(head) != headSize || head[0] != kind {
		n.Unreadable(codec.Mismatch(head, typeName))
	}
	return int64(binary.BigEndian.Uint64(head[1:])), int64(binary.BigEndian.Uint64(head[9:]))
}

func (n Named) writeHead(head *[headSize]byte, kind byte, a, b int64) {
	head[0] = kind
	binary.BigEndian.PutUint64(head[1:], uint64(a))
	binary.BigEndian.PutUint64(head[9:], uint64(b))
	n.Set(head[:])
}

// List has a record for each element. Its head has the first index, and the one past the last.
type List struct {
	Named
	head [headSize]byte
	// emptied counts the times that the indexes started again from zero.
	emptied int
}

func (l *List) span() (first, end int64) { return l.readHead(codec.List, "an sdk.List") }

// Len returns the number of elements.
func (l *List) Len() int {
	first, end := l.span()
	return int(end - first)
}

// Append adds an element.
func (l *List) Append(value []byte) {
	first, end := l.span()
	l.state.put(tagElement, end, l.name, value)
	l.writeHead(&l.head, codec.List, first, end+1)
}

// All yields the elements that the list has now, unless they are dropped before their turn.
func (l *List) All(yield func([]byte) bool) {
	first, end := l.span()
	for i, emptied := first, l.emptied; i < end && emptied == l.emptied; i++ {
		if value, found := l.state.get(tagElement, i, l.name); found && !yield(value) {
			return
		}
	}
}

// Drop removes up to count elements from the front.
func (l *List) Drop(count int) {
	first, end := l.span()
	if count <= 0 || first == end {
		return
	}
	for ; count > 0 && first < end; count, first = count-1, first+1 {
		l.state.delete(tagElement, first, l.name)
	}
	if first < end {
		l.writeHead(&l.head, codec.List, first, end)
		return
	}
	l.Clear()
	l.emptied++
}
