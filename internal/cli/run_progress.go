package cli

import (
	"context"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/local"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// showOwnProgress is showProgress for the job of neap run. It asks the dispatcher and not the gateway, whose
// certificate this process may have no reason to trust.
func showOwnProgress(cmd *cobra.Command, config local.Config, job *plan.Plan) (stop func()) {
	prints := slices.ContainsFunc(job.Vertices, func(vertex *plan.Vertex) bool { return vertex.Sink != nil && vertex.Sink.Print != nil })
	if screenOf(cmd.ErrOrStderr()) == nil || (prints && isPipe(cmd.OutOrStdout())) {
		return func() {}
	}
	conn, err := bus.Connect(config.NATS.Endpoint(), "progress", slog.New(slog.DiscardHandler))
	if err != nil { // The services fail in the same way, and say so.
		return func() {}
	}
	erase := showProgress(cmd, func(ctx context.Context) progressLine {
		if input := ownProgress(ctx, config, conn); input != nil {
			return progressLine{label: job.Name, input: input}
		}
		return progressLine{}
	})
	return func() {
		erase()
		conn.Close()
	}
}

func ownProgress(ctx context.Context, config local.Config, conn *bus.Conn) *api.InputProgress {
	// With a database, the run may be one that an earlier process submitted.
	job, err := config.Store.Job(ctx, config.Dispatcher.OwnJob.Submit.Job)
	if err != nil {
		return nil
	}
	answer, _ := conn.Request(ctx, protocol.ToDispatchers, protocol.Inspect{Run: job.Run}) // It is asked again.
	activity, _ := answer.(protocol.Activity)
	if activity.Progress == nil {
		return nil
	}
	return &api.InputProgress{Done: activity.Progress.Done, Remaining: new(activity.Progress.Remaining.Milliseconds())}
}
