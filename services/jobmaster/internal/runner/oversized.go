package runner

import (
	"fmt"
	"log/slog"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/jobmaster/internal/scheduler"
)

// heedOversized acts on a directive that would be repeated for ever, and never arrive.
// A move carries two layouts, so a job whose move is too large may yet fit if it restarts.
func (r *Runner) heedOversized(refused machine.Oversized) {
	directive, ok := refused.Message.(protocol.Directive)
	if !ok || r.scheduler == nil || directive.Stamp.Epoch != r.Fence().Epoch {
		return
	}
	switch {
	case directive.Move != nil:
		if r.move != nil && directive.Move.Number == r.move.layout.Number {
			r.turn.Warn("a live rescale does not fit in a NATS message, so the job rescales by restarting; raise the NATS server's max_payload",
				r.jobAttr(), slog.Int("bytes", refused.Size), slog.Int("max_payload", refused.Limit))
			r.schedule(scheduler.MoveFailed{TooLarge: true})
		}
	case r.tasks.goal == execute && directive.Number == r.tasks.layout.Number:
		subtasks, splits := 0, 0
		for _, chain := range r.tasks.layout.Chains {
			subtasks += len(chain.Slots)
		}
		for _, owners := range directive.Splits {
			splits += len(owners)
		}
		r.schedule(scheduler.GlobalFailure{Failure: protocol.Failure{Kind: protocol.PermanentFailure, Message: fmt.Sprintf(
			"the job's deployment, with %d subtasks and %d splits, takes %d bytes, and a NATS message holds %d; "+
				"raise the NATS server's max_payload, or give the job a lower parallelism or fewer input files",
			subtasks, splits, refused.Size, refused.Limit)}})
	}
}
