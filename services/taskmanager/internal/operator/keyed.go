package operator

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// KeyedInput computes, for one input of a keyed operator, the rows' keys and whatever else it needs of them.
// A row for which that fails never reaches the state.
type KeyedInput struct {
	evaluator *Evaluator
	keyCount  int
	keys      []batch.Column
	encoded   batch.Column
	hashed    []state.Key
}

// NewKeyedInput compiles a key and some other expressions over rows of a schema.
func NewKeyedInput(schema batch.Schema, key, others []*expr.Expr, sides *Sides) *KeyedInput {
	return &KeyedInput{evaluator: NewEvaluator(schema, slices.Concat(key, others), sides), keyCount: len(key)}
}

// Load passes on the good rows, as [Evaluator.Eval] does, with a column for each of the other expressions.
func (in *KeyedInput) Load(rows *batch.Batch, take Computed) error {
	return in.evaluator.Eval(rows, func(rows *batch.Batch, columns []batch.Column) error {
		in.keys = columns[:in.keyCount]
		in.encoded.SetKeys(in.keys, 0, rows.Len())
		in.LoadEncoded(&in.encoded)
		return take(rows, columns[in.keyCount:])
	})
}

// LoadEncoded takes keys that are encoded already, for Key and Keys to return.
func (in *KeyedInput) LoadEncoded(keys *batch.Column) {
	in.hashed = slices.Grow(in.hashed[:0], keys.Len())[:keys.Len()]
	for row := range in.hashed {
		in.hashed[row].Set(slices.Clip(keys.Bytes(row)))
	}
}

// Key returns the key of a row that Load is passing on. It is good until the next rows are.
func (in *KeyedInput) Key(row int) state.Key { return in.hashed[row] }

// Keys returns those of all the rows. The caller may aim them at other records.
func (in *KeyedInput) Keys() []state.Key { return in.hashed }

// KeyHasNull reports whether some part of a row's key is NULL.
func (in *KeyedInput) KeyHasNull(row int) bool {
	for i := range in.keys {
		if in.keys[i].IsNull(row) {
			return true
		}
	}
	return false
}
