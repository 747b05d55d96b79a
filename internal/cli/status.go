package cli

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func newStatusCommand() *cobra.Command {
	var flags clientFlags
	var watch bool
	var interval time.Duration
	var outages outageLimit
	cmd := &cobra.Command{
		Use:     "status ID",
		GroupID: jobGroup,
		Short:   "Show what a job is doing, and why it has no output",
		Long: "Say in a sentence whether a job's output flows, and if not why. Then show its state, slots and latest checkpoint,\n" +
			"each vertex's rates, busy time, backpressure, watermark and backlog, and its rescales and latest failure.\n\n" +
			"--watch follows the job until it ends, and exits with 1 if it failed. It redraws a terminal, and elsewhere prints\n" +
			"each change: with --json, as one line. It waits for a gateway that is away.\n\n" + jobIDHelp,
		Example: `  neap status 3f2a
  neap status 3f2a --watch
  neap status 3f2a --json | jq -r .diagnosis.message`,
		Args:              takes("ID"),
		ValidArgsFunction: byPosition(flags.completeJob),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := flags.client()
			if err != nil {
				return err
			}
			reader := statusReader{client: client, given: args[0], history: !flags.json}
			if watch {
				if interval < pollInterval {
					return badUsage(fmt.Errorf("--interval is %s, and must be at least %s", interval, pollInterval))
				}
				if err := outages.check(); err != nil {
					return err
				}
				return watchJob(cmd.Context(), &reader, interval, outages, newStatusView(cmd, flags.json))
			}
			status, err := reader.read(cmd.Context())
			switch {
			case status == nil:
				return err
			case flags.json:
				return printJSON(cmd.OutOrStdout(), status)
			}
			// What could be read is printed even if the rest could not.
			return errors.Join(status.page(cmd, withAges).print(), err)
		},
	}
	flags.register(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the job until it ends")
	cmd.Flags().DurationVar(&interval, "interval", time.Second, "how often --watch asks")
	outages.register(cmd, "--watch")
	return cmd
}

// jobStatus is as much as is known of a job. Its JSON is the output of status --json.
type jobStatus struct {
	*api.JobDetail
	Diagnosis *api.Diagnosis `json:"diagnosis,omitempty"`
	Activity  *api.Activity  `json:"activity,omitempty"`
	// Unavailable says why either of those is missing. Only a dispatcher knows them, and the rest is in the store.
	Unavailable struct {
		Diagnosis string `json:"diagnosis,omitempty"`
		Activity  string `json:"activity,omitempty"`
	} `json:"unavailable,omitzero"`

	checkpoints *api.Checkpoints
	rescales    *api.Rescales
	exceptions  *api.Exceptions
}

func hasEnded(state api.JobStatus) bool { return protocol.JobStatus(state).Ended() }

// statusReader reads one job's status, as often as it is asked.
type statusReader struct {
	client *api.ClientWithResponses
	// given becomes the full id at the first read, so that a new job cannot make it ambiguous.
	given string
	// history has it read the checkpoints, rescales and exceptions too.
	history bool
}

// read returns both a status and an error if only the job's history could not be read.
func (r *statusReader) read(ctx context.Context) (*jobStatus, error) {
	id, err := resolveJobID(ctx, r.client, r.given)
	if err != nil {
		return nil, err
	}
	r.given = id
	status := &jobStatus{}
	if status.JobDetail, err = fetched(r.client.GetJobWithResponse(ctx, id)); err != nil {
		return nil, err
	}
	// Together, they wait for an absent dispatcher only once.
	var live sync.WaitGroup
	live.Go(func() {
		diagnosis, err := fetched(r.client.GetDiagnosisWithResponse(ctx, id))
		status.Diagnosis, status.Unavailable.Diagnosis = diagnosis, reasonOf(err)
	})
	live.Go(func() {
		activity, err := readActivity(ctx, r.client, id)
		status.Activity, status.Unavailable.Activity = activity, reasonOf(err)
	})
	if r.history {
		err = status.readHistory(ctx, r.client)
	}
	live.Wait()
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return status, err
}

// readActivity leaves out the timeline.
func readActivity(ctx context.Context, client *api.ClientWithResponses, id api.JobId) (*api.Activity, error) {
	return fetched(client.GetActivityWithResponse(ctx, id, &api.GetActivityParams{Span: new(0)}))
}

func (s *jobStatus) readHistory(ctx context.Context, client *api.ClientWithResponses) (err error) {
	if s.checkpoints, err = fetched(client.GetCheckpointsWithResponse(ctx, s.Jid)); err != nil {
		return err
	}
	if s.rescales, err = fetched(client.GetRescalesWithResponse(ctx, s.Jid)); err != nil {
		return err
	}
	s.exceptions, err = fetched(client.GetExceptionsWithResponse(ctx, s.Jid))
	return err
}
