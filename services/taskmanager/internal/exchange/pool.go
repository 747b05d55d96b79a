package exchange

import (
	"sync"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
)

// batchPool recycles the batches of one edge.
type batchPool struct{ rows, partials sync.Pool }

func newBatchPool(schema batch.Schema) *batchPool {
	return &batchPool{
		rows:     sync.Pool{New: func() any { return batch.New(schema) }},
		partials: sync.Pool{New: func() any { return batch.New(plan.PartialColumns) }},
	}
}

func (p *batchPool) of(partial bool) *sync.Pool {
	if partial {
		return &p.partials
	}
	return &p.rows
}

func (p *batchPool) get(partial bool) *batch.Batch { return p.of(partial).Get().(*batch.Batch) }

// put takes back the rows of an item, if it has any.
func (p *batchPool) put(it item) {
	if it.rows != nil {
		it.rows.Reset()
		p.of(it.partial).Put(it.rows)
	}
}
