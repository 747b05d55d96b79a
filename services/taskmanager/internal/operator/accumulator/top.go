package accumulator

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/plan"
)

// Top is the Fold that keeps the first few rows in some order. Its accumulator is
//
//	count u32 | offset of the last place u32 | the places, in order
type Top struct {
	spec      *plan.Top
	rows      *batch.Batch
	terms     []batch.Column
	candidate Scratch
	merged    Scratch
}

// A place is: rank length u32 | row length u32 | rank | encoded row. Ranks compare as bytes, and none are equal.
type place []byte

const (
	lastPlaceAt     = 4
	topHeaderSize   = 8
	placeHeaderSize = 8
)

func (p place) rank() []byte { return p[placeHeaderSize : placeHeaderSize+getLength(p)] }
func (p place) size() int    { return placeHeaderSize + getLength(p) + getLength(p[4:]) }

// NewTop returns the Fold of a top or a max-by.
func NewTop(spec *plan.Top) *Top { return &Top{spec: spec} }

// Inputs implements Fold.
func (t *Top) Inputs() (terms []*expr.Expr) {
	for _, term := range t.spec.Order {
		terms = append(terms, term.Expr)
	}
	return terms
}

// Load implements Fold.
func (t *Top) Load(rows *batch.Batch, inputs []batch.Column) { t.rows, t.terms = rows, inputs }

// Add implements Fold.
func (t *Top) Add(into Cell, row int, arrival int64) {
	candidate := t.appendRank(t.candidate.Emptied().Resize(placeHeaderSize), row, arrival)
	rankEnd := len(candidate)
	if putLength(candidate, rankEnd-placeHeaderSize); t.admits(into.Value(), candidate) {
		candidate = t.rows.EncodeRow(candidate, row)
		putLength(candidate[4:], len(candidate)-rankEnd)
		t.insert(into, candidate)
	}
	t.candidate = candidate
}

func (t *Top) appendRank(rank []byte, row int, arrival int64) []byte {
	const nullFirst, notNull, nullLast = 0, 1, 2
	for i, term := range t.spec.Order {
		switch column := &t.terms[i]; {
		case column.IsNull(row) && term.NullsFirst:
			rank = append(rank, nullFirst)
		case column.IsNull(row):
			rank = append(rank, nullLast)
		default:
			start := len(rank) + 1
			rank = column.EncodeOrdered(append(rank, notNull), row)
			for at := start; term.Descending && at < len(rank); at++ {
				rank[at] = ^rank[at]
			}
		}
	}
	return binary.BigEndian.AppendUint64(rank, uint64(arrival))
}

// Merge implements Fold.
func (t *Top) Merge(into Cell, other []byte) {
	if len(other) > 0 && t.admits(into.Value(), other[topHeaderSize:]) {
		t.insert(into, other[topHeaderSize:])
	}
}

func (t *Top) admits(held []byte, candidate place) bool {
	return len(held) == 0 || getLength(held) < t.spec.Limit ||
		bytes.Compare(candidate.rank(), place(held[getLength(held[lastPlaceAt:]):]).rank()) < 0
}

// insert merges in some places, which are in order.
func (t *Top) insert(into Cell, theirs place) {
	held := into.Value()
	ours := place(held[min(len(held), topHeaderSize):])
	merged := t.merged.Emptied().Resize(topHeaderSize)
	for count := 1; count <= t.spec.Limit && len(ours)+len(theirs) > 0; count++ {
		if len(ours) == 0 || (len(theirs) > 0 && bytes.Compare(theirs.rank(), ours.rank()) < 0) {
			ours, theirs = theirs, ours
		}
		putLength(merged, count)
		putLength(merged[lastPlaceAt:], len(merged))
		merged, ours = append(merged, ours[:ours.size()]...), ours[ours.size():]
	}
	copy(into.Resize(len(merged)), merged)
	t.merged = merged
}

// Rows yields each row that an accumulator has kept, encoded, with its rank from 1.
func (*Top) Rows(accumulator []byte) iter.Seq2[int64, []byte] {
	return func(yield func(int64, []byte) bool) {
		rest := place(accumulator[min(len(accumulator), topHeaderSize):])
		for rank := int64(1); len(rest) > 0; rank, rest = rank+1, rest[rest.size():] {
			if !yield(rank, rest[placeHeaderSize+getLength(rest):rest.size()]) {
				return
			}
		}
	}
}
