// Package checkpoint decides when a job's snapshot counts.
//
// A [Coordinator] takes one checkpoint at a time and collects one part per
// taskmanager. It does no I/O and belongs to one goroutine. Four rules keep
// output exact:
//
//  1. A checkpoint's row is stored before its barrier is sent, so no id is used twice.
//  2. It counts once its row is stored as completed, under the current epoch. Only then do sinks commit.
//  3. While that write is in doubt, nothing is triggered and nothing is restored.
//  4. Files are deleted only after their checkpoint's tombstone is stored.
//
// A crash between storing and committing is safe: restoring repeats the commit.
package checkpoint

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// retryPause keeps a requested checkpoint that fails at once from spinning.
const retryPause = 250 * time.Millisecond

// Coordinator checkpoints one job.
type Coordinator struct {
	config jobspec.Checkpointing

	lastID         protocol.CheckpointID
	completedSoFar int64
	// retained lists the completed checkpoints that are kept, oldest first.
	retained []store.Checkpoint
	// writes go out one at a time and in order. The first is in flight if writing is set.
	writes  []store.Checkpoint
	writing bool

	// active is nil while there are no running tasks to checkpoint.
	active  *Activate
	request *Request
	pending *attempt
	// periodicAt is when the next periodic checkpoint is due, and retryAt the earliest for a requested one.
	periodicAt, retryAt time.Time
	failuresInARow      int
	// held says that a periodic checkpoint would undo the newest: set halted sources going, or leave standbys behind.
	// After a final one it could write its files behind the job's clean-up.
	held bool

	now     time.Time
	effects []Effect
}

type attempt struct {
	record store.Checkpoint
	// answers is the request that was standing when the attempt began.
	answers *Request
	// sentAt is zero until the barrier is sent.
	sentAt time.Time
	// timedFrom is when its timeout began to run.
	timedFrom time.Time
	parts     map[protocol.TaskManagerID]protocol.Part
}

func (a *attempt) halts() bool { return a.answers != nil && a.answers.Halt }

// New returns a coordinator that carries on from a job's stored checkpoints, given newest first.
func New(config jobspec.Checkpointing, stored []store.Checkpoint, now time.Time) *Coordinator {
	c := &Coordinator{config: config}
	for _, record := range slices.Backward(stored) {
		c.lastID, c.completedSoFar = record.ID, record.CompletedSoFar
		switch {
		case record.Status == store.CheckpointCompleted && !record.Discarded:
			c.retained = append(c.retained, record)
		case record.Status == store.CheckpointInProgress:
			record.Status, record.EndedAt, record.Failure = store.CheckpointFailed, now, store.JobMasterStopped
			c.writes = append(c.writes, record)
		}
	}
	return c
}

// Latest returns the newest completed checkpoint, or nil.
func (c *Coordinator) Latest() *protocol.Manifest {
	if len(c.retained) == 0 {
		return nil
	}
	latest := c.retained[len(c.retained)-1]
	return &protocol.Manifest{Checkpoint: latest.ID, Parts: latest.Parts}
}

// LatestID returns the id of the newest completed checkpoint, or 0.
func (c *Coordinator) LatestID() protocol.CheckpointID {
	if len(c.retained) == 0 {
		return 0
	}
	return c.retained[len(c.retained)-1].ID
}

// NextID returns the id that the next checkpoint will have.
func (c *Coordinator) NextID() protocol.CheckpointID { return c.lastID + 1 }

// Busy reports whether a checkpoint is under way or has been asked for.
func (c *Coordinator) Busy() bool { return c.pending != nil || c.request != nil }

// Settled reports whether no write is in doubt, so that Latest is what any jobmaster would restore.
func (c *Coordinator) Settled() bool { return len(c.writes) == 0 }

// Step applies one event and returns what the caller must do, in order.
func (c *Coordinator) Step(now time.Time, event Event) []Effect {
	c.now, c.effects = now, nil
	switch event := event.(type) {
	case Activate:
		c.active, c.failuresInARow, c.periodicAt, c.retryAt = &event, 0, now.Add(c.config.Interval), now
		c.held = false
	case Deactivate:
		c.active, c.request = nil, nil
		if c.collecting() {
			c.abandon(store.TasksStopped)
		}
	case Request:
		c.request = &event
	case Expedite:
		// A new value, so that an attempt under way does not count as its answer.
		c.request = new(*cmp.Or(c.request, &Request{}))
		c.request.Final = c.request.Final || event.Final
	case Excuse:
		if c.collecting() {
			c.pending.timedFrom = now
		}
	case Reconfigure:
		c.config = event.Config
	case Acknowledged:
		c.acknowledge(event)
	case Written:
		c.written()
	case Tick:
		// Checkpoints begin only here, which lets the caller react to a completed one first.
		c.tick()
	}
	if !c.writing && len(c.writes) > 0 {
		c.writing = true
		c.emit(Write{Checkpoint: c.writes[0]})
	}
	if at, ok := c.deadline(); ok {
		c.emit(Wake{At: at})
	}
	return c.effects
}

func (c *Coordinator) emit(effect Effect) { c.effects = append(c.effects, effect) }

func (c *Coordinator) collecting() bool {
	return c.pending != nil && c.pending.record.Status == store.CheckpointInProgress
}

// deadline returns when the pending checkpoint times out, or else when the next begins.
func (c *Coordinator) deadline() (time.Time, bool) {
	switch {
	case c.collecting() && !c.pending.sentAt.IsZero():
		return c.pending.timedFrom.Add(c.config.Timeout), true
	case c.pending != nil || c.active == nil:
		return time.Time{}, false
	case c.request != nil:
		return c.retryAt, true
	default:
		return c.periodicAt, c.config.Interval > 0 && !c.held
	}
}

func (c *Coordinator) tick() {
	if at, ok := c.deadline(); !ok || c.now.Before(at) {
		return
	}
	if c.pending != nil {
		c.fail(fmt.Sprintf("it did not finish within %s; raise execution.checkpointing.timeout, or see what holds the job up",
			c.config.Timeout), false)
		return
	}
	c.lastID++
	c.periodicAt = c.now.Add(c.config.Interval)
	c.pending = &attempt{
		answers: c.request,
		parts:   map[protocol.TaskManagerID]protocol.Part{},
		record: store.Checkpoint{
			ID: c.lastID, Deployment: c.active.Deployment, Status: store.CheckpointInProgress,
			TriggeredAt: c.now, CompletedSoFar: c.completedSoFar,
		},
	}
	c.writes = append(c.writes, c.pending.record)
}

func (c *Coordinator) written() {
	record := c.writes[0]
	c.writes, c.writing = c.writes[1:], false
	switch record.Status {
	case store.CheckpointInProgress:
		if c.collecting() && c.pending.record.ID == record.ID {
			c.pending.sentAt, c.pending.timedFrom = c.now, c.now
			terms := cmp.Or(c.pending.answers, &Request{})
			c.emit(Trigger{Barrier: protocol.Barrier{
				Checkpoint: record.ID, Base: c.LatestID(), Halt: terms.Halt, Drain: terms.Drain, Warming: terms.Warming, Cut: terms.Cut,
			}})
		}
	case store.CheckpointCompleted:
		c.complete(record)
		c.prune(record.ID)
	case store.CheckpointFailed:
		// Its own files go too, or a run of failures would fill the disk that the next success needs.
		c.prune(max(c.LatestID(), record.ID+1))
	}
}

func (c *Coordinator) acknowledge(event Acknowledged) {
	ack := event.Ack
	if !c.collecting() || ack.Checkpoint != c.pending.record.ID {
		return
	}
	// Each is repeated until the checkpoint is over, so the search is only for one that is new.
	if _, known := c.pending.parts[event.From]; !known && !slices.Contains(c.active.TaskManagers, event.From) {
		return
	}
	if ack.Part == nil {
		c.fail(fmt.Sprintf("taskmanager %s declined it: %s", event.From, ack.Declined), ack.Blameless)
		return
	}
	c.pending.parts[event.From] = *ack.Part
	if len(c.pending.parts) < len(c.active.TaskManagers) {
		return
	}
	record := &c.pending.record
	record.Status, record.EndedAt, record.CompletedSoFar = store.CheckpointCompleted, c.now, c.completedSoFar+1
	for _, id := range c.active.TaskManagers {
		record.Parts = append(record.Parts, c.pending.parts[id])
	}
	c.writes = append(c.writes, *record)
}

func (c *Coordinator) complete(record store.Checkpoint) {
	completed := Completed{ID: record.ID}
	c.held = c.pending.answers != nil && *c.pending.answers != Request{}
	if c.pending.halts() {
		completed.HaltedAt = c.pending.sentAt
	}
	if c.request == c.pending.answers {
		c.request = nil
	}
	c.completedSoFar, c.failuresInARow = record.CompletedSoFar, 0
	c.retained = append(c.retained, record)
	c.retained = c.retained[max(0, len(c.retained)-c.config.Retained):]
	c.endAttempt()
	c.emit(completed)
}

func (c *Coordinator) fail(reason string, blameless bool) {
	if !blameless {
		c.failuresInARow++
	}
	c.emit(Failed{ID: c.pending.record.ID, Reason: reason, TooMany: c.failuresInARow > c.config.TolerableFailures})
	c.retryAt = c.now.Add(retryPause)
	c.abandon(reason)
}

func (c *Coordinator) abandon(reason string) {
	record := c.pending.record
	record.Status, record.EndedAt, record.Failure = store.CheckpointFailed, c.now, reason
	c.writes = append(c.writes, record)
	c.endAttempt()
}

func (c *Coordinator) endAttempt() {
	c.pending = nil
	if rested := c.now.Add(c.config.MinPause); c.periodicAt.Before(rested) {
		c.periodicAt = rested
	}
}

func (c *Coordinator) prune(sweepBelow protocol.CheckpointID) {
	// The newest row always stays, since the next id is taken from it.
	prune := Prune{SweepBelow: sweepBelow, ForgetBelow: c.lastID + 1 - protocol.CheckpointID(max(2, c.config.History))}
	if len(c.retained) > 0 {
		prune.RetainFrom = c.retained[0].ID
	}
	for _, record := range c.retained {
		prune.Retained = append(prune.Retained, record.Parts...)
	}
	c.emit(prune)
}
