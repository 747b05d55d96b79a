//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

var scalingRecords = flag.Int("scaling-records", 100_000_000, "the shorter of the two inputs of WindowSum that are compared")

// TestScaling compares WindowSum with itself.
func TestScaling(t *testing.T) {
	neap := twoSlots(t)
	onCores := func(cores int) contender {
		pinned := layout{binary: pin(t, neap.binary, cores), taskManagers: 1, slots: cores}
		return func(t *testing.T) float64 {
			return pinned.start(t).runEndless(windowSumJob(t), nil).millionsPerSecond()
		}
	}
	withKeys := func(keys int) contender {
		return func(t *testing.T) float64 {
			return neap.start(t).runEndless(windowSumJob(t), harness.Params{"keys": strconv.Itoa(keys)}).cpuNanosPerRecord()
		}
	}
	over := func(records int) contender {
		return func(t *testing.T) float64 {
			return neap.start(t).runToEnd(windowSumJob(t), harness.Params{"records": strconv.Itoa(records)}, records).cpuNanosPerRecord()
		}
	}
	newContest(t, "M records a second", "Two", "One").run(t, "cores", onCores(2), onCores(1))
	table := newContest(t, "CPU time per record, ns", "Tenfold", "Base")
	table.run(t, "keys", withKeys(10*windowSumKeys), withKeys(windowSumKeys))
	table.run(t, "input", over(10**scalingRecords), over(*scalingRecords))
}

// pin confines a binary to the first cores from its exec on, so that Go's runtime sizes itself for them.
func pin(t *testing.T, binary harness.Binary, cores int) harness.Binary {
	script := filepath.Join(t.TempDir(), "pinned-neap")
	harness.Must(t, os.WriteFile(script, fmt.Appendf(nil, "#!/bin/sh\nexec taskset --cpu-list 0-%d '%s' \"$@\"\n", cores-1, binary), 0o755))
	return harness.Binary(script)
}
