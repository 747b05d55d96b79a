package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func newCancelCommand() *cobra.Command {
	var flags waitFlags
	cmd := &cobra.Command{
		Use:     "cancel ID",
		GroupID: jobGroup,
		Short:   "Cancel a job",
		Long:    "Cancel a job, and wait until it is CANCELED. Output that no checkpoint covers is not committed.\n" + jobIDHelp,
		Example: `  neap cancel 3f2a
  neap cancel 3f2a --no-wait`,
		Args:              takes("ID"),
		ValidArgsFunction: byPosition(flags.completeOpenJob),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			if _, err := accepted(client.CancelJobWithResponse(cmd.Context(), id, nil)); err != nil {
				return err
			}
			status := api.JobStatusCANCELLING
			if !flags.noWait {
				if err := awaitCancellation(cmd, client, id, flags.timeout); err != nil {
					return err
				}
				status = api.JobStatusCANCELED
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), api.JobIdWithStatus{Id: id, Status: status})
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), oneLine(id), status)
			return err
		},
	}
	flags.register(cmd, time.Minute)
	flags.registerNoWait(cmd)
	return cmd
}

func awaitCancellation(cmd *cobra.Command, client *api.ClientWithResponses, id api.JobId, timeout time.Duration) error {
	info, err := awaited[api.JobStatusInfo]{
		job: id, action: "cancel",
		read: func(ctx context.Context) (*api.JobStatusInfo, error) {
			return fetched(client.GetJobStatusWithResponse(ctx, id))
		},
		pending: func(info *api.JobStatusInfo) string {
			if protocol.JobStatus(info.Status).Ended() {
				return ""
			}
			return "it is still " + string(info.Status)
		},
	}.await(cmd, client, timeout)
	if err == nil && info.Status != api.JobStatusCANCELED {
		return fmt.Errorf("job %s ended as %s before it could be cancelled", id, info.Status)
	}
	return err
}
