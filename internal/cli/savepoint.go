package cli

import (
	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const savepointDirHelp = "DIR is the cluster's folder, or s3://BUCKET/PREFIX, in which the savepoint's own is made.\nIt defaults to the dispatcher's --savepoint-dir.\n"

func newSavepointCommand() *cobra.Command {
	var flags waitFlags
	cmd := &cobra.Command{
		Use:     "savepoint ID [DIR]",
		GroupID: jobGroup,
		Short:   "Save a job's state, and print the savepoint's path",
		Long: "Save a job's state in a folder that can be moved, and print its path. The job runs on.\n" +
			savepointDirHelp + jobIDHelp,
		Example: `  neap savepoint 3f2a
  neap savepoint 3f2a /backups`,
		Args:              takes("ID", "[DIR]"),
		ValidArgsFunction: byPosition(flags.completeOpenJob, completeFolder),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			triggered, err := accepted(client.TriggerSavepointWithResponse(cmd.Context(), id, api.SavepointRequest{TargetDirectory: directoryIn(args)}))
			if err != nil {
				return err
			}
			return followOperation(cmd, &flags, client, "save", id, triggered, client.GetSavepointOperationWithResponse)
		},
	}
	flags.register(cmd, operationTimeout)
	return cmd
}

func newStopCommand() *cobra.Command {
	var flags waitFlags
	var drain bool
	cmd := &cobra.Command{
		Use:     "stop ID [DIR]",
		GroupID: jobGroup,
		Short:   "Stop a job with a savepoint, and print its path",
		Long: "Stop a job with a savepoint, and print its path. 'neap submit --from' carries on from there, with no row lost or repeated.\n" +
			savepointDirHelp + jobIDHelp,
		Example: `  savepoint=$(neap stop 3f2a)
  neap submit job.yaml --from "$savepoint"`,
		Args:              takes("ID", "[DIR]"),
		ValidArgsFunction: byPosition(flags.completeOpenJob, completeFolder),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			triggered, err := accepted(client.StopJobWithResponse(cmd.Context(), id, api.StopRequest{TargetDirectory: directoryIn(args), Drain: &drain}))
			if err != nil {
				return err
			}
			return followOperation(cmd, &flags, client, "stop", id, triggered, client.GetSavepointOperationWithResponse)
		},
	}
	flags.register(cmd, operationTimeout)
	cmd.Flags().BoolVar(&drain, "drain", false, "end the input first, for a job that will not be resumed")
	return cmd
}

func directoryIn(args []string) *string {
	if len(args) < 2 {
		return nil
	}
	return &args[1]
}

func newCheckpointCommand() *cobra.Command {
	var flags waitFlags
	cmd := &cobra.Command{
		Use:               "checkpoint ID",
		GroupID:           jobGroup,
		Short:             "Take a checkpoint now, and print its number",
		Long:              "Take a checkpoint now, which commits the job's output so far, and print its number.\n" + jobIDHelp,
		Example:           `  neap checkpoint 3f2a`,
		Args:              takes("ID"),
		ValidArgsFunction: byPosition(flags.completeOpenJob),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			triggered, err := accepted(client.TriggerCheckpointWithResponse(cmd.Context(), id, api.CheckpointRequest{}))
			if err != nil {
				return err
			}
			return followOperation(cmd, &flags, client, "checkpoint", id, triggered, client.GetCheckpointOperationWithResponse)
		},
	}
	flags.register(cmd, operationTimeout)
	return cmd
}
