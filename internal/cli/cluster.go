package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/api"
)

func newClusterCommand() *cobra.Command {
	var flags clientFlags
	cmd := &cobra.Command{
		Use:     "cluster",
		GroupID: clusterGroup,
		Short:   "Show a cluster's taskmanagers, and how many it needs",
		Long: "Show a cluster's taskmanagers and slots, how many taskmanagers it needs, and each job's reason for its share.\n" +
			"The advice is what an autoscaler would follow; Neap itself starts no taskmanagers.",
		Example: `  neap cluster
  neap cluster --json | jq .advice.taskmanagers`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := flags.client()
			if err != nil {
				return err
			}
			cluster, err := readCluster(cmd.Context(), client)
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), cluster)
			}
			out := newPage(cmd.OutOrStdout())
			cluster.summarize(out)
			out.table(cluster.taskManagerTable())
			cluster.explainAdvice(out)
			return out.print()
		},
	}
	flags.register(cmd)
	return cmd
}

// clusterStatus is the output of cluster --json.
type clusterStatus struct {
	Overview *api.Overview `json:"overview"`
	*api.TaskManagers
	Advice *api.Advice `json:"advice,omitempty"`
	// Unavailable says why there is no advice.
	Unavailable struct {
		Advice string `json:"advice,omitempty"`
	} `json:"unavailable,omitzero"`

	jobs *api.Jobs
}

func readCluster(ctx context.Context, client *api.ClientWithResponses) (*clusterStatus, error) {
	var c clusterStatus
	var reads errgroup.Group
	reads.Go(func() (err error) {
		c.Overview, err = fetched(client.GetOverviewWithResponse(ctx))
		return err
	})
	reads.Go(func() (err error) {
		c.TaskManagers, err = fetched(client.ListTaskManagersWithResponse(ctx))
		return err
	})
	reads.Go(func() (err error) {
		c.jobs, err = fetched(client.ListJobsWithResponse(ctx))
		return err
	})
	reads.Go(func() error {
		advice, err := fetched(client.GetAdviceWithResponse(ctx))
		c.Advice, c.Unavailable.Advice = advice, reasonOf(err)
		return nil
	})
	err := reads.Wait()
	if ctx.Err() != nil {
		return nil, errInterrupted
	}
	return &c, err
}

func (c *clusterStatus) summarize(out *page) {
	counts := c.Overview
	if counts.Taskmanagers == 0 {
		out.styledField("Taskmanagers", "none; start one with 'neap taskmanager'", wary)
	} else {
		out.field("Taskmanagers", fmt.Sprint(counts.Taskmanagers))
	}
	out.field("Slots", fmt.Sprintf("%d, of which %d free", counts.SlotsTotal, counts.SlotsAvailable))
	out.field("Jobs", fmt.Sprintf("%d running, %d finished, %d cancelled, %d failed",
		counts.JobsRunning, counts.JobsFinished, counts.JobsCancelled, counts.JobsFailed))
	if c.Advice == nil {
		out.styledField("Advice", "not available: "+c.Unavailable.Advice, wary)
		return
	}
	advice, change := c.Advice, c.Advice.Taskmanagers-c.Advice.CurrentTaskmanagers
	action, style := "keep "+counted(advice.Taskmanagers, "taskmanager", "taskmanagers"), good
	switch {
	case change > 0:
		action, style = fmt.Sprintf("add %s, to make %d", counted(change, "taskmanager", "taskmanagers"), advice.Taskmanagers), wary
	case change < 0:
		action, style = fmt.Sprintf("remove %s, to leave %d", counted(-change, "taskmanager", "taskmanagers"), advice.Taskmanagers), plain
	case advice.Taskmanagers == 0:
		action = "no taskmanager is needed"
	}
	out.styledField("Advice", fmt.Sprintf("%s: the jobs need %s, and a taskmanager brings %d",
		action, counted(advice.Slots, "slot", "slots"), advice.SlotsPerTaskmanager), style.andBold())
}

func (c *clusterStatus) taskManagerTable() table {
	t := table{headings: []string{"TASKMANAGER", "ADDRESS", "SLOTS", "FREE", "STATE"}, numbers: []string{"SLOTS", "FREE"}}
	for _, taskManager := range c.Taskmanagers {
		state := styled{"ready", good}
		if taskManager.Draining {
			state = styled{"draining", wary}
		}
		t.row(taskManager.Id, taskManager.Path, taskManager.SlotsNumber, taskManager.FreeSlots, state)
	}
	return t
}

// explainAdvice gives each job's reason, and the measurements behind it.
func (c *clusterStatus) explainAdvice(out *page) {
	if c.Advice == nil {
		return
	}
	for _, job := range c.Advice.Jobs {
		title := job.Jid
		if listed := jobsWhere(c.jobs, func(listed api.JobSummary) bool { return listed.Jid == job.Jid }); len(listed) > 0 {
			title = fmt.Sprintf("%s (%s)", oneLine(listed[0].Name), job.Jid)
		}
		out.gap()
		out.styledField("Job", title, bold)
		out.field("Slots", fmt.Sprintf("runs on %d, needs %d", job.CurrentSlots, job.Slots))
		out.field("Reason", job.Reason)
		chains := table{headings: []string{"CHAIN", "PARALLELISM", "NEEDED", "TARGET/S", "PER SUBTASK/S"}}
		chains.numbers = chains.headings[1:]
		for _, chain := range job.Chains {
			chains.row(chain.Id, chain.Parallelism, chain.Needed, rate(chain.TargetRate), rate(chain.TrueRate))
			if chain.Limit != nil {
				out.field("Limit", chain.Id+": "+*chain.Limit)
			}
		}
		out.table(chains)
	}
}
