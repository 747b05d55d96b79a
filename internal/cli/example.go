package cli

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/examples"
	"github.com/neap-stream/neap/internal/suggest"
)

const (
	defaultExample = "top-speed-windowing"
	exampleSuffix  = ".yaml"
)

func newExampleCommand() *cobra.Command {
	names := exampleNames()
	return &cobra.Command{
		Use:     "example [NAME]",
		GroupID: jobGroup,
		Short:   "Print a job to start from",
		Long: "Print a job to start from. It makes up its own rows, so it runs in an empty folder.\n\n" +
			"NAME is one of " + strings.Join(names, ", ") + ".\nThe default is " + defaultExample + ".",
		Example:           "  neap example > job.yaml && neap run job.yaml\n  neap example unpaid-orders | neap run -",
		Args:              takes("[NAME]"),
		ValidArgsFunction: byPosition(oneOf(names...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := defaultExample
			if len(args) > 0 {
				name = strings.TrimSuffix(args[0], exampleSuffix)
			}
			if !slices.Contains(names, name) {
				return badUsage(fmt.Errorf("there is no example %q; %s", name, suggest.Hint(name, names)))
			}
			job, err := examples.Standalone.ReadFile(name + exampleSuffix)
			if err == nil {
				_, err = cmd.OutOrStdout().Write(job)
			}
			return err
		},
	}
}

func exampleNames() []string {
	names, _ := fs.Glob(examples.Standalone, "*"+exampleSuffix) // Only a malformed pattern fails.
	for i, file := range names {
		names[i] = strings.TrimSuffix(file, exampleSuffix)
	}
	return names
}
