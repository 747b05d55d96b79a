package cli

import (
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func TestUnrulyTextStaysTextOnATerminal(t *testing.T) {
	for _, args := range unrulyCommands(t) {
		terminal := openPTY(t, 300, 50)
		t.Setenv("NO_COLOR", "1")
		shown := terminal.run(t, args...)
		if wantOnlyText(t, strings.ReplaceAll(terminal.sent(), "\r\n", "\n")); !strings.Contains(shown, `\u202e`) {
			t.Errorf("%q shows:\n%s", args, shown)
		}
	}
}

func TestASavepointsPathIsExactForAScriptAndEscapedForATerminal(t *testing.T) {
	const path = "s3://bucket/\x1b[2J"
	gateway := startScriptedGateway(t)
	gateway.handle(firstJob+"/stop", answering(http.StatusAccepted, api.Triggered{RequestId: firstID}))
	gateway.set(firstJob+"/savepoints/"+firstID, api.OperationInfo{
		Status: api.QueueStatus{Id: api.QueueStatusIdCOMPLETED}, Operation: &api.OperationResult{Location: new(path)},
	})
	if got := against(t, gateway.URL, "stop", firstID); got != (outcome{stdout: path + "\n"}) {
		t.Errorf("a script gets %+v", got)
	}
	if got := openPTY(t, 80, 24).run(t, "stop", firstID, "--url", gateway.URL); got != `s3://bucket/\u001b[2J`+"\n" {
		t.Errorf("a terminal shows %q", got)
	}
}

func TestColourAndTheBarNeedATerminalThatWantsThem(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.diagnose(api.DiagnosisCauseSINKBLOCKED, "the sink is blocked")
	gateway.setProgress(0.5)
	for name, test := range map[string]struct {
		variable, value       string
		quietErr, colour, bar bool
	}{
		"terminal":   {variable: "TERM", value: "xterm", colour: true, bar: true},
		"NO_COLOR":   {variable: "NO_COLOR", value: "1", bar: true},
		"dumb":       {variable: "TERM", value: "dumb"},
		"redirected": {variable: "TERM", value: "xterm", quietErr: true, colour: true},
	} {
		t.Run(name, func(t *testing.T) {
			terminal := openPTY(t, 80, 24)
			t.Setenv(test.variable, test.value)
			stderr := io.Writer(terminal.File)
			if test.quietErr {
				stderr = io.Discard
			}
			launch(t, "", terminal.File, stderr, "status", "abc", "--url", gateway.URL).awaitExit(t, exitSuccess)
			terminal.drain()
			wantPhrases(t, terminal.shown(), []string{"Diagnosis: the sink is blocked", "50% read, 12s left"})
			sent := terminal.sent()
			if strings.Contains(sent, "\x1b") != test.colour || strings.Contains(sent, "[====") != test.bar {
				t.Errorf("the terminal was sent %q", sent)
			}
		})
	}
}

func TestOutputFitsANarrowTerminal(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.diagnose(api.DiagnosisCauseNOINPUT, strings.Repeat("nothing arrives ", 12))
	gateway.set(firstJob+"/rescales", api.Rescales{Rescales: []api.Rescale{{Cause: api.RescaleCauseNEWRESOURCEAVAILABLE, Status: api.RescaleStatusCOMPLETED}}})
	const twin = "abc10000009000000000000000000000"
	gateway.set("/jobs/overview", api.Jobs{Jobs: []api.JobSummary{{Jid: firstID, Name: strings.Repeat("注文", 40), State: api.JobStatusRUNNING}, {Jid: twin}}})
	t.Setenv("NEAP_URL", gateway.URL)
	for command, phrase := range map[string]string{
		"list": "abc10000000 注文注文", "status " + firstID: strings.Repeat("nothing arrives ", 12), "help status": "how often --watch asks",
	} {
		terminal := openPTY(t, 80, 24)
		wantPhrases(t, terminal.run(t, strings.Fields(command)...), []string{phrase})
		terminal.wantNoLineTooLong(t)
	}
	wantPhrases(t, openPTY(t, 300, 24).run(t, "list"), []string{"SCHEDULER", firstID + " " + strings.Repeat("注文", 40)})
}

func TestWatchRedrawsATerminalAndGivesItBack(t *testing.T) {
	const rows = 12
	gateway, terminal := startScriptedGateway(t), openPTY(t, 100, rows)
	_, _ = terminal.WriteString("$ earlier\n")
	gateway.setProgress(0.25)
	gateway.diagnose(api.DiagnosisCauseNOINPUT, "nothing arrives")
	watch := terminal.launch(t, "", watchArgs(gateway)...)
	awaitText(t, terminal.shown, "nothing arrives")

	gateway.handle(firstJob, hangUp)
	awaitText(t, terminal.shown, "ends with its job. Job: orders")
	gateway.setProgress(0.75)
	gateway.diagnose(api.DiagnosisCauseOK, "output flows")
	gateway.setJob(func(*api.JobDetail) {})
	pollUntil(t, func() bool {
		shown := terminal.shown()
		return strings.HasPrefix(shown, "Job:") && strings.Count(shown, "Job:") == 1 && strings.Count(shown, "\n") == rows-1 &&
			strings.Contains(shown, "output flows") && strings.Contains(shown, "] 75% read") && strings.Contains(shown, "more lines do not fit")
	}, terminal.shown)

	watch.interrupt()
	watch.awaitExit(t, exitFailure)
	terminal.drain()
	wantPhrases(t, terminal.shown(), []string{"$ earlier Job: orders", "output flows", "TASKMANAGERS", "interrupted; job " + firstID + " is not affected"})
}

func TestAWaitShowsProgressAndLeavesNoTrace(t *testing.T) {
	gateway := startScriptedGateway(t)
	gateway.setProgress(0.5)
	gateway.handle(firstJob, answering(http.StatusAccepted, api.Empty{}))
	gateway.set(firstJob+"/status", api.JobStatusInfo{Status: api.JobStatusCANCELLING})
	terminal := openPTY(t, 80, 24)
	cancel := terminal.launch(t, "", "cancel", firstID, "--url", gateway.URL)
	awaitText(t, terminal.shown, "Waiting to cancel job abc10000 [==========> ] 50% read, 12s left")
	terminal.wantNoLineTooLong(t)
	gateway.set(firstJob+"/status", api.JobStatusInfo{Status: api.JobStatusCANCELED})
	cancel.awaitExit(t, exitSuccess)
	if terminal.drain(); terminal.shown() != firstID+" CANCELED\n" {
		t.Errorf("the terminal shows %q", terminal.shown())
	}
}

func TestSubmitSaysWhyItsWaitIsLong(t *testing.T) {
	gateway, terminal := startScriptedGateway(t), openPTY(t, 80, 24)
	gateway.handle("/jobs", answering(http.StatusAccepted, api.Submitted{Jobid: firstID}))
	gateway.diagnose(api.DiagnosisCauseWAITINGFORSLOTS, "the job needs 2 more slots")
	submit := terminal.launch(t, gatewaytest.TopSpeed, "submit", "-", "--wait", "--url", gateway.URL)
	awaitText(t, terminal.shown, firstID+" the job needs 2 more slots")
	gateway.setProgress(0.5)
	gateway.diagnose(api.DiagnosisCauseOK, "output flows")
	awaitText(t, terminal.shown, firstID+" Waiting for job abc10000 [===")
	gateway.setJob(finished)
	submit.awaitExit(t, exitSuccess)
	if terminal.drain(); !regexp.MustCompile(`^\w+\nJob \w+ is FINISHED after \S+\n$`).MatchString(terminal.shown()) {
		t.Errorf("the terminal shows %q", terminal.shown())
	}
}

func TestTheFooterNeverMixesWithEitherStream(t *testing.T) {
	const lines = 300
	terminal := openPTY(t, 40, 24)
	stdout, stderr := guardStreams(terminal.File, terminal.File)
	screenOf(stderr).setFooter("a footer")
	_, _ = io.WriteString(stdout, "half a ")
	screenOf(stderr).setFooter("a footer")
	_, _ = io.WriteString(stdout, "line\n")
	var writers sync.WaitGroup
	for _, stream := range []io.Writer{stdout, stderr} {
		writers.Go(func() {
			for range lines {
				_, _ = io.WriteString(stream, "row\n")
			}
		})
	}
	for i := range lines {
		screenOf(stderr).setFooter(strings.Repeat("#", i))
	}
	writers.Wait()
	terminal.drain()
	if want := "half a line\n" + strings.Repeat("row\n", 2*lines) + strings.Repeat("#", 34) + "..."; terminal.shown() != want {
		t.Errorf("the terminal shows:\n%s", terminal.shown())
	}
}

// longCount is bounded, and takes far longer than any test. Its rows hold a bidi override.
const longCount = `
name: counting
vertices:
  - {id: numbers, source: {generator: {sequence: {count: 100000, select: [i, "'\u202e' AS s"]}}, rate: 50}}
  - {id: shown, input: numbers, sink: {print: {}}}
`

func runLongCount(t *testing.T, stdout, stderr io.Writer, flags ...string) *launched {
	args := []string{"run", "-", "--slots", "1", "--listen", freeLoopbackPort, "--nats-listen", freeLoopbackPort, "--checkpoint-dir", t.TempDir()}
	return launch(t, longCount, stdout, stderr, append(args, flags...)...)
}

func TestRunShowsABarBelowItsRowsAndLogs(t *testing.T) {
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	terminal := openPTY(t, 80, 24)
	run := runLongCount(t, terminal.File, terminal.File, "--token", "sesame",
		"--tls-cert", writePEMBlock(t, "CERTIFICATE", donor.Certificate().Raw), "--tls-key", writePEMBlock(t, "PRIVATE KEY", key))
	// Rows have come since the bar was first drawn, and it is below them.
	pollUntil(t, func() bool {
		_, since, _ := strings.Cut(terminal.sent(), "% read")
		return strings.Count(since, `{"i":`) > 10 && regexp.MustCompile(`\ncounting \[=*> +\] \d+% read[^\n]*$`).MatchString(terminal.shown())
	}, terminal.shown)
	run.interrupt()
	run.awaitExit(t, exitSuccess)
	terminal.drain()

	shown := terminal.shown()
	wantOnlyText(t, shown)
	wantPhrases(t, shown, []string{"https://", "Resume with:"})
	for line := range strings.Lines(shown) {
		var row struct{ S string }
		garbled := strings.Contains(line, `"i":`) && (json.Unmarshal([]byte(line), &row) != nil || row.S != "\u202e")
		if garbled || strings.Contains(line, "% read") || strings.Contains(line, "counting [") {
			t.Errorf("this line is garbled: %q", line)
		}
	}
}

// Whatever reads a pipe may print the rows to the terminal, at moments that the bar cannot know.
func TestRunShowsNoBarBesideAPipeOfRows(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = writer.Close(), reader.Close() })
	var rows liveOutput
	go func() { _, _ = io.Copy(&rows, reader) }()
	terminal := openPTY(t, 80, 24)
	run := runLongCount(t, writer, terminal.File)
	// At its rate, these take several times as long as a bar does to appear.
	pollUntil(t, func() bool { return strings.Count(rows.String(), "\"s\":\"\u202e\"") > 150 }, func() string { return fmt.Sprint(rows.String(), terminal.shown()) })
	run.interrupt()
	run.awaitExit(t, exitSuccess)
	if terminal.drain(); strings.Contains(terminal.sent(), "\x1b") {
		t.Errorf("the terminal was sent %q", terminal.sent())
	}
}
