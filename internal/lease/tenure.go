package lease

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/store"
)

const (
	firstRetry = 100 * time.Millisecond
	lastRetry  = 10 * time.Second
)

// Tenure makes the store calls of one holding of a lease.
//
// A call whose outcome is unknown may still land, so its caller must not go on
// as if it had failed. A Tenure repeats it until the outcome is certain. If the
// lease is lost first, the Tenure is dropped, and the next holder reads what landed.
type Tenure[Env any] struct {
	Fence store.Fence
	turn  *machine.Turn
	// resting holds the calls that wait for their next try.
	resting []*call[Env]
}

type call[Env any] struct {
	what    string
	work    func(context.Context, Env) error
	then    func(error)
	backoff time.Duration
	retryAt time.Time
}

// Outcome is the event that a Tenure's call returns. The machine hands it to the Tenure with that Fence, if any.
type Outcome[Env any] struct {
	Fence store.Fence
	call  *call[Env]
	err   error
}

// IsEvent implements machine.Event.
func (Outcome[Env]) IsEvent() {}

// Fenced reports whether the store refused the call because the lease has a newer holder.
func (o Outcome[Env]) Fenced() bool { return errors.Is(o.err, store.ErrFenced) }

// NewTenure begins a holding.
func NewTenure[Env any](fence store.Fence, turn *machine.Turn) *Tenure[Env] {
	return &Tenure[Env]{Fence: fence, turn: turn}
}

// Do runs work off the machine's goroutine, so work must share nothing that the machine changes.
// then runs in a later step, with nil, store.ErrNotFound or store.ErrUnreadable.
func (t *Tenure[Env]) Do(what string, work func(context.Context, Env) error, then func(error)) {
	t.start(&call[Env]{what: what, work: work, then: then})
}

func (t *Tenure[Env]) start(c *call[Env]) {
	fence := t.Fence
	t.turn.Do(machine.Call[Env](func(ctx context.Context, env Env) machine.Event {
		return Outcome[Env]{Fence: fence, call: c, err: c.work(ctx, env)}
	}))
}

// Settle takes an outcome that is not Fenced.
func (t *Tenure[Env]) Settle(outcome Outcome[Env]) {
	c, err := outcome.call, outcome.err
	if err == nil || errors.Is(err, store.ErrNotFound) || errors.Is(err, store.ErrUnreadable) {
		c.then(err)
		return
	}
	c.backoff = min(max(2*c.backoff, firstRetry), lastRetry)
	c.retryAt = t.turn.Now.Add(c.backoff)
	t.resting = append(t.resting, c)
	t.turn.Warn("cannot "+c.what+"; retrying", machine.Attr("lease", t.Fence.Lease), slog.String("error", err.Error()))
}

// Retry repeats the calls that have rested. It is called at every step.
func (t *Tenure[Env]) Retry() {
	t.resting = slices.DeleteFunc(t.resting, func(c *call[Env]) bool {
		if !t.turn.Due(c.retryAt) {
			return false
		}
		t.start(c)
		return true
	})
}
