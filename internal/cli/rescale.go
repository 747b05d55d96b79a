package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func newRescaleCommand() *cobra.Command {
	var flags waitFlags
	var vertices []string
	var least, most int
	cmd := &cobra.Command{
		Use:     "rescale ID",
		GroupID: jobGroup,
		Short:   "Set the bounds of an adaptive job's parallelism",
		Long: "Set the bounds of a job that has scheduler-mode: adaptive, wait until it runs within them, and print them.\n" +
			"A bound that is left out stays as it is. Chained vertices share their bounds.\n" + jobIDHelp,
		Example: `  neap rescale 3f2a --max 8
  neap rescale 3f2a --vertex top-speed --min 2 --max 4`,
		Args:              takes("ID"),
		ValidArgsFunction: byPosition(flags.completeOpenJob),
		RunE: func(cmd *cobra.Command, args []string) error {
			setMin, setMax := cmd.Flags().Changed("min"), cmd.Flags().Changed("max")
			if !setMin && !setMax {
				return badUsage(errors.New("give --min, --max or both"))
			}
			client, id, err := flags.start(cmd, args[0])
			if err != nil {
				return err
			}
			stored, err := changeBounds(cmd.Context(), client, id, vertices, func(bounds *api.ParallelismBounds) {
				if setMin {
					bounds.LowerBound = least
				}
				if setMax {
					bounds.UpperBound = most
				}
			})
			if err == nil && !flags.noWait {
				err = awaitBounds(cmd, client, id, *stored, flags.timeout)
			}
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), stored)
			}
			return printBounds(cmd.OutOrStdout(), *stored)
		},
	}
	flags.register(cmd, 5*time.Minute)
	flags.registerNoWait(cmd)
	cmd.Flags().StringSliceVar(&vertices, "vertex", nil, "change only the `VERTEX` with this id, rather than all; may repeat")
	completeFlag(cmd, "vertex", flags.completeVertex)
	cmd.Flags().IntVar(&least, "min", 0, "run with at least `N` subtasks")
	cmd.Flags().IntVar(&most, "max", 0, "run with at most `N` subtasks; -1 is the max parallelism")
	return cmd
}

// changeBounds applies a change to the given vertices, or to all, and returns the bounds that result.
func changeBounds(
	ctx context.Context, client *api.ClientWithResponses, id api.JobId, vertices []string, change func(*api.ParallelismBounds),
) (*api.ResourceRequirements, error) {
	present, err := fetched(client.GetResourceRequirementsWithResponse(ctx, id))
	if err != nil {
		return nil, err
	}
	if len(vertices) == 0 {
		vertices = slices.Collect(maps.Keys(*present))
	}
	wanted := maps.Collect(maps.All(*present)) // Never nil.
	for _, vertex := range vertices {
		requirements := wanted[vertex] // The gateway names a vertex that the job does not have.
		change(&requirements.Parallelism)
		wanted[vertex] = requirements
	}
	if _, err := client.PutResourceRequirementsWithResponse(ctx, id, wanted); err != nil {
		return nil, err
	}
	stored, err := fetched(client.GetResourceRequirementsWithResponse(ctx, id))
	if err != nil {
		return nil, fmt.Errorf("the bounds are stored, but cannot be read back: %w", err)
	}
	return stored, nil
}

func awaitBounds(cmd *cobra.Command, client *api.ClientWithResponses, id api.JobId, bounds api.ResourceRequirements, timeout time.Duration) error {
	ended := func(job *api.JobDetail) bool { return protocol.JobStatus(job.State).Ended() }
	job, err := awaited[api.JobDetail]{
		job: id, action: "rescale",
		read: func(ctx context.Context) (*api.JobDetail, error) { return fetched(client.GetJobWithResponse(ctx, id)) },
		pending: func(job *api.JobDetail) string {
			outside := func(vertex api.VertexDetail) bool {
				own := bounds[vertex.Id].Parallelism
				return vertex.Status != api.TaskStatusRUNNING || vertex.Parallelism < own.LowerBound || vertex.Parallelism > own.UpperBound
			}
			if ended(job) || !slices.ContainsFunc(job.Vertices, outside) {
				return ""
			}
			return fmt.Sprintf("it is %s, has %s and needs %d", job.SchedulerState, counted(job.Slots.Granted, "slot", "slots"), job.Slots.Sufficient)
		},
	}.await(cmd, client, timeout)
	if err == nil && ended(job) {
		return fmt.Errorf("job %s ended as %s before it ran within its new bounds; 'neap status %[1]s' says more", id, job.State)
	}
	return err
}

func printBounds(w io.Writer, bounds api.ResourceRequirements) error {
	vertices := table{headings: []string{"VERTEX", "MIN", "MAX"}}
	for _, vertex := range slices.Sorted(maps.Keys(bounds)) {
		vertices.row(vertex, bounds[vertex].Parallelism.LowerBound, bounds[vertex].Parallelism.UpperBound)
	}
	out := newPage(w)
	out.table(vertices)
	return out.print()
}
