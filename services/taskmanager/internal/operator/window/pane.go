package window

import (
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// A pane is the rows of a global window that has an evictor, and part of the stored format:
//
//	newest time i64 | count u32 | size after the last eviction u32 | rows, in order of arrival
type pane []byte

// paneRows is some of a pane's rows. Each is: time i64 | length u32 | the accumulator of that row alone.
type paneRows []byte

const (
	countAt        = 8
	evictedSizeAt  = 12
	paneHeaderSize = 16
	rowHeaderSize  = 12

	// growthAllowance keeps small panes from being evicted at every record.
	growthAllowance = 512
)

func (p pane) count() int     { return int(order.Uint32(p[countAt:])) }
func (p pane) rows() paneRows { return paneRows(p[paneHeaderSize:]) }

func (r paneRows) size() int           { return rowHeaderSize + int(order.Uint32(r[8:])) }
func (r paneRows) accumulator() []byte { return r[rowHeaderSize:r.size()] }
func (r paneRows) next() paneRows      { return r[r.size():] }

func appendToPane(e *state.Entry, at int64, accumulated []byte) pane {
	end := max(len(e.Value()), paneHeaderSize)
	p := pane(e.Resize(end + rowHeaderSize + len(accumulated)))
	if p.count() == 0 || at > getInt(p) {
		putInt(p, at)
	}
	order.PutUint32(p[countAt:], uint32(p.count()+1))
	putInt(p[end:], at)
	order.PutUint32(p[end+8:], uint32(len(accumulated)))
	copy(p[end+rowHeaderSize:], accumulated)
	return p
}

// overgrown reports whether the pane has doubled since its last eviction, which makes evicting cheap per record.
func (p pane) overgrown() bool {
	return len(p) > 2*int(order.Uint32(p[evictedSizeAt:]))+growthAllowance
}

// evict moves the rows that stay to the front, and returns the pane's new size. At least one stays.
func (p pane) evict(spec *plan.GlobalWindow) int {
	newest, end, kept := getInt(p), paneHeaderSize, 0
	for rest, remaining := p.rows(), p.count(); remaining > 0; remaining-- {
		row := rest[:rest.size()]
		rest = rest.next()
		if remaining <= spec.KeepCount || uint64(newest-getInt(row)) < uint64(spec.KeepMillis) {
			end, kept = end+copy(p[end:], row), kept+1
		}
	}
	order.PutUint32(p[countAt:], uint32(kept))
	order.PutUint32(p[evictedSizeAt:], uint32(end))
	return end
}
