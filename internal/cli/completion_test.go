package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

const (
	inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	joined  = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
)

// wantCompletions asks as the shells' scripts do. The last word of line is the one being typed.
func wantCompletions(t *testing.T, line string, directive cobra.ShellCompDirective, words ...string) {
	t.Helper()
	got := invoke(t, "", append([]string{cobra.ShellCompRequestCmd}, strings.Split(line, " ")...)...)
	if want := strings.Join(append(words, fmt.Sprintf(":%d\n", directive)), "\n"); got.stdout != want {
		t.Errorf("%q is completed with %q, want %q", line, got.stdout, want)
	}
}

func TestCompletionScripts(t *testing.T) {
	for shell, phrase := range map[string]string{"bash": "-F __start_neap neap", "zsh": "#compdef neap", "fish": "complete -c neap", "powershell": "-CommandName 'neap'"} {
		invoke(t, "", "completion", shell).succeeds(t, phrase, cobra.ShellCompRequestCmd)
	}
}

func TestCompletionOfIDsAsksTheGateway(t *testing.T) {
	cluster := withRunningJob(t)
	cluster.Put(gatewaytest.Job{ID: secondID, Source: gatewaytest.TopSpeed, Result: &protocol.Result{Status: protocol.StatusFinished, EndedAt: gatewaytest.At(1)}})
	wantCompletions(t, "status --url "+cluster.URL+" ABC2", inOrder, secondID+"\ttop-speed, FINISHED")
	t.Setenv("NEAP_URL", cluster.URL)
	for _, command := range []string{"cancel", "stop", "savepoint", "checkpoint", "upgrade", "rescale"} {
		wantCompletions(t, command+" ", inOrder, firstID+"\ttop-speed, RUNNING")
	}
	wantCompletions(t, "rescale abc1 --vertex ", inOrder, "cars\tsource", "fastest\twindow", "out\tsink")
	wantCompletions(t, "upgrade abc1 job.yaml --drop-state f", inOrder, "fastest\twindow")
	wantCompletions(t, "rescale abc --vertex ", inOrder)
	wantCompletions(t, "rescale --vertex ", cobra.ShellCompDirectiveNoFileComp)
	wantCompletions(t, "cancel abc1 ", cobra.ShellCompDirectiveNoFileComp)
}

func TestCompletionOffersNothingOfABadGateway(t *testing.T) {
	gateway := startScriptedGateway(t)
	t.Setenv("NEAP_URL", gateway.URL)
	gateway.set("/jobs/overview", api.Jobs{Jobs: []api.JobSummary{{Jid: "$(reboot)"}, {Jid: "a\tb"}, {Jid: "a\n:0"}}})
	wantCompletions(t, "status ", inOrder)
	gateway.handle("/jobs/overview", hangUp)
	wantCompletions(t, "status ", inOrder)
}

func TestCompletionOfFilesAndFlags(t *testing.T) {
	for _, line := range []string{"run ", "submit ", "validate ", "upgrade abc ", "dispatcher --job "} {
		wantCompletions(t, line, cobra.ShellCompDirectiveFilterFileExt, "yaml", "yml", "json")
	}
	for _, line := range []string{"stop abc ", "serve --checkpoint-dir ", "serve --allow-path ", "submit --from "} {
		wantCompletions(t, line, cobra.ShellCompDirectiveFilterDirs)
	}
	wantCompletions(t, "list --tls-ca ", cobra.ShellCompDirectiveDefault)
	wantCompletions(t, "list --token ", cobra.ShellCompDirectiveNoFileComp)
	wantCompletions(t, "taskmanager --log-level ", inOrder, "debug", "info", "warn", "error")
	wantCompletions(t, "serve --log-format j", inOrder, "json")
	wantCompletions(t, "completion z", inOrder, "zsh")
	wantCompletions(t, "help canc", cobra.ShellCompDirectiveNoFileComp, "cancel\tCancel a job")

	path := writeJobFile(t, gatewaytest.Enriched+"# $${literal} ${secret:KEY}\n")
	wantCompletions(t, "run "+path+" -p ", joined, "table=")
	wantCompletions(t, "dispatcher --job "+path+" -p ", joined, "table=")
	wantCompletions(t, "submit "+path+" --drop-state ", inOrder, "sales", "enriched", "out")
	wantCompletions(t, "validate -D scheduler-m", joined, "scheduler-mode=")
}
