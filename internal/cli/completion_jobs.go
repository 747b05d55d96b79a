package cli

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
)

// completionTimeout bounds how long a shell hangs on a gateway that does not answer.
const completionTimeout = 3 * time.Second

var (
	jobFileExtensions = []string{"yaml", "yml", "json"}
	completeJobFile   = cobra.FixedCompletions(jobFileExtensions, cobra.ShellCompDirectiveFilterFileExt)
	paramReference    = regexp.MustCompile(`(\$+)\{([A-Za-z_][A-Za-z0-9_.-]*)\}`)
)

// askGateway offers nothing if anything goes wrong, since a shell has no place for an error.
func (f *clientFlags) askGateway(
	cmd *cobra.Command, typed string, ask func(context.Context, *api.ClientWithResponses) ([]cobra.Completion, error),
) ([]cobra.Completion, cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	_ = applyEnvironment(cmd.Flags()) // Cobra runs no hook of the command. A bad variable may be of no concern here.
	client, err := f.client()
	if err != nil {
		return nil, directive
	}
	ctx, cancel := context.WithTimeout(cmd.Root().Context(), completionTimeout)
	defer cancel()
	completions, _ := ask(ctx, client)
	return startingWith(typed, completions), directive
}

func (f *clientFlags) completeJob(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return f.completeJobWhere(cmd, typed, func(api.JobSummary) bool { return true })
}

func (f *clientFlags) completeOpenJob(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return f.completeJobWhere(cmd, typed, func(job api.JobSummary) bool { return !hasEnded(job.State) })
}

func (f *clientFlags) completeJobWhere(cmd *cobra.Command, typed string, wanted func(api.JobSummary) bool) ([]cobra.Completion, cobra.ShellCompDirective) {
	return f.askGateway(cmd, strings.ToLower(typed), func(ctx context.Context, client *api.ClientWithResponses) (ids []cobra.Completion, err error) {
		list, err := fetched(client.ListJobsWithResponse(ctx))
		for _, job := range jobsWhere(list, wanted) {
			ids = append(ids, described(job.Jid, fmt.Sprintf("%s, %s", job.Name, job.State)))
		}
		return ids, err
	})
}

// completeVertex is for a command whose first argument is a job's id.
func (f *clientFlags) completeVertex(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return f.askGateway(cmd, typed, func(ctx context.Context, client *api.ClientWithResponses) (ids []cobra.Completion, err error) {
		id, err := resolveJobID(ctx, client, args[0])
		if err != nil {
			return nil, err
		}
		job, err := fetched(client.GetJobWithResponse(ctx, id))
		if err != nil {
			return nil, err
		}
		for _, node := range job.Plan.Nodes {
			ids = append(ids, described(node.Id, node.Operator))
		}
		return ids, nil
	})
}

func described(word, description string) cobra.Completion {
	return cobra.CompletionWithDesc(oneLine(word), oneLine(description))
}

// jobFileOn returns the text of the job file on a command line, if it has one yet. It is not compiled,
// since its parameters are still being typed.
func jobFileOn(cmd *cobra.Command, args []string) []byte {
	paths := slices.Clone(args)
	for _, name := range []string{"job", "submit"} {
		if flag := cmd.Flag(name); flag != nil {
			paths = append(paths, flag.Value.String())
		}
	}
	for _, path := range slices.Backward(paths) {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() { // Opening a pipe could block.
			source, _ := readJobFile(path)
			return source
		}
	}
	return nil
}

func completeVertexInFile(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var job struct {
		Vertices []struct {
			ID string `yaml:"id"`
		} `yaml:"vertices"`
	}
	_ = yaml.Unmarshal(jobFileOn(cmd, args), &job) // A bad file has no vertices to offer.
	var ids []cobra.Completion
	for _, vertex := range job.Vertices {
		ids = append(ids, oneLine(vertex.ID))
	}
	return startingWith(typed, ids), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func completeParam(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if strings.Contains(typed, "=") { // A value is most often a path.
		return nil, cobra.ShellCompDirectiveDefault
	}
	var names []string
	for _, reference := range paramReference.FindAllSubmatch(jobFileOn(cmd, args), -1) {
		if len(reference[1]) == 1 { // $${ is a literal.
			names = append(names, string(reference[2]))
		}
	}
	return completeAssignment(typed, names)
}

func completeConfigKey(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return completeAssignment(typed, jobspec.ConfigKeys())
}

func completeAssignment(typed string, names []string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var starts []cobra.Completion
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		starts = append(starts, name+"=")
	}
	return startingWith(typed, starts), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
