package cli

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

// unruly would set a window's title, clear the screen twice, reverse a line and overwrite it.
const unruly = "a\x1b]0;title\a\x1b[2J\u009b2J\u202e\u2066\u200f\u2028\r\b\x7f\x00z"

// wantOnlyText has its own list of what is not text, so that it does not share a mistake with steers.
func wantOnlyText(t interface{ Errorf(string, ...any) }, printed string) {
	forbidden := func(r rune) bool {
		return (r < 0x20 && r != '\n' && r != '\t') || (r >= 0x7f && r <= 0x9f) || r == 0x61c || r == 0x200e || r == 0x200f ||
			(r >= 0x2028 && r <= 0x202e) || (r >= 0x2066 && r <= 0x2069)
	}
	if strings.ContainsFunc(printed, forbidden) || !utf8.ValidString(printed) {
		t.Errorf("this is not only text: %q", printed)
	}
}

func TestEscapingLeavesOnlyTextAndKeepsTheMeaningOfJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.OneOf(rapid.Rune(), rapid.RuneFrom([]rune(unruly+`\"`)))).Draw(t, "text")
		wantOnlyText(t, escaped(text+string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))))
		var printed strings.Builder
		var decoded string
		if err := printJSON(&printed, text); err != nil || json.Unmarshal([]byte(printed.String()), &decoded) != nil || decoded != text {
			t.Fatalf("%q was printed as %q: %v", text, printed.String(), err)
		}
		wantOnlyText(t, printed.String())
	})
	const ordinary = "注文 é שלום می\u200cخواهم 👩\u200d💻"
	if got := escaped(ordinary); got != ordinary {
		t.Errorf("%q became %q", ordinary, got)
	}
}

// unrulyCommands has a gateway put unruly text wherever it can, and returns commands that each show some.
func unrulyCommands(t *testing.T) [][]string {
	gateway := startScriptedGateway(t)
	gateway.setJob(func(job *api.JobDetail) {
		job.Name, job.State, job.Failure, job.Waiting = unruly+"\nforged", api.JobStatusFAILED, new(unruly), new("w"+unruly)
		job.Vertices = []api.VertexDetail{{Id: unruly, Chain: unruly, Blocked: new(unruly), Rows: api.RowCounts{Bad: 1}}}
	})
	gateway.set("/jobs/overview", api.Jobs{Jobs: []api.JobSummary{{Jid: firstID, Name: unruly + "\nforged"}, {Jid: secondID, Name: unruly}}})
	gateway.diagnose(api.DiagnosisCauseENDED, unruly+"\nforged")
	gateway.set(firstJob+"/activity", api.Activity{Vertices: []api.VertexActivity{{Id: unruly}}})
	gateway.setTaskManagers(unruly)
	gateway.set("/advice", api.Advice{Jobs: []api.JobAdvice{{Jid: firstID, Reason: unruly, Chains: []api.ChainAdvice{{Id: unruly, Limit: new(unruly)}}}}})
	gateway.set(firstJob+"/resource-requirements", api.ResourceRequirements{unruly: {}})
	gateway.handle("/jobs", answering(http.StatusAccepted, api.Submitted{Jobid: unruly, Warning: new(unruly)}))
	gateway.handle("/jobs/"+secondID, answering(http.StatusConflict, api.Errors{Errors: []string{unruly}}))
	gateway.handle(firstJob+"/stop", answering(http.StatusAccepted, api.Triggered{RequestId: firstID}))
	gateway.set(firstJob+"/savepoints/"+firstID, api.OperationInfo{
		Status: api.QueueStatus{Id: api.QueueStatusIdCOMPLETED}, Operation: &api.OperationResult{FailureCause: &api.FailureCause{StackTrace: unruly}},
	})
	t.Setenv("NEAP_URL", gateway.URL)
	return [][]string{
		{"list"}, {"list", "--json"}, {"cluster"}, {"cluster", "--json"},
		{"status", firstID}, {"status", firstID, "--json"}, {"status", firstID, "--watch"}, {"status", firstID, "--watch", "--json"},
		{"status", "abc"}, {"cancel", secondID}, {"stop", firstID}, {"rescale", firstID, "--max=1", "--no-wait"},
		{"submit", writeJobFile(t, gatewaytest.TopSpeed)}, {"validate", "/" + strings.ReplaceAll(unruly, "\x00", "")},
		{"validate", writeJobFile(t, gatewaytest.TopSpeed), "-p", "name=\u202e"}, {"list", "--" + unruly}, {"__complete", "status", ""},
	}
}

func TestUnrulyTextStaysTextInEveryCommand(t *testing.T) {
	for _, args := range unrulyCommands(t) {
		got := invoke(t, "", args...)
		printed := got.stdout + got.stderr
		if wantOnlyText(t, printed); !strings.Contains(printed, `\u202e`) || strings.Contains(printed, "\nforged") {
			t.Errorf("%q printed:\n%s", args, printed)
		}
	}
}
