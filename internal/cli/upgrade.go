package cli

import (
	"bytes"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway"
)

func newUpgradeCommand() *cobra.Command {
	var job jobFlags
	var flags waitFlags
	var dropState []string
	var savepointDir string
	cmd := &cobra.Command{
		Use:     "upgrade ID JOB",
		GroupID: jobGroup,
		Short:   "Change a running job, and keep its id and state",
		Long: "Switch a running job to a new job file, and print the path of the savepoint taken just before.\n" +
			"State that does not fit is refused while the old job still runs. If the new one cannot start, the old one carries on.\n" +
			"Parameters and config keys are not remembered: give them again.\n" + jobIDHelp + "\n" + jobFileHelp,
		Example: `  neap upgrade 3f2a job.yaml -p input=cars.csv
  neap upgrade 3f2a rekeyed.yaml --drop-state top-speed`,
		Args:              takes("ID", "JOB"),
		ValidArgsFunction: byPosition(flags.completeOpenJob, completeJobFile),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := job.load(cmd, args[1])
			if err != nil {
				return err
			}
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			if err := flags.upload(cmd.Context(), loaded.job); err != nil {
				return err
			}
			query := api.UpgradeJobParams{Settings: settingsOf(job, loaded.job, dropState, restgateway.TargetDirectoryKey, savepointDir)}
			triggered, err := accepted(client.UpgradeJobWithBodyWithResponse(cmd.Context(), id,
				&query, mediaTypeOf(loaded.source), bytes.NewReader(loaded.source)))
			if err != nil {
				return err
			}
			return followOperation(cmd, &flags, client, "upgrade", id, triggered, client.GetUpgradeOperationWithResponse)
		},
	}
	job.register(cmd)
	flags.register(cmd, operationTimeout)
	registerDropState(cmd, &dropState)
	completeFlag(cmd, "drop-state", flags.completeVertex)
	cmd.Flags().StringVar(&savepointDir, "savepoint-dir", "", "the dispatcher's `FOLDER` for the savepoint, if not its default")
	return cmd
}
