package cli

import (
	"github.com/spf13/cobra"
)

func newListCommand() *cobra.Command {
	var flags clientFlags
	cmd := &cobra.Command{
		Use:     "list",
		GroupID: jobGroup,
		Short:   "List a cluster's jobs, newest first",
		Example: `  neap list
  neap list --url gateway.internal:8081 --json`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := flags.client()
			if err != nil {
				return err
			}
			list, err := fetched(client.ListJobsWithResponse(cmd.Context()))
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), list)
			}
			if len(list.Jobs) == 0 {
				cmd.PrintErrln("There are no jobs. Start one with 'neap submit JOB'.")
				return nil
			}
			out := newTable(cmd.OutOrStdout())
			out.row("ID", "NAME", "STATE", "SCHEDULER", "PARALLELISM", "SUBMITTED", "DURATION")
			for _, job := range list.Jobs {
				out.row(job.Jid, job.Name, job.State, job.SchedulerState, job.Parallelism, localTime(job.StartTime), span(job.Duration))
			}
			return out.flush()
		},
	}
	flags.register(cmd)
	return cmd
}
