package accumulator

import (
	"bytes"
	"encoding/binary"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
)

func newPick(call expr.Call) function {
	byValue := call.Function == expr.Min || call.Function == expr.Max
	highest := call.Function == expr.Max || call.Function == expr.LastValue
	if kind := call.Type.Kind; byValue && kind != batch.Double && kind != batch.String && kind != batch.Bytes && !call.Type.Wide() {
		return intPick{highest: highest}
	}
	return &pick{byValue: byValue, highest: highest}
}

// intPick is MIN or MAX of a column that is kept in Ints. Its slot is a presence byte and an i64.
type intPick struct{ highest bool }

func (intPick) size() int { return 9 }

func (p intPick) add(s *sheet, at int, column *batch.Column, row int, _ int64) {
	p.offer(s.data[at:], column.Ints[row])
}

func (p intPick) merge(s *sheet, at int, other []byte) {
	if other[at] != 0 {
		p.offer(s.data[at:], getInt(other[at+1:]))
	}
}

func (p intPick) offer(slot []byte, value int64) {
	if slot[0] == 0 || (value > getInt(slot[1:])) == p.highest {
		slot[0] = 1
		putInt(slot[1:], value)
	}
}

func (intPick) result(data []byte, at int, into *batch.Column) error {
	if data[at] == 0 {
		into.AppendNull()
	} else {
		into.AppendInt(getInt(data[at+1:]))
	}
	return nil
}

// pick keeps the value of the lowest or the highest rank, which is the value's own order or else its arrival.
// Its slot is a span that is empty or holds
//
//	rank length u32 | rank | encoded value
type pick struct {
	byValue, highest bool
	candidate        []byte
}

func (*pick) size() int { return spanSize }

func rankOf(held []byte) []byte { return held[4 : 4+getLength(held)] }

func (p *pick) add(s *sheet, at int, column *batch.Column, row int, arrival int64) {
	p.candidate = append(p.candidate[:0], 0, 0, 0, 0)
	if p.byValue {
		p.candidate = column.EncodeOrdered(p.candidate, row)
	} else {
		p.candidate = binary.BigEndian.AppendUint64(p.candidate, uint64(arrival))
	}
	if putLength(p.candidate, len(p.candidate)-4); p.beats(p.candidate, span(s.data, at)) {
		p.candidate = column.EncodeValue(p.candidate, row)
		copy(s.resizeSpan(at, len(p.candidate)), p.candidate)
	}
}

func (p *pick) merge(s *sheet, at int, other []byte) {
	if candidate := span(other, at); len(candidate) > 0 && p.beats(candidate, span(s.data, at)) {
		copy(s.resizeSpan(at, len(candidate)), candidate)
	}
}

func (p *pick) beats(candidate, held []byte) bool {
	if len(held) == 0 {
		return true
	}
	comparison := bytes.Compare(rankOf(candidate), rankOf(held))
	return comparison != 0 && (comparison > 0) == p.highest
}

func (*pick) result(data []byte, at int, into *batch.Column) error {
	if held := span(data, at); len(held) == 0 {
		into.AppendNull()
	} else {
		into.AppendEncoded(held[4+getLength(held):])
	}
	return nil
}
