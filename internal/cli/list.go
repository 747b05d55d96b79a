package cli

import (
	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

func newListCommand() *cobra.Command {
	var flags clientFlags
	cmd := &cobra.Command{
		Use:     "list",
		GroupID: jobGroup,
		Short:   "List a cluster's jobs, newest first",
		Long:    "List a cluster's jobs, newest first. A narrow terminal gets the start of each id, which every command accepts.",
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
			out := newPage(cmd.OutOrStdout())
			out.table(jobTable(list.Jobs, out.columns))
			return out.print()
		},
	}
	flags.register(cmd)
	return cmd
}

// jobTable makes room by shortening the ids first, since that loses nothing, and the names last.
func jobTable(jobs []api.JobSummary, columns int) table {
	const shortestName = 16
	build := func(idLength, nameWidth int) table {
		t := table{headings: []string{"ID", "NAME", "STATE", "SCHEDULER", "PARALLELISM", "SUBMITTED", "DURATION"}}
		for _, job := range jobs {
			t.row(job.Jid[:min(idLength, len(job.Jid))], shortened(oneLine(job.Name), nameWidth), styledState(job.State),
				job.SchedulerState, job.Parallelism, localTime(job.StartTime), span(job.Duration))
		}
		return t
	}
	whole := build(jobIDLength, columns)
	if _, total := whole.widths(columns); total <= columns {
		return whole
	}
	idLength, spare := distinctLength(jobs), []string{"SCHEDULER", "SUBMITTED"}
	narrow := build(idLength, columns)
	narrow.spare = spare
	if widths, total := narrow.widths(columns); total > columns {
		narrow = build(idLength, max(widths[1]-(total-columns), shortestName))
		narrow.spare = spare
	}
	return narrow
}
