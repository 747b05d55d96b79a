//go:build bench

package bench

import (
	"flag"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var settling = flag.Duration("settling", 10*time.Second, "how long a cluster is left alone before it counts as idle")

func TestFirstRecord(t *testing.T) {
	binary, job := twoSlots(t).binary, jobFile(t, "first-record.yaml")
	againstFlink(t, "Seconds").run(t, "to the first record", func(t *testing.T) float64 {
		s, began := harness.NewSandbox(t), time.Now()
		run := s.StartBinary(binary, "run", job, "--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir)
		// The harness's own waits are too coarse for this.
		for ; !strings.Contains(run.Stdout(), `"records":1}`); time.Sleep(time.Millisecond) {
			if run.Exited() || time.Since(began) > harness.Patience {
				t.Fatal("no record came")
			}
		}
		return time.Since(began).Seconds()
	}, ifFlink(t, func(t *testing.T) float64 {
		with := func(profile string) float64 {
			return measureFlink[flinkFigures](t, "", "startup", "--profile", profile, "--seconds", "1").FirstRecord
		}
		// Which is faster depends on whether the TaskManager has to retry its registration.
		return min(with("default"), with("tuned"))
	}))
}

// TestTaskManagerRSS leaves Flink at its stock size. Under load it sets Neap's peak against Flink's last reading.
func TestTaskManagerRSS(t *testing.T) {
	neap, table := twoSlots(t), againstFlink(t, "A taskmanager's RSS, MB")
	table.run(t, "idle", func(t *testing.T) float64 {
		c := neap.start(t)
		time.Sleep(*settling)
		return residentMegabytes(t, c.taskManagers[0])
	}, ifFlink(t, func(t *testing.T) float64 {
		return measureFlink[flinkFigures](t, "", "idle", "--seconds", wholeSeconds(*settling)).Megabytes[1]
	}))
	table.run(t, "WindowSum", func(t *testing.T) float64 {
		c := neap.start(t)
		c.runEndless(windowSumJob(t), nil)
		return c.peakMegabytes()
	}, ifFlink(t, func(t *testing.T) float64 { return flinkWindowSum(t, "").Megabytes[1] }))
}
