package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const rescalesShown = 5

func newStatusCommand() *cobra.Command {
	var flags clientFlags
	cmd := &cobra.Command{
		Use:     "status ID",
		GroupID: jobGroup,
		Short:   "Show what a job is doing",
		Long: "Show a job's state, slots, vertices, late and bad rows, latest checkpoint, recent rescales and latest failure.\n" +
			"With --json, print the answer to GET /jobs/ID.\n" + jobIDHelp,
		Example: `  neap status 3f2a
  neap status 3f2a --json | jq -r .state`,
		Args: takes("ID"),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, id, err := flags.findJob(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			job, err := fetched(client.GetJobWithResponse(cmd.Context(), id))
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), job)
			}
			// What could be read is printed even if the rest could not.
			status, err := readHistory(cmd.Context(), client, job)
			return errors.Join(status.print(cmd.OutOrStdout()), err)
		},
	}
	flags.register(cmd)
	return cmd
}

// jobStatus is a job and as much of its history as is known.
type jobStatus struct {
	*api.JobDetail
	checkpoints *api.Checkpoints
	rescales    *api.Rescales
	exceptions  *api.Exceptions
}

func readHistory(ctx context.Context, client *api.ClientWithResponses, job *api.JobDetail) (status jobStatus, err error) {
	status.JobDetail = job
	if status.checkpoints, err = fetched(client.GetCheckpointsWithResponse(ctx, job.Jid)); err != nil {
		return status, err
	}
	if status.rescales, err = fetched(client.GetRescalesWithResponse(ctx, job.Jid)); err != nil {
		return status, err
	}
	status.exceptions, err = fetched(client.GetExceptionsWithResponse(ctx, job.Jid))
	return status, err
}

func (s jobStatus) print(w io.Writer) error {
	out := newTable(w)
	out.row("Job:", fmt.Sprintf("%s (%s)", s.Name, s.Jid))
	out.row("State:", s.State)
	out.row("Scheduler:", fmt.Sprintf("%s (%s)", s.SchedulerState, s.SchedulerMode))
	out.row("Submitted:", s.moment(s.StartTime))
	if s.EndTime >= 0 {
		out.row("Ended:", s.moment(s.EndTime))
	} else {
		out.row("Slots:", fmt.Sprintf("%d granted; needs %d, can use %d", s.Slots.Granted, s.Slots.Sufficient, s.Slots.Desired))
	}
	if s.Waiting != nil {
		out.row("Waiting:", *s.Waiting)
	}
	for _, vertex := range s.Vertices {
		if vertex.Blocked != nil {
			out.row("Blocked:", vertex.Id+": "+*vertex.Blocked)
		}
		if vertex.Backlog != nil {
			out.row("Backlog:", fmt.Sprintf("%s: %d messages", vertex.Id, *vertex.Backlog))
		}
	}
	out.row("Restarts:", fmt.Sprintf("%d after a failure, %d to rescale", s.Restarts, s.Rescales))
	if s.checkpoints != nil {
		out.row("Checkpoint:", s.latestCheckpoint())
	}
	s.printFailure(out)
	if len(s.Vertices) > 0 {
		out.section("VERTEX", "CHAIN", "STATUS", "PARALLELISM", "TASKMANAGERS")
	}
	for _, vertex := range s.Vertices {
		taskManagers := slices.Compact(slices.Sorted(slices.Values(vertex.Taskmanagers)))
		out.row(vertex.Id, vertex.Chain, vertex.Status, vertex.Parallelism, len(taskManagers))
	}
	s.printRows(out)
	if s.rescales != nil {
		printRescales(out, s.rescales.Rescales)
	}
	return out.flush()
}

// moment measures age by the gateway's clock, which this machine's may not match.
func (s jobStatus) moment(millis int64) string {
	return fmt.Sprintf("%s (%s ago)", localTime(millis), span(max(0, s.Now-millis)))
}

// printRows lists the vertices that have found any row amiss.
func (s jobStatus) printRows(out table) {
	amiss := slices.DeleteFunc(slices.Clone(s.Vertices), func(vertex api.VertexDetail) bool { return vertex.Rows == api.RowCounts{} })
	if len(amiss) > 0 {
		out.section("VERTEX", "LATE ROWS", "BAD ROWS", "FAR-FUTURE ROWS")
	}
	for _, vertex := range amiss {
		out.row(vertex.Id, vertex.Rows.Late, vertex.Rows.Bad, vertex.Rows.Ahead)
	}
}

func (s jobStatus) latestCheckpoint() string {
	counts, latest := s.checkpoints.Counts, s.checkpoints.Latest.Completed
	text := "none"
	if latest != nil {
		text = fmt.Sprintf("%d at %s, %s, took %s",
			latest.Id, s.moment(latest.LatestAckTimestamp), byteSize(latest.StateSize), span(latest.EndToEndDuration))
	}
	if counts.Total > 0 {
		text += fmt.Sprintf("; %d completed, %d failed", counts.Completed, counts.Failed)
	}
	return text
}

func (s jobStatus) printFailure(out table) {
	var label, text string
	switch {
	case s.Failure != nil:
		label, text = "Failure:", *s.Failure
	case s.exceptions != nil && len(s.exceptions.ExceptionHistory.Entries) > 0:
		latest := s.exceptions.ExceptionHistory.Entries[0]
		text = latest.ExceptionName
		if latest.TaskName != nil {
			text += " in " + *latest.TaskName
		}
		label, text = "Last failure:", fmt.Sprintf("%s at %s\n%s", text, s.moment(latest.Timestamp), latest.Stacktrace)
	}
	for line := range strings.Lines(text) {
		out.row(label, strings.TrimSuffix(line, "\n"))
		label = ""
	}
}

func printRescales(out table, oldestFirst []api.Rescale) {
	if len(oldestFirst) == 0 {
		return
	}
	widest := func(byVertex map[string]int) int {
		return slices.Max(slices.AppendSeq([]int{0}, maps.Values(byVertex)))
	}
	out.section("DEPLOYMENT", "STARTED", "CAUSE", "PARALLELISM", "STATUS", "MODE", "PAUSE", "MOVED")
	for _, rescale := range oldestFirst[max(0, len(oldestFirst)-rescalesShown):] {
		pause := "-"
		if rescale.Pause > 0 || (rescale.Live && rescale.Status == api.RescaleStatusCOMPLETED) {
			pause = span(rescale.Pause)
		}
		mode := "restart"
		if rescale.Live {
			mode = "live"
		} else if rescale.Cause == api.RescaleCauseINITIALSCHEDULE {
			mode = "-"
		}
		out.row(rescale.Deployment, localTime(rescale.StartTime), rescale.Cause,
			fmt.Sprintf("%d -> %d", widest(rescale.ParallelismBefore), widest(rescale.ParallelismAfter)), rescale.Status,
			mode, pause, byteSize(rescale.BytesMoved))
	}
}
