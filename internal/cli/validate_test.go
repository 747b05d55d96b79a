package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

var misspeltColumn = strings.Replace(gatewaytest.TopSpeed, "max-by: speed", "max-by: sped", 1)

func writeJobFile(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "job.yaml")
	if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func decodeOutput[Document any](t *testing.T, o outcome) Document {
	t.Helper()
	o.succeeds(t)
	var document Document
	if err := json.Unmarshal([]byte(o.stdout), &document); err != nil {
		t.Fatalf("%v in:\n%s", err, o.stdout)
	}
	return document
}

func TestValidatePrintsChainsAndColumns(t *testing.T) {
	const want = `renamed is valid: 3 vertices in 2 chains

CHAIN  PARALLELISM  VERTEX   COLUMNS
1      1 to 2       cars     car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP
2      2 to 6       fastest  car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP
2      2 to 6       out      car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP
`
	if got := invoke(t, "", "validate", writeJobFile(t, gatewaytest.TopSpeed), "-p", "name=renamed"); got != (outcome{stdout: want}) {
		t.Errorf("got %+v, want:\n%s", got, want)
	}
	outline := decodeOutput[planOutline](t, invoke(t, gatewaytest.TopSpeed, "validate", "-", "--json"))
	if got := outline.Chains[1].Vertices[1]; got.ID != "out" || got.Columns[2] != (columnOutline{Name: "distance", Type: "DOUBLE"}) {
		t.Errorf("the sink is %+v", got)
	}
}

func TestBadJobsExitWithTwo(t *testing.T) {
	path := writeJobFile(t, misspeltColumn)
	invoke(t, "", "validate", path).fails(t, exitBadUsage, path+":16:", "sped", `did you mean "speed"?`)
	invoke(t, misspeltColumn, "validate", "-").fails(t, exitBadUsage, "<stdin>:16:")
	invoke(t, gatewaytest.TopSpeed, "validate", "-", "-Dscheduler-mod=reactive").fails(t, exitBadUsage, "scheduler-mode")
	invoke(t, gatewaytest.TopSpeed, "validate", "-", "-p", "unused=1").fails(t, exitBadUsage, "unused")
	invoke(t, gatewaytest.TopSpeed+strings.Repeat("#", jobspec.MaxSize), "validate", "-").fails(t, exitBadUsage, "<stdin>")
	invoke(t, "", "validate", path+".gone").fails(t, exitBadUsage, "cannot read the job file "+path+".gone: no such file")
	invoke(t, "", "validate", filepath.Dir(path)).fails(t, exitBadUsage, "is a directory")
}

func TestWaitingOnStandardInputCanBeInterrupted(t *testing.T) {
	stdin, writer := io.Pipe()
	defer writer.Close()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var stderr bytes.Buffer
	code := Main(ctx, []string{"validate", "-"}, stdin, io.Discard, &stderr)
	outcome{code: code, stderr: stderr.String()}.fails(t, exitFailure, "interrupted")
}
