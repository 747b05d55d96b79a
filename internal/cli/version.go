package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/protocol"
)

const modulePath = "github.com/neap-stream/neap"

// version overrides the build info: go build -ldflags '-X github.com/neap-stream/neap/internal/cli.version=v1.2.3'.
var version string

// build is the output of version --json.
type build struct {
	Version string `json:"version"`
	Commit  string `json:"commit,omitempty"`
	// Modified says that the source had changes beyond the commit.
	Modified bool   `json:"modified,omitempty"`
	Protocol int    `json:"protocol"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func thisBuild() build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return buildOf(info, version)
}

func buildOf(info *debug.BuildInfo, override string) build {
	b := build{Protocol: protocol.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info.Main.Path == modulePath {
		b.Version = info.Main.Version
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Commit = setting.Value
			case "vcs.modified":
				b.Modified = setting.Value == "true"
			}
		}
	}
	// In a binary with functions of its own, the main module and the commit are not Neap's.
	for _, module := range info.Deps {
		if module.Path == modulePath {
			b.Version = cmp.Or(module.Replace, module).Version
		}
	}
	b.Version = cmp.Or(override, strings.Trim(b.Version, "()"), "devel")
	return b
}

func (b build) String() string {
	var commit string
	switch {
	case b.Modified:
		commit = fmt.Sprintf("commit %.12s with changes, ", b.Commit)
	case b.Commit != "":
		commit = fmt.Sprintf("commit %.12s, ", b.Commit)
	}
	return fmt.Sprintf("neap %s (%sprotocol %d, %s %s)", b.Version, commit, b.Protocol, b.Go, b.Platform)
}

func newVersionCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print this program's version",
		Long:    "Print this program's version, and that of its protocol. All the services of a cluster must speak the same protocol.",
		Example: "  neap version\n  neap version --json | jq -r .protocol",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asJSON {
				return printJSON(cmd.OutOrStdout(), thisBuild())
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), thisBuild())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, for scripts")
	return cmd
}
