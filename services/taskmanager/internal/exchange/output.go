package exchange

import (
	"context"
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Output is one subtask's sending end of an edge, and an operator. It belongs to that task's goroutine.
type Output struct {
	// OnStall, if set, is told when a wait for credit begins and when it ends.
	OnStall func(begins bool)

	// ctx ends a wait for credit.
	ctx    context.Context
	pool   *batchPool
	lanes  []*lane
	router *router

	granted  chan struct{}
	progress Progress
	// unsent says that some lane may hold rows or progress.
	unsent bool
}

// lane is the sending end of a channel.
type lane struct {
	credit credit
	// deliver takes over the item's rows and never blocks.
	deliver func(item)

	pending   *batch.Batch
	partial   bool
	batchRows int
	progress  Progress
}

func (o *Output) addLane() *lane {
	l := &lane{credit: credit{granted: o.granted, window: firstWindow}, batchRows: firstWindow / 2, progress: beginning}
	o.lanes = append(o.lanes, l)
	return l
}

// SetStream names the ordered stream, such as a split, that the next rows belong to.
func (o *Output) SetStream(stream int) { o.router.stream = stream }

// Process routes rows to their lanes. It blocks while a full batch has no credit: that is the backpressure.
func (o *Output) Process(rows *batch.Batch) error { return o.deal(rows, o.router.route(rows), false) }

// ProcessPartials is Process for rows with the [plan.PartialColumns].
func (o *Output) ProcessPartials(partials *batch.Batch) error {
	return o.deal(partials, o.router.routeEncoded(&partials.Columns[plan.PartialKey]), true)
}

func (o *Output) deal(rows *batch.Batch, selected [][]int32, partial bool) error {
	step := rows.Len()
	if rows.Size() > maxStepBytes {
		if err := checkRowSizes(rows); err != nil {
			return err
		}
		step = 1
	}
	for target, rest := range selected {
		for l := o.lanes[target]; len(rest) > 0; {
			if l.pending == nil {
				l.pending, l.partial = o.pool.get(partial), partial
			}
			if l.partial == partial {
				taken := min(len(rest), step, max(1, l.batchRows-l.pending.Len()))
				l.pending.AppendRows(rows, rest[:taken])
				rest = rest[taken:]
				if l.pending.Len() < l.batchRows && l.pending.Size() < maxBatchBytes {
					continue
				}
			}
			if err := o.awaitCredit(l); err != nil {
				return err
			}
			o.send(l)
		}
	}
	o.unsent = true
	return nil
}

// checkRowSizes holds for a local consumer too, so that a job does not begin to fail when it is spread out.
func checkRowSizes(rows *batch.Batch) error {
	for row := range rows.Len() {
		if size := rows.RowSize(row); size > batch.MaxRowSize {
			return connector.Permanent(fmt.Errorf("a row has %d bytes, and the limit for one that goes to another subtask is %d MiB; select fewer or shorter columns",
				size, batch.MaxRowSize>>20))
		}
	}
	return nil
}

func (l *lane) hasCredit() (available bool) {
	available, l.batchRows = l.credit.allowance()
	return available
}

func (o *Output) awaitCredit(l *lane) error {
	if l.hasCredit() {
		return nil
	}
	if o.OnStall != nil {
		o.OnStall(true)
		defer o.OnStall(false)
	}
	for !l.hasCredit() {
		select {
		case <-o.granted:
		case <-o.ctx.Done():
			return o.ctx.Err()
		}
	}
	return nil
}

// send delivers what a lane holds, whatever its credit.
func (o *Output) send(l *lane) {
	if l.pending == nil && l.progress == o.progress {
		return
	}
	if l.pending != nil {
		l.credit.spend(l.pending.Len(), l.pending.Size(), time.Now())
	}
	l.deliver(item{rows: l.pending, partial: l.partial, progress: o.progress})
	l.pending, l.partial, l.progress = nil, false, o.progress
}

// Advance raises the watermark. It leaves with the next batch or flush.
func (o *Output) Advance(watermark int64) error {
	if watermark == batch.EndOfTime {
		o.progress.Flow = Ended
		o.sendAll()
	} else {
		o.progress.Watermark, o.unsent = watermark, true
	}
	return nil
}

// SetIdle says whether the stream has stopped holding time back. That leaves as a watermark does.
func (o *Output) SetIdle(idle bool) {
	flow := Active
	if idle {
		flow = Idle
	}
	if o.progress.Flow != flow && o.progress.Flow != Ended {
		o.progress.Flow, o.unsent = flow, true
	}
}

// Unsent reports whether a Flush may have something to do.
func (o *Output) Unsent() bool { return o.unsent }

// Flush sends the progress and the part-filled batches, where there is credit. It never blocks.
func (o *Output) Flush() {
	for _, l := range o.lanes {
		if l.pending == nil || l.hasCredit() {
			o.send(l)
		}
	}
	o.unsent = false
	for _, l := range o.lanes {
		o.unsent = o.unsent || l.pending != nil
	}
}

func (o *Output) sendAll() {
	for _, l := range o.lanes {
		o.send(l)
	}
	o.unsent = false
}

// Barrier sends all that is pending, and then the barrier, on every channel. It never blocks.
func (o *Output) Barrier(barrier protocol.Barrier) {
	o.sendAll()
	for _, l := range o.lanes {
		l.deliver(item{barrier: barrier})
	}
}
