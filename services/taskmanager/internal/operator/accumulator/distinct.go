package accumulator

import (
	"bytes"
	"iter"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/keygroup"
)

// distinct is COUNT, SUM or AVG of a set of values. Its slot is
//
//	live members u32 | members u32 | span of the table | span of the members | the slot of SUM or AVG
//
// The table is open-addressed, and each u32 in it is zero or one more than the offset of a member.
// A member lives while it has occurrences, which are counted so that they can be subtracted.
type distinct struct {
	// inner is the function of the live members. It is nil for COUNT.
	inner   function
	value   batch.Column
	encoded []byte
}

const (
	memberCountAt = 4
	tableAt       = 8
	membersAt     = tableAt + spanSize
	innerAt       = membersAt + spanSize

	smallestTable = 4
	// deadAllowance keeps small sets from being rebuilt at every subtraction.
	deadAllowance = 16
)

// A member is: occurrences i64 | length u32 | the value, encoded as a key.
type member []byte

const memberHeaderSize = 12

func (m member) size() int     { return memberHeaderSize + getLength(m[8:]) }
func (m member) value() []byte { return m[memberHeaderSize:m.size()] }

// liveMembers yields each with its offset. The caller may overwrite it, and those before it.
func liveMembers(data []byte, at int) iter.Seq2[int, member] {
	return func(yield func(int, member) bool) {
		for all, offset := span(data, at+membersAt), 0; offset < len(all); {
			m := member(all[offset:])
			size := m.size()
			if getInt(m) > 0 && !yield(offset, m[:size]) {
				return
			}
			offset += size
		}
	}
}

func newDistinct(call expr.Call) *distinct {
	d := &distinct{value: batch.Column{Type: call.Argument.Type()}}
	if call.Function != expr.Count {
		call.Distinct = false
		d.inner = newFunction(call)
	}
	return d
}

func (d *distinct) size() int {
	if d.inner == nil {
		return innerAt
	}
	return innerAt + d.inner.size()
}

func (d *distinct) add(s *sheet, at int, column *batch.Column, row int, _ int64) {
	d.encoded = column.EncodeKey(d.encoded[:0], row)
	d.occur(s, at, d.encoded, 1)
}

func (d *distinct) merge(s *sheet, at int, other []byte) {
	for _, m := range liveMembers(other, at) {
		d.occur(s, at, m.value(), getInt(m))
	}
}

func (d *distinct) subtract(s *sheet, at int, other []byte) {
	live := getLength(s.data[at:])
	for _, m := range liveMembers(other, at) {
		d.occur(s, at, m.value(), -getInt(m))
	}
	if d.inner != nil && getLength(s.data[at:]) < live { // It is summed anew, since a subtracted DOUBLE drifts.
		clear(s.data[at+innerAt : at+d.size()])
		for _, m := range liveMembers(s.data, at) {
			d.include(s, at, m.value())
		}
	}
	if getLength(s.data[at+memberCountAt:]) > 2*getLength(s.data[at:])+deadAllowance {
		rebuild(s, at)
	}
}

func (d *distinct) include(s *sheet, at int, value []byte) {
	if d.inner != nil {
		d.value.Truncate(0)
		d.value.AppendEncoded(value)
		d.inner.add(s, at+innerAt, &d.value, 0, 0)
	}
}

func (d *distinct) occur(s *sheet, at int, value []byte, times int64) {
	if members := getLength(s.data[at+memberCountAt:]); 4*(members+1) > 3*len(span(s.data, at+tableAt))/4 {
		rebuild(s, at)
	}
	place, m := locate(s.data, at, value)
	if m == nil {
		offset := len(span(s.data, at+membersAt))
		putLength(place, offset+1)
		m = s.resizeSpan(at+membersAt, offset+memberHeaderSize+len(value))[offset:]
		putInt(m, 0)
		putLength(m[8:], len(value))
		copy(m.value(), value)
		putLength(s.data[at+memberCountAt:], getLength(s.data[at+memberCountAt:])+1)
	}
	switch before := getInt(m); {
	case before == 0:
		putLength(s.data[at:], getLength(s.data[at:])+1)
		d.include(s, at, value)
	case before+times == 0:
		putLength(s.data[at:], getLength(s.data[at:])-1)
	}
	addInt(m, times)
}

// locate returns a value's place in the table, and its member if it has one.
func locate(data []byte, at int, value []byte) (place []byte, m member) {
	table, members := span(data, at+tableAt), span(data, at+membersAt)
	mask := len(table)/4 - 1
	for i := int(keygroup.Hash(value)) & mask; ; i = (i + 1) & mask {
		place = table[4*i:]
		if getLength(place) == 0 {
			return place, nil
		}
		if m = members[getLength(place)-1:]; bytes.Equal(m.value(), value) {
			return place, m
		}
	}
}

// rebuild drops the dead members, and makes a table that is at most half full.
func rebuild(s *sheet, at int) {
	live, end := getLength(s.data[at:]), 0
	for _, m := range liveMembers(s.data, at) {
		end += copy(span(s.data, at+membersAt)[end:], m)
	}
	s.resizeSpan(at+membersAt, end)
	putLength(s.data[at+memberCountAt:], live)
	places := smallestTable
	for places < 2*(live+1) {
		places *= 2
	}
	clear(s.resizeSpan(at+tableAt, 4*places))
	for offset, m := range liveMembers(s.data, at) {
		place, _ := locate(s.data, at, m.value())
		putLength(place, offset+1)
	}
}

func (d *distinct) result(data []byte, at int, into *batch.Column) error {
	if d.inner == nil {
		into.AppendInt(int64(getLength(data[at:])))
		return nil
	}
	return d.inner.result(data, at+innerAt, into)
}
