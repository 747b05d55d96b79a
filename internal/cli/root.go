// Package cli is the neap command.
//
// Results go to standard output and everything else to standard error. Every
// flag is also an environment variable. The exit code is 0 for success, 1 for a
// failure, and 2 for a bad job or bad usage.
//
// Text that others wrote never steers a terminal: [guardStreams] escapes all of
// standard error, and standard output if that is a terminal.
package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager"
)

// The groups of the help page. A command names its own in GroupID.
const (
	clusterGroup = "cluster"
	jobGroup     = "jobs"
)

// commands lists every command, each of which does its work in RunE.
func commands(functions []sdk.Registration) []*cobra.Command {
	return []*cobra.Command{
		newRunCommand(functions),
		newServeCommand(functions),
		newGatewayCommand(),
		newDispatcherCommand(),
		newJobMasterCommand(),
		newTaskManagerCommand(functions),
		newHealthCommand(),
		newClusterCommand(),
		newExampleCommand(),
		newValidateCommand(),
		newSubmitCommand(),
		newListCommand(),
		newStatusCommand(),
		newCancelCommand(),
		newStopCommand(),
		newSavepointCommand(),
		newCheckpointCommand(),
		newUpgradeCommand(),
		newRescaleCommand(),
		newCompletionCommand(),
		newVersionCommand(),
	}
}

// Main runs the command in args, which does not include the program's name, and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, functions ...sdk.Registration) int {
	stdout, stderr = guardStreams(stdout, stderr)
	if err := taskmanager.CheckFunctions(functions); err != nil {
		return report(stderr, badUsage(err))
	}
	root := newRoot(commands(functions))
	if len(functions) > 0 { // The commands that it suggests must run this binary, since neap lacks its functions.
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: shellWord(os.Args[0])}
	}
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return execute(ctx, root, args)
}

func newRoot(commands []*cobra.Command) *cobra.Command {
	root := &cobra.Command{
		Use:  "neap",
		Long: "Neap runs stateful stream jobs that use whatever workers exist.",
		Example: `  neap example > job.yaml    # a job to start from
  neap run job.yaml          # one job, with nothing installed
  neap serve                 # or a cluster; then, in another terminal:
  neap submit job.yaml       # prints the job's id
  neap status ID --watch
  neap taskmanager           # the job spreads onto it`,
		Version:           thisBuild().String(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return applyEnvironment(cmd.Flags()) },
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddGroup(&cobra.Group{ID: clusterGroup, Title: "Run a cluster:"}, &cobra.Group{ID: jobGroup, Title: "Work with jobs:"})
	root.AddCommand(commands...)
	addHelp(root)
	addCompletions(root)
	return root
}

func execute(ctx context.Context, root *cobra.Command, args []string) int {
	// Cobra's errors have no types. Whatever goes wrong before a command starts is bad usage.
	started := false
	for _, cmd := range root.Commands() {
		if run := cmd.RunE; run != nil {
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				started = true
				return run(cmd, args)
			}
		}
	}
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitSuccess
	}
	if !started {
		err = explainUnknownCommand(root, err)
		err = badUsage(fmt.Errorf("%s\nSee '%s --help'", strings.TrimSpace(err.Error()), cmd.CommandPath()))
	}
	return report(root.ErrOrStderr(), err)
}
