package execution

import (
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Budget bounds the state of all a taskmanager's tasks. When they outgrow it, the job that
// holds most fails, so that the process and its other jobs live on. A nil Budget has no limit.
type Budget struct {
	limit int64

	mu    sync.Mutex
	held  map[*Execution]int64
	total int64
}

// NewBudget takes a limit in bytes. Zero is none.
func NewBudget(limit int64) *Budget {
	if limit == 0 {
		return nil
	}
	return &Budget{limit: limit, held: map[*Execution]int64{}}
}

// meter returns a function that one task tells the size of its state, and 0 when it ends.
// The budget is tight once half is used, since a log may double between two barriers.
func (b *Budget) meter(e *Execution) func(bytes int64) (tight bool) {
	var last int64
	return func(bytes int64) bool {
		if b == nil {
			return false
		}
		if largest, err := b.add(e, bytes-last); err != nil {
			largest.fail(err)
		}
		last = bytes
		return b.used() > b.limit/2
	}
}

func (b *Budget) used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total
}

func (b *Budget) add(e *Execution, change int64) (largest *Execution, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.total += change
	if b.held[e] += change; b.held[e] == 0 {
		delete(b.held, e)
	}
	if change <= 0 || b.total <= b.limit {
		return nil, nil
	}
	var lasting int64
	for other, bytes := range b.held {
		if other.tasksCtx.Err() != nil { // Its state is on the way out.
			continue
		}
		if lasting += bytes; bytes > b.held[largest] {
			largest = other
		}
	}
	if lasting <= b.limit {
		return nil, nil
	}
	return largest, connector.Permanent(fmt.Errorf("the job's state has outgrown the budget of taskmanager %s: it holds %s there, and all jobs together may hold %s; "+
		"add taskmanagers, raise --state-budget or keep less state, and resume from the job's checkpoint folder with --from",
		e.host.ID, humanize.IBytes(uint64(b.held[largest])), humanize.IBytes(uint64(b.limit))))
}
