package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/local"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager"
)

func newRunCommand(functions []sdk.Registration) *cobra.Command {
	flags := localFlags{functions: functions}
	var job jobFlags
	cmd := &cobra.Command{
		Use:   "run JOB",
		Short: "Run one job in this process, with nothing installed",
		Long: "Run one job on a whole cluster in this process, and exit when it ends: 0 if it finished or was\n" +
			"stopped or cancelled, 1 if it failed. More taskmanagers may join. Ctrl-C stops the job with a savepoint,\n" +
			"and prints the command that resumes it. On a terminal, a bar shows how much of a bounded input has been read.\n\n" + jobFileHelp,
		Example: "  neap run examples/top-speed-windowing.yaml\n" +
			"  neap run examples/top-speed-from-file.yaml -p input=cars.csv -p output=results --slots 4",
		GroupID:           clusterGroup,
		Args:              takes("JOB"),
		ValidArgsFunction: byPosition(completeJobFile),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := job.load(cmd, args[0])
			if err != nil {
				return err
			}
			if err := taskmanager.CheckFunctions(functions, loaded.plan.Functions()...); err != nil && flags.slots > 0 {
				return badUsage(fmt.Errorf("%w, or give --slots 0 and add taskmanagers that have it", err))
			}
			stopProgress := func() {}
			flags.starting = func(config local.Config) { stopProgress = showOwnProgress(cmd, config, loaded.plan) }
			defer func() { stopProgress() }()
			return explainRefusal(flags.run(cmd, loaded.job))
		},
	}
	flags.register(cmd)
	job.register(cmd)
	flags.resume.register(cmd)
	return cmd
}

func newServeCommand(functions []sdk.Registration) *cobra.Command {
	flags := localFlags{functions: functions}
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run a cluster in this process, and wait for jobs",
		Long:    "Run a whole cluster in this process. Without --database, its jobs end with it.",
		Example: "  neap serve\n  neap serve --slots 0 --database postgres://neap:secret@127.0.0.1/neap",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return flags.run(cmd, nil) },
	}
	flags.register(cmd)
	return cmd
}
