// Package accumulator folds rows into bytes that keyed state can hold.
//
// An accumulator is self-contained, and no bytes at all are an empty one. Two merge in either order,
// since whatever depends on the order of rows keeps their numbers of arrival. The layouts are part
// of the stored format, and their numbers are little-endian.
package accumulator

import (
	"encoding/binary"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

// Fold is one way to accumulate rows. It belongs to one goroutine.
type Fold interface {
	// Inputs lists what must be computed of each row.
	Inputs() []*expr.Expr
	// Load gives the rows that Add will take, with a column for each of the Inputs.
	Load(rows *batch.Batch, inputs []batch.Column)
	// Add folds one row in. A row that came later has a higher arrival.
	Add(into Cell, row int, arrival int64)
	// Merge folds another accumulator in.
	Merge(into Cell, other []byte)
}

// Cell holds an accumulator. A state.Entry is one.
type Cell interface {
	// Value returns the bytes, which must not be changed.
	Value() []byte
	// Edit returns the bytes, to be changed in place.
	Edit() []byte
	// Resize keeps as many bytes as fit, and adds zeros.
	Resize(length int) []byte
}

// Scratch is a Cell outside the state.
type Scratch []byte

// Value implements Cell.
func (s *Scratch) Value() []byte { return *s }

// Edit implements Cell.
func (s *Scratch) Edit() []byte { return *s }

// Resize implements Cell.
func (s *Scratch) Resize(length int) []byte {
	kept := min(length, len(*s))
	*s = slices.Grow((*s)[:kept], length-kept)[:length]
	clear((*s)[kept:])
	return *s
}

// Emptied empties the cell and returns it.
func (s *Scratch) Emptied() *Scratch {
	*s = (*s)[:0]
	return s
}

var order = binary.LittleEndian

func getInt(src []byte) int64          { return int64(order.Uint64(src)) }
func putInt(dst []byte, value int64)   { order.PutUint64(dst, uint64(value)) }
func addInt(dst []byte, value int64)   { putInt(dst, getInt(dst)+value) }
func getLength(src []byte) int         { return int(order.Uint32(src)) }
func putLength(dst []byte, length int) { order.PutUint32(dst, uint32(length)) }
