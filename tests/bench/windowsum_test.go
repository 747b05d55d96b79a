//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var (
	jsonRecords    = flag.Int("json-records", 80_000_000, "the records in WindowSum's files, which must outlast Flink's warm-up and measured span")
	checkedRecords = flag.Int("checked-records", 25_000_000, "the records over which WindowSum's outputs are compared; a window holds ten million")
)

// These are as in examples/window-sum.yaml.
const (
	windowSumKeys   = 100_000
	scatter         = 2654435761
	recordsPerMilli = 1000
	windowMillis    = 10_000
)

func windowSumJob(t *testing.T) string     { return harness.InRepository(t, "examples/window-sum.yaml") }
func windowSumJSONJob(t *testing.T) string { return jobFile(t, "window-sum-json.yaml") }

func keyOf(i, keys int) int { return i % keys * scatter % keys }
func valueOf(i int) int     { return i % 997 }

func appendWindowSumEvent(line []byte, i int) []byte {
	line = appendNumber(line, `{"key":`, keyOf(i, windowSumKeys))
	line = appendNumber(line, `,"value":`, valueOf(i))
	return append(appendNumber(line, `,"ts":`, i/recordsPerMilli), '}')
}

func TestWindowSum(t *testing.T) {
	one := twoSlots(t)
	two := layout{binary: one.binary, taskManagers: 2, slots: 1}
	if !t.Run("outputs", func(t *testing.T) { compareWindowSums(t, one, two) }) {
		return
	}
	generated := func(l layout) contender {
		return func(t *testing.T) float64 { return l.start(t).runEndless(windowSumJob(t), nil).millionsPerCPUSecond() }
	}
	table := againstFlink(t, "M records per CPU-second")
	table.run(t, "one taskmanager", generated(one), bigHeapWindowSum(t))
	table.run(t, "two taskmanagers", generated(two), bigHeapWindowSum(t, "--taskmanagers", "2"))
	t.Run("JSON files", func(t *testing.T) {
		events := writeEvents(t, *jsonRecords, appendWindowSumEvent)
		// Neap would use up the input before a warm-up ended, so it is charged for the whole job.
		table.alternate(t, "JSON files", func(t *testing.T) float64 {
			return one.start(t, events.folder).runToEnd(windowSumJSONJob(t), harness.Params{"input": events.folder}, events.records).millionsPerCPUSecond()
		}, bigHeapWindowSum(t, "--json", events.folder))
	})
}

// bigHeapWindowSum gives Flink its fastest settings.
func bigHeapWindowSum(t *testing.T, options ...string) contender {
	options = append(options, "-Dtaskmanager.memory.process.size=4g", "-Dtaskmanager.memory.managed.size=0m")
	return ifFlink(t, func(t *testing.T) float64 {
		return flinkWindowSum(t, "-XX:+UseParallelGC", options...).PerCPUSecond / 1e6
	})
}

// compareWindowSums requires one answer of a plain loop, of Flink, and of each job that will be timed.
func compareWindowSums(t *testing.T, one, two layout) {
	events, outputs := writeEvents(t, *checkedRecords, appendWindowSumEvent), agreement{first: sumWindows(*checkedRecords), author: "a plain loop"}
	if hasFlink(t) {
		t.Run("Flink", func(t *testing.T) {
			output, _ := runSQL(t, "window-sum.table.sql", "window-sum.sql", events)
			outputs.require(t, output)
		})
	}
	bounded := harness.Params{"records": strconv.Itoa(events.records)}
	for _, variant := range []struct {
		name   string
		layout layout
		file   string
		params harness.Params
	}{
		{"one taskmanager", one, windowSumJob(t), bounded},
		{"two taskmanagers", two, windowSumJob(t), bounded},
		{"JSON", one, windowSumJSONJob(t), harness.Params{"input": events.folder}},
	} {
		t.Run(variant.name, func(t *testing.T) {
			job, err := os.ReadFile(variant.file)
			harness.Must(t, err)
			c := variant.layout.start(t, events.folder)
			toFiles := strings.Replace(string(job), "discard: {}", "file: {path: results, format: json}", 1)
			c.runToEnd(c.Write("job.yaml", toFiles), variant.params, events.records)
			outputs.require(t, digestOf(t, filepath.Join(c.Dir, "results")))
		})
	}
}

func sumWindows(records int) (output digest) {
	const perWindow = windowMillis * recordsPerMilli
	for first := 0; first < records; first += perWindow {
		sums := make([]struct{ records, total int }, windowSumKeys)
		for i := first; i < min(first+perWindow, records); i++ {
			sum := &sums[keyOf(i, windowSumKeys)]
			sum.records, sum.total = sum.records+1, sum.total+valueOf(i)
		}
		end := time.UnixMilli(int64(first/recordsPerMilli + windowMillis)).UTC().Format(time.RFC3339)
		for key, sum := range sums {
			if sum.records > 0 {
				output.add(fmt.Appendf(nil, `{"id":%d,"window_end":%q,"records":%d,"total":%d}`, key, end, sum.records, sum.total))
			}
		}
	}
	return output
}
