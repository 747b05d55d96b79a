//go:build integration

package chart

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var (
	groupRow = regexp.MustCompile("(?m)^\\| (\\w+) \\| (`[a-z`, -]+`) \\|$")
	flagRow  = regexp.MustCompile("(?m)^\\| `--([a-z-]+)[^|]*\\| `(\\w+)` \\| ([^|]+) \\| ([^|]+) \\|")
	helpLine = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z-]+) .*?(?:\(default "?([^ "]+)"?\))?$`)
)

func TestTheConfigurationPageHasEveryFlagAndItsDefault(t *testing.T) {
	t.Parallel()
	documented, sandbox := documentedFlags(t), harness.NewSandbox(t)
	for _, command := range append([]string{"run", "serve", "health"}, services...) {
		help := sandbox.Start(command, "--help")
		help.AwaitExit(0)
		_, listed, _ := strings.Cut(help.Stdout(), "Flags:")
		actual := map[string]string{}
		for _, line := range helpLine.FindAllStringSubmatch(listed, -1) {
			actual[line[1]] = canonical(line[2])
		}
		delete(actual, "help")
		if _, has := actual["slots"]; has {
			actual["slots"] = "" // It depends on the machine.
		}
		requireEqual(t, "the flags of "+command+" and their defaults, in docs/configuration.md", documented[command], actual)
		delete(documented, command)
	}
	requireEqual(t, "the documented commands that do not exist", documented, map[string]map[string]string{})
}

// documentedFlags gives each command's flags, with their defaults. One that is described in words is empty.
func documentedFlags(t *testing.T) map[string]map[string]string {
	page, err := os.ReadFile(harness.InRepository(t, "docs/configuration.md"))
	harness.Must(t, err)
	var groups []string
	for _, row := range groupRow.FindAllStringSubmatch(string(page), -1) {
		groups = append(groups, row[1], strings.ReplaceAll(row[2], "`", ""))
	}
	flags := map[string]map[string]string{}
	for _, row := range flagRow.FindAllStringSubmatch(string(page), -1) {
		name, variable, commands, byDefault := row[1], row[2], row[3], ""
		requireEqual(t, "the variable of --"+name, variable, "NEAP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
		if strings.HasPrefix(row[4], "`") {
			byDefault = canonical(strings.Trim(row[4], "`"))
		}
		for command := range strings.SplitSeq(strings.NewReplacer(groups...).Replace(commands), ", ") {
			if flags[command] == nil {
				flags[command] = map[string]string{}
			}
			flags[command][name] = byDefault
		}
	}
	return flags
}

func canonical(value string) string {
	if duration, err := time.ParseDuration(value); err == nil {
		return duration.String()
	}
	return strings.ToLower(value)
}
