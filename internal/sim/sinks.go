package sim

import (
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	// longestOutage outlasts the timeout of a checkpoint.
	longestOutage = 14 * time.Second
	// sinkFillsIn is how long a sink can hold rows before it asks for a checkpoint.
	sinkFillsIn = 1500 * time.Millisecond
)

// blockSink takes a sink's system away. Until it is back, the sink neither answers a barrier nor commits.
func (p *process) blockSink() {
	if p.runtime == nil || len(p.runtime.executions) == 0 {
		return
	}
	w, e := p.w, pick(p.w, p.runtime.executions...)
	if !e.running() || e.writer == nil || e.blocked {
		return
	}
	p.suffer("sink blocked")
	if e.blocked = true; w.options.Flaw != HiddenOutages {
		e.status.Blocked = map[string]string{sinkVertex: "its system is away"}
		e.publish()
	}
	e.after(w.between(time.Second, longestOutage), func() {
		if e.stopping {
			return
		}
		e.blocked, e.status.Blocked = false, nil
		e.publish()
		if e.heldUp != nil {
			e.align(e.heldUp)
		}
		e.proceed()
	})
}

// askForCheckpoint is all that makes a job with no periodic checkpoints commit.
func (e *execution) askForCheckpoint() {
	full := e.w.now >= e.emptiedAt+sinkFillsIn
	if e.job.design.unhurried && full && e.writer != nil && e.status.Needed <= e.aligned && e.w.options.Flaw != MuteSinks {
		e.w.reach("sink asks for a checkpoint")
		e.status.Needed = e.aligned + 1
		e.publish()
	}
}

// checkPatience demands that a checkpoint waits for a blocked sink, where nothing else could hold it up.
func (l *ledger) checkPatience(id protocol.JobID, checkpoint store.Checkpoint) {
	switch {
	case !l.w.onlyOutages:
	case strings.Contains(checkpoint.Failure, "did not finish within"):
		l.w.violate(PatientWithSinks, "checkpoint %d of job %s has timed out", checkpoint.ID, id)
	case checkpoint.Status == store.CheckpointCompleted && checkpoint.EndedAt.Sub(checkpoint.TriggeredAt) > checkpointTimeout:
		l.w.reach("checkpoint waits out an outage")
	}
}
