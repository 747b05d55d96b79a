package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/neap-stream/neap/internal/suggest"
)

var shells = []string{"bash", "zsh", "fish", "powershell"}

func newCompletionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the script that completes commands in a shell",
		Long: "Print the script that completes commands, flags, job files, and the ids of jobs and vertices.\n" +
			"SHELL is bash, zsh, fish or powershell. Bash needs the bash-completion package, and zsh needs compinit.\n" +
			"The ids come from the gateway in --url or NEAP_URL.",
		Example: `  source <(neap completion bash)    # in ~/.bashrc
  source <(neap completion zsh)     # in ~/.zshrc, after compinit
  neap completion fish > ~/.config/fish/completions/neap.fish`,
		Args:              takes("SHELL"),
		ValidArgsFunction: byPosition(oneOf(shells...)),
		RunE: func(cmd *cobra.Command, args []string) error {
			// A script needs nothing but the program's name, and a binary with functions has its own.
			program, out := &cobra.Command{Use: filepath.Base(strings.Trim(cmd.Root().DisplayName(), "'"))}, cmd.OutOrStdout()
			switch args[0] {
			case "bash":
				return program.GenBashCompletionV2(out, true)
			case "zsh":
				return program.GenZshCompletion(out)
			case "fish":
				return program.GenFishCompletion(out, true)
			case "powershell":
				return program.GenPowerShellCompletionWithDesc(out)
			}
			return badUsage(fmt.Errorf("there is no completion for the shell %q; %s", args[0], suggest.Hint(args[0], shells)))
		},
	}
}

// completionsByName are for the flags that several commands share.
var completionsByName = map[string]cobra.CompletionFunc{
	"log-level":  oneOf("debug", "info", "warn", "error"),
	"log-format": oneOf("text", "json"),
	"config":     completeConfigKey,
	"param":      completeParam,
	"drop-state": completeVertexInFile,
	"job":        completeJobFile,
	"submit":     completeJobFile,
}

// addCompletions completes each flag that has no way of its own: by its name, or by what its help calls its value.
// Nothing else is taken for a file.
func addCompletions(root *cobra.Command) {
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_, own := cmd.GetFlagCompletionFunc(flag.Name)
			value, _ := pflag.UnquoteUsage(flag)
			switch value = strings.ToLower(value); {
			case own:
			case completionsByName[flag.Name] != nil:
				completeFlag(cmd, flag.Name, completionsByName[flag.Name])
			case value == "folder" || value == "path":
				completeFlag(cmd, flag.Name, completeFolder)
			case value == "file":
				completeFlag(cmd, flag.Name, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
			}
		})
	}
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
		panic(fmt.Sprintf("neap %s: %v", cmd.Name(), err))
	}
}

// byPosition completes each argument in its own way.
func byPosition(completions ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(completions) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completions[len(args)](cmd, args, typed)
	}
}

func oneOf(words ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return startingWith(typed, words), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// startingWith also leaves out any word that means something to a shell, since a word may be a server's or a file's.
func startingWith(typed string, completions []cobra.Completion) []cobra.Completion {
	return slices.DeleteFunc(slices.Clone(completions), func(completion cobra.Completion) bool {
		word, _, _ := strings.Cut(completion, "\t")
		return !strings.HasPrefix(word, typed) || !plainWord.MatchString(word)
	})
}

func completeCommand(cmd *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []cobra.Completion
	for _, other := range cmd.Root().Commands() {
		if other.IsAvailableCommand() {
			names = append(names, cobra.CompletionWithDesc(other.Name(), other.Short))
		}
	}
	return startingWith(typed, names), cobra.ShellCompDirectiveNoFileComp
}

var completeFolder = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
