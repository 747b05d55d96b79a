package process

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

const soundJob = `name: sound
vertices:
  - id: cars
    source: {generator: {cars: {readings: 1}}}
  - id: fastest
    input: cars
    window:
      key-by: car
      global: {trigger: {delta: {of: distance, threshold: 50}}}
      max-by: speed
  - id: results
    input: fastest
    sink: {discard: {}}
`

func requireBadRequest(t *testing.T, answer *api.SubmitJobResponse, mentions ...string) {
	t.Helper()
	if answer.StatusCode() != http.StatusBadRequest || answer.JSONDefault == nil {
		t.Fatalf("the gateway answered %d %s, want 400 with errors", answer.StatusCode(), answer.Body)
	}
	requireMentions(t, "the gateway's answer", strings.Join(answer.JSONDefault.Errors, "\n"), mentions...)
}

func TestBadJobIsRefusedWithLineAndCause(t *testing.T) {
	server := harness.NewSandbox(t).Serve("--slots", "0")
	server.Start("validate", server.Write("sound.yaml", soundJob)).AwaitExit(0)

	for _, bad := range []struct {
		name, sound, spoilt string
		line                int
		cause               []string
	}{
		{"malformed", "key-by: car", "key-by: car: speed", 8, []string{"quote"}},
		{"unknown field", "max-by:", "max-bye:", 10, []string{"unknown field", "max-bye", `did you mean "max-by"`}},
		{"cycle", "input: cars", "input: [cars, fastest]", 6, []string{"cycle", "fastest"}},
		{"unknown column", "max-by: speed", "max-by: sped", 10, []string{"column", "sped", "speed"}},
	} {
		t.Run(bad.name, func(t *testing.T) {
			s := harness.NewSandbox(t)
			file := s.Write("bad.yaml", strings.Replace(soundJob, bad.sound, bad.spoilt, 1))
			for _, p := range []*harness.Process{
				s.Start("validate", file), s.StartRun(file), s.Start("submit", "--url", server.Gateway.URL, file),
			} {
				p.AwaitExit(2)
				requireMentions(t, p.String(), p.Stderr(), append(bad.cause, fmt.Sprintf("bad.yaml:%d:", bad.line))...)
			}
			answer := harness.NewGateway(t, server.Gateway.URL).Post(file, nil)
			requireBadRequest(t, answer, append(bad.cause, fmt.Sprintf("line %d,", bad.line))...)
		})
	}
	server.Gateway.AwaitJobs(0)
}

func TestPathOutsideTheAllowedOnesIsRefused(t *testing.T) {
	s := harness.NewSandbox(t)
	w := harness.Synthetic(s)
	c := s.Serve("--slots", "1", "--allow-path", filepath.Dir(w.Input))
	requireBadRequest(t, c.Gateway.Post(w.JobFile, w.Params()), `"results"`, w.Output, "--allow-path")
	c.StartClient("submit", append(w.Params().Flags(), w.JobFile)...).AwaitExit(2)
	c.Gateway.AwaitJobs(0)
	if _, err := os.Stat(w.Output); err == nil {
		t.Errorf("%s was created", w.Output)
	}
}

func TestUnreadableInputFailsTheJobWithoutRestarts(t *testing.T) {
	for _, bad := range []struct {
		name, input string
		mentions    []string
	}{
		{"missing file", "absent.csv", []string{"absent.csv", "no such file"}},
		{"bad row", "cars.csv", []string{"cars.csv, line 3", `column "speed"`, `"fast"`, "BIGINT"}},
	} {
		t.Run(bad.name, func(t *testing.T) {
			s := harness.NewSandbox(t)
			s.Write("cars.csv", "car,speed,distance,ts\n1,40,0,1000\n1,fast,11,2000\n")
			file := harness.InRepository(t, "examples/top-speed-from-file.yaml")
			params := harness.Params{"input": bad.input, "output": "results"}

			run := s.StartRun(file, append(params.Flags(), "--slots", "2")...)
			run.AwaitExit(1)
			requireMentions(t, "the last words of neap run", run.AwaitLog(`(?m)^neap: .*`), append(bad.mentions, `vertex "cars"`)...)

			job := s.Serve("--slots", "2").Gateway.Submit(file, params)
			detail := job.AwaitState(api.JobStatusFAILED)
			if detail.Restarts != 0 || detail.Failure == nil {
				t.Fatalf("want a failure and no restart, and got %+v", detail)
			}
			requireMentions(t, "the job's failure", *detail.Failure, append(bad.mentions, `vertex "cars"`)...)
			requireMentions(t, "the exception", job.RequireExceptions(1)[0].Stacktrace, bad.mentions...)
		})
	}
}
