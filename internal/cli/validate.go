package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
)

func newValidateCommand() *cobra.Command {
	var job jobFlags
	var flags clientFlags
	cmd := &cobra.Command{
		Use:     "validate JOB",
		GroupID: jobGroup,
		Short:   "Check a job file, without a cluster",
		Long: "Check a job file and print its chains and columns. It needs no cluster.\n" +
			"It checks that the job's artifacts can be read, and does not open its inputs.\n" +
			jobFileHelp,
		Example: `  neap validate examples/top-speed-windowing.yaml
  neap validate job.yaml -p input=cars.csv -Dscheduler-mode=adaptive`,
		Args:              takes("JOB"),
		ValidArgsFunction: byPosition(completeJobFile),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := job.load(cmd, args[0])
			if err != nil {
				return err
			}
			if flags.json {
				return printJSON(cmd.OutOrStdout(), outlineOf(loaded.plan))
			}
			return printPlan(cmd.OutOrStdout(), loaded.plan)
		},
	}
	job.register(cmd)
	// A script may give every client command the same flags.
	flags.register(cmd)
	cmd.Flag("url").Hidden, cmd.Flag("token").Hidden, cmd.Flag("tls-ca").Hidden = true, true, true
	return cmd
}

// columnsOf gives what a vertex emits, or for a sink what it writes.
func columnsOf(vertex *plan.Vertex) batch.Schema {
	if vertex.Sink != nil {
		return vertex.Input
	}
	return vertex.Output
}

func printPlan(w io.Writer, jobPlan *plan.Plan) error {
	out := newPage(w)
	out.paragraph(fmt.Sprintf("%s is valid: %s in %s", oneLine(jobPlan.Name),
		counted(len(jobPlan.Vertices), "vertex", "vertices"), counted(len(jobPlan.Chains), "chain", "chains")), plain)
	vertices := table{headings: []string{"CHAIN", "PARALLELISM", "VERTEX", "COLUMNS"}}
	for _, chain := range jobPlan.Chains {
		for _, vertex := range chain.Vertices {
			vertices.row(chain.Index+1, fmt.Sprintf("%d to %d", chain.Min, chain.Max), vertex.ID, columnsOf(vertex))
		}
	}
	out.table(vertices)
	return out.print()
}

// The output of validate --json.
type (
	planOutline struct {
		Name   string         `json:"name"`
		Chains []chainOutline `json:"chains"`
	}
	chainOutline struct {
		ID               string          `json:"id"`
		SlotSharingGroup string          `json:"slot-sharing-group"`
		Min              int             `json:"min"`
		Max              int             `json:"max"`
		Vertices         []vertexOutline `json:"vertices"`
	}
	vertexOutline struct {
		ID      string          `json:"id"`
		Columns []columnOutline `json:"columns"`
	}
	columnOutline struct {
		Name string `json:"name"`
		Type string `json:"type"`
	}
)

func outlineOf(jobPlan *plan.Plan) planOutline {
	outline := planOutline{Name: jobPlan.Name}
	for _, chain := range jobPlan.Chains {
		var vertices []vertexOutline
		for _, vertex := range chain.Vertices {
			var columns []columnOutline
			for _, field := range columnsOf(vertex) {
				columns = append(columns, columnOutline{Name: field.Name, Type: field.Type.String()})
			}
			vertices = append(vertices, vertexOutline{ID: vertex.ID, Columns: columns})
		}
		outline.Chains = append(outline.Chains, chainOutline{
			ID: chain.ID(), SlotSharingGroup: chain.SlotSharingGroup, Min: chain.Min, Max: chain.Max, Vertices: vertices,
		})
	}
	return outline
}
