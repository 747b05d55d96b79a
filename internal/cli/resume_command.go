package cli

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// resumeAdvice says how to resume a job from a path. keptID is the id in its file, if a database keeps that.
func resumeAdvice(cmd *cobra.Command, from, keptID string) string {
	advice := "Resume with: " + resumeCommand(cmd, from) + "\n"
	if from != "" && keptID != "" {
		advice += "First give the job file another id, or none: job " + keptID + " has ended, and is not run twice.\n"
	}
	return advice
}

// resumeCommand repeats a command line for a shell, with a new --from. An empty path leaves that out.
// Credentials are not repeated: their place is taken by their environment variable, which the shell
// requires to be set, since an empty one would mean a run with no database, or no token. It is passed
// on as a variable, since other users of a machine can read a command's arguments.
func resumeCommand(cmd *cobra.Command, from string) string {
	var credentials []string
	words := []string{cmd.CommandPath()}
	add := func(raw ...string) {
		for _, word := range raw {
			words = append(words, shellWord(word))
		}
	}
	add(cmd.Flags().Args()...)
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		name := "--" + flag.Name
		switch value := flag.Value.(type) {
		case *assignments:
			for _, key := range slices.Sorted(maps.Keys(*value)) {
				add("-"+flag.Shorthand, key+"="+(*value)[key])
			}
		case pflag.SliceValue:
			for _, item := range value.GetSlice() {
				if flag.Name != "drop-state" || from == "" {
					add(name, item)
				}
			}
		default:
			switch {
			case (flag.Name == "token" || flag.Name == "database") && value.String() != "":
				credentials = append(credentials, fmt.Sprintf(`%s="${%[1]s:?}"`, variableOf(flag)))
			case flag.NoOptDefVal != "": // A switch would take the next word for an argument.
				add(name + "=" + value.String())
			case flag.Name != "from" || from == "":
				add(name, value.String())
			}
		}
	})
	if from != "" {
		add("--from", from)
	}
	return strings.Join(append(credentials, words...), " ")
}

func shellWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	if escaped(word) != word { // It must mean the same to a shell after it has been shown.
		return "$'" + strings.ReplaceAll(octalOutsideASCII(word), "'", `\'`) + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func octalOutsideASCII(word string) string {
	var out strings.Builder
	for _, b := range []byte(word) {
		if b < ' ' || b > '~' || b == '\\' {
			fmt.Fprintf(&out, `\%03o`, b)
		} else {
			out.WriteByte(b)
		}
	}
	return out.String()
}
