//go:build bench

package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var flinkWarmUp = flag.Duration("flink-warm-up", 15*time.Second, "how long Flink's WindowSum runs before it is measured")

func hasFlink(t *testing.T) bool {
	_, found := harness.InPeer(t, "flink")
	return found
}

func ifFlink(t *testing.T, flink contender) contender {
	if !hasFlink(t) {
		return nil
	}
	return flink
}

// peerCommand is a program of Flink's harness. Its Stderr is a buffer.
func peerCommand(t *testing.T, name, jvmFlags string, args ...string) *exec.Cmd {
	program, _ := harness.InPeer(t, name)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(cmd.Environ(), "FLINK_PEER_JVM="+jvmFlags, "FLINK_PEER_WORK="+t.TempDir())
	cmd.Stderr, cmd.Cancel = &bytes.Buffer{}, func() error { return cmd.Process.Signal(syscall.SIGTERM) } // So that it ends Flink's processes.
	return cmd
}

func requireSuccess(t *testing.T, cmd *exec.Cmd, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, cmd.Stderr)
	}
}

// measureFlink runs a scenario of Flink's harness, and decodes the line that it prints.
func measureFlink[Figures any](t *testing.T, jvmFlags string, args ...string) (figures Figures) {
	cmd := peerCommand(t, "measure", jvmFlags, args...)
	line, err := cmd.Output()
	requireSuccess(t, cmd, err)
	t.Logf("%s", line)
	harness.Must(t, json.Unmarshal(line, &figures))
	return figures
}

// flinkFigures holds those that a scenario gives.
type flinkFigures struct {
	PerCPUSecond float64 `json:"records_per_cpu_s"`
	FirstRecord  float64 `json:"first_record_s"`
	// Megabytes is the RSS of the JobManager, and then of each TaskManager.
	Megabytes []float64 `json:"rss_mb"`
}

func flinkWindowSum(t *testing.T, jvmFlags string, options ...string) flinkFigures {
	spans := []string{"throughput", "--warmup", wholeSeconds(*flinkWarmUp), "--seconds", wholeSeconds(*measured)}
	return measureFlink[flinkFigures](t, jvmFlags, slices.Concat(spans, options)...)
}

func wholeSeconds(span time.Duration) string { return fmt.Sprintf("%.0f", span.Seconds()) }
