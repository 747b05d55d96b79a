package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/suggest"
)

const (
	environmentHelp = `
Every flag is also an environment variable: --log-level is NEAP_LOG_LEVEL.
The flag wins. For a flag that repeats, put one value on each line.
`
	// widestProse keeps lines readable on a wide terminal.
	widestProse = 120
)

// otherNames are what other tools call a command. They are suggested, and never run.
var otherNames = map[string][]string{
	"list":         {"ls", "ps", "jobs"},
	"status":       {"describe", "info", "inspect", "show", "watch", "why"},
	"cluster":      {"advice", "nodes", "overview", "slots", "taskmanagers", "workers"},
	"cancel":       {"delete", "kill", "rm"},
	"rescale":      {"scale"},
	"submit":       {"apply", "deploy", "start"},
	"upgrade":      {"update"},
	"example":      {"examples", "init", "new", "template"},
	"validate":     {"check", "lint"},
	"taskmanager":  {"worker"},
	"rest-gateway": {"gateway"},
}

// addHelp fits every help page to the terminal, if there is one.
func addHelp(root *cobra.Command) {
	usage, help := root.UsageTemplate()+environmentHelp, root.HelpFunc()
	root.SetUsageTemplate(usage)
	root.SetHelpCommand(newHelpCommand())
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if screen := screenOf(cmd.OutOrStdout()); screen != nil {
			columns, _ := screen.size()
			cmd.Long = refilled(cmd.Long, min(columns, widestProse))
			cmd.SetUsageTemplate(strings.ReplaceAll(usage, ".FlagUsages ", ".FlagUsagesWrapped "+strconv.Itoa(columns)+" "))
		}
		help(cmd, args)
	})
}

// refilled breaks each paragraph's lines anew.
func refilled(text string, columns int) string {
	paragraphs := strings.Split(text, "\n\n")
	for i, paragraph := range paragraphs {
		paragraphs[i] = strings.Join(wrapped(strings.ReplaceAll(paragraph, "\n", " "), columns), "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}

// newHelpCommand replaces cobra's, which succeeds when asked about a command that does not exist.
func newHelpCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "help [COMMAND]",
		Short:             "Describe a command",
		Example:           "  neap help status",
		ValidArgsFunction: byPosition(completeCommand),
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, _, err := cmd.Root().Find(args)
			if err != nil {
				return err
			}
			topic.InitDefaultHelpFlag()
			topic.InitDefaultVersionFlag()
			return topic.Help()
		},
	}
}

// explainUnknownCommand replaces cobra's error, which has no type, with one that makes a single suggestion.
func explainUnknownCommand(root *cobra.Command, err error) error {
	var given string
	if _, unlike := fmt.Sscanf(err.Error(), "unknown command %q", &given); unlike != nil {
		return err
	}
	unknown := fmt.Errorf("unknown command %q", given)
	if slices.ContainsFunc(jobFileExtensions, func(extension string) bool { return strings.HasSuffix(given, "."+extension) }) {
		return fmt.Errorf("%w; to run a job, use '%s run %s'", unknown, root.DisplayName(), shellWord(given))
	}
	var names, longer []string
	for _, cmd := range root.Commands() {
		if slices.Contains(otherNames[cmd.Name()], given) {
			return fmt.Errorf("%w; did you mean %q?", unknown, cmd.Name())
		}
		if names = append(names, cmd.Name()); strings.HasPrefix(cmd.Name(), given) {
			longer = append(longer, cmd.Name())
		}
	}
	if near, found := suggest.Closest(given, names); found && len(longer) != 1 {
		longer = []string{near}
	}
	if len(longer) != 1 {
		return unknown
	}
	return fmt.Errorf("%w; did you mean %q?", unknown, longer[0])
}
