package expr

import (
	"fmt"

	"github.com/neap-stream/neap/internal/batch"
)

// A short row can ask for any amount of text. So an evaluation has room for only so much, and is abandoned when that runs out.
// Several rows are then tried in smaller pieces. Only a row on its own can fail for it, so no outcome depends on batching.
const (
	// pieceRoom is for several rows together. One row has batch.MaxRowSize.
	pieceRoom = 32 << 20
	// constantRoom is how much longer than its spelling a constant may be. A longer one is left to be computed with each row.
	constantRoom = 4 << 10
)

var errRowTooLarge = fmt.Errorf("the clause makes more than the limit of %d MiB for one row; shorten its texts with LEFT, or select fewer of them",
	batch.MaxRowSize>>20)

// outOfRoom is the panic that abandons an evaluation.
type outOfRoom struct{}

// require precedes the building of a text.
func (f *frame) require(bytes int) {
	if bytes > f.room {
		panic(outOfRoom{})
	}
}

// spend precedes the keeping of a text.
func (f *frame) spend(bytes int) {
	f.require(bytes)
	f.room -= bytes
}

// spendOn is spend for some copies of a value of any type.
func (f *frame) spendOn(from *batch.Column, row, copies int) {
	if kind := from.Type.Kind; kind == batch.String || kind == batch.Bytes {
		f.spend(copies * len(from.Bytes(row)))
	}
}

// fits reports whether an evaluation came to its end. If not, its nodes are of no more use.
func fits(evaluate func()) (ended bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (outOfRoom{}) {
			panic(cause)
		}
	}()
	evaluate()
	return true
}
