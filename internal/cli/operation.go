package cli

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/blobpath"
)

// operationTimeout allows for a savepoint of large state.
const operationTimeout = 10 * time.Minute

// operationOutput is what a successful operation made. Exactly one of Savepoint and Checkpoint is set.
type operationOutput struct {
	JobID      api.JobId `json:"jobid"`
	Savepoint  string    `json:"savepoint,omitempty"`
	Checkpoint int64     `json:"checkpointId,omitempty"`
}

// operationRoute is the client's method that polls one kind of operation.
type operationRoute[Response any] func(context.Context, api.JobId, api.TriggerId, ...api.RequestEditorFn) (Response, error)

// followOperation waits for a triggered operation, and prints the savepoint's path or the checkpoint's id.
func followOperation[Response interface{ GetJSON200() *api.OperationInfo }](
	cmd *cobra.Command, flags *waitFlags, client *api.ClientWithResponses,
	action string, id api.JobId, triggered *api.Triggered, route operationRoute[Response],
) error {
	info, err := awaited[api.OperationInfo]{
		job: id, action: action,
		read: func(ctx context.Context) (*api.OperationInfo, error) {
			return fetched(route(ctx, id, triggered.RequestId))
		},
		pending: func(info *api.OperationInfo) string {
			if info.Status.Id == api.QueueStatusIdCOMPLETED {
				return ""
			}
			return "it is still in progress, under the trigger id " + triggered.RequestId
		},
	}.await(cmd, client, flags.timeout)
	if err != nil {
		return err
	}
	output, err := outputOf(id, action, info.Operation)
	switch {
	case err != nil:
	case flags.json:
		err = printJSON(cmd.OutOrStdout(), output)
	case output.Savepoint != "": // A script gets the exact path, and a terminal an escaped one.
		_, err = fmt.Fprintln(cmd.OutOrStdout(), output.Savepoint)
	default:
		_, err = fmt.Fprintln(cmd.OutOrStdout(), output.Checkpoint)
	}
	return err
}

func outputOf(id api.JobId, action string, result *api.OperationResult) (operationOutput, error) {
	switch {
	case result == nil:
	case result.FailureCause != nil:
		return operationOutput{}, fmt.Errorf("could not %s job %s: %s", action, id, result.FailureCause.StackTrace)
	case result.CheckpointId != nil:
		return operationOutput{JobID: id, Checkpoint: *result.CheckpointId}, nil
	case result.Location != nil && blobpath.IsS3(*result.Location):
		return operationOutput{JobID: id, Savepoint: *result.Location}, nil
	case result.Location != nil:
		if location, err := url.Parse(*result.Location); err == nil && location.Path != "" {
			return operationOutput{JobID: id, Savepoint: location.Path}, nil
		}
	}
	return operationOutput{}, errUnexpectedAnswer
}
