// Package join pairs the rows of two inputs that have one key and are near in event time.
//
// A pair is emitted when its second row arrives, with the later of the two times. That is after
// the watermark, since a row at or behind it is late. So a join never holds time back.
package join

import (
	"encoding/binary"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// The records of a key.
const (
	// A bucket is numbered by its rows' time, divided by the width. Each row in it is, in little-endian:
	//
	//	time i64 | arrival i64 | length u32 | encoded row
	leftBucketTag state.Tag = iota
	rightBucketTag
	// unmatchedTag's record is numbered by the arrival of a left join's left row, and holds it until it has a pair.
	unmatchedTag

	rowHeaderSize = 20
)

var order = binary.LittleEndian

type join struct {
	spec  *plan.Join
	store *state.Store
	sides *operator.Sides
	// width makes a row's partners lie in two buckets at most.
	width       int64
	left, right side
	pairs       *pairs
	encoded     []byte
}

// side is one input. Its rows pair with those of the other that are from..to milliseconds later.
type side struct {
	index    int
	input    *operator.KeyedInput
	tag      state.Tag
	from, to int64
}

// New returns the operator of a join vertex.
func New(setup operator.Setup) operator.TwoInputs {
	vertex, spec := setup.Vertex, setup.Vertex.Join
	return &join{
		spec: spec, store: setup.State, sides: setup.Sides, width: spec.To - spec.From + 1, pairs: newPairs(setup),
		left: side{
			index: 0, tag: leftBucketTag, from: spec.From, to: spec.To,
			input: operator.NewKeyedInput(vertex.Input, vertex.Key, nil, setup.Sides),
		},
		right: side{
			index: 1, tag: rightBucketTag, from: -spec.To, to: -spec.From,
			input: operator.NewKeyedInput(spec.RightInput, spec.RightKey, nil, setup.Sides),
		},
	}
}

func (j *join) Process(rows *batch.Batch) error      { return j.take(rows, &j.left, &j.right) }
func (j *join) ProcessRight(rows *batch.Batch) error { return j.take(rows, &j.right, &j.left) }

// stored is a row as a bucket has it.
type stored struct {
	at, arrival int64
	encoded     []byte
}

func (j *join) take(rows *batch.Batch, own, other *side) error {
	return own.input.Load(rows, func(rows *batch.Batch, _ []batch.Column) error { return j.takeLoaded(rows, own, other) })
}

func (j *join) takeLoaded(rows *batch.Batch, own, other *side) error {
	for row, at := range rows.Times {
		if at <= operator.Horizon(j.store, rows, row) {
			j.sides.Late(own.index, rows, row)
			continue
		}
		j.encoded = rows.EncodeRow(j.encoded[:0], row)
		key, arrived := own.input.Key(row), stored{at: at, arrival: j.store.Arrive(), encoded: j.encoded}
		if j.spec.Left && own == &j.left {
			e := j.store.Find(key.At(unmatchedTag, arrived.arrival))
			e.Put(arrived.encoded)
			e.SetTimer(state.EventTime, at+max(0, own.to))
		}
		if own.input.KeyHasNull(row) {
			continue
		}
		if at+own.to > j.store.Watermark {
			j.keep(key, arrived, own)
		}
		if err := j.probe(key, arrived, own, other); err != nil {
			return err
		}
	}
	return j.pairs.flush()
}

func (j *join) keep(key state.Key, row stored, own *side) {
	bucket := operator.FloorDiv(row.at, j.width)
	e := j.store.Find(key.At(own.tag, bucket))
	end := len(e.Value())
	added := e.Resize(end + rowHeaderSize + len(row.encoded))[end:]
	order.PutUint64(added, uint64(row.at))
	order.PutUint64(added[8:], uint64(row.arrival))
	order.PutUint32(added[16:], uint32(len(row.encoded)))
	copy(added[rowHeaderSize:], row.encoded)
	if clock, due := e.Timer(); clock == state.NoClock || due < row.at+own.to {
		e.SetTimer(state.EventTime, row.at+own.to)
	}
}

func (j *join) probe(key state.Key, row stored, own, other *side) error {
	from, to := row.at+own.from, row.at+own.to
	for bucket, last := operator.FloorDiv(from, j.width), operator.FloorDiv(to, j.width); bucket <= last; bucket++ {
		for rest, _ := j.store.Get(key.At(other.tag, bucket)); len(rest) > 0; {
			end := rowHeaderSize + int(order.Uint32(rest[16:]))
			left, right := row, stored{at: int64(order.Uint64(rest)), arrival: int64(order.Uint64(rest[8:])), encoded: rest[rowHeaderSize:end]}
			if rest = rest[end:]; right.at < from || right.at > to {
				continue
			}
			if own == &j.right {
				left, right = right, left
			}
			if err := j.pairs.add(key, left, right); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *join) Advance(watermark int64) error {
	if err := operator.Reach(j.store, state.EventTime, watermark, j.fire); err != nil {
		return err
	}
	return j.pairs.unmatched.Advance(watermark)
}

func (j *join) fire(e *state.Entry, due int64) error {
	tag, value := e.Key().Tag(), e.Value()
	if e.Delete(); tag != unmatchedTag {
		return nil
	}
	return j.pairs.addUnmatched(value, due)
}
