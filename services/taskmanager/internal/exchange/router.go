package exchange

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
)

// router picks the consumer of each of an output's rows.
type router struct {
	// key is nil if all of a batch goes to one consumer.
	key *expr.Program
	// owners maps key groups to consumers, if they are keyed. Otherwise stream picks one.
	owners []int32
	stream int

	selected [][]int32
	encoded  batch.Column
}

func newRouter(edge *plan.Edge, owners []int32, consumers, producer int) *router {
	r := &router{owners: owners, stream: producer, selected: make([][]int32, consumers)}
	if owners != nil && consumers > 1 && len(edge.Key) > 0 {
		r.key = expr.Compile(edge.Key...)
	}
	return r
}

// route lists the rows of each consumer. The lists are good until the next call.
func (r *router) route(rows *batch.Batch) [][]int32 {
	if r.key == nil {
		return r.routeWhole(rows.Len())
	}
	selected := r.emptied()
	for from := 0; from < rows.Len(); from += r.encoded.Len() {
		// A row whose key fails may go anywhere: its consumer computes the key again, and applies its own on-error.
		piece, keys, _ := r.key.Eval(rows, from)
		r.encoded.SetKeys(keys, 0, piece.Len())
		r.selectByKey(&r.encoded, from)
	}
	return selected
}

func (r *router) routeEncoded(keys *batch.Column) [][]int32 {
	if r.key == nil {
		return r.routeWhole(keys.Len())
	}
	selected := r.emptied()
	r.selectByKey(keys, 0)
	return selected
}

// selectByKey takes the keys of the rows from one on.
func (r *router) selectByKey(keys *batch.Column, from int) {
	selected := r.selected
	for row := range keys.Len() {
		target := r.ownerOf(keys.Bytes(row))
		selected[target] = append(selected[target], int32(from+row))
	}
}

func (r *router) routeWhole(rows int) [][]int32 {
	selected := r.emptied()
	target := r.stream % len(selected)
	if r.owners != nil {
		target = int(r.ownerOf(nil))
	}
	all := selected[target]
	for row := range int32(rows) {
		all = append(all, row)
	}
	selected[target] = all
	return selected
}

func (r *router) emptied() [][]int32 {
	for i := range r.selected {
		r.selected[i] = r.selected[i][:0]
	}
	return r.selected
}

func (r *router) ownerOf(key []byte) int32 {
	return r.owners[keygroup.Of(keygroup.Hash(key), len(r.owners))]
}
