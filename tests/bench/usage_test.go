//go:build bench

// Package bench measures real processes from outside, on Linux. It reports figures, and asserts only that results are exact.
package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

var repetitions = flag.Int("repetitions", 3, "how many runs a median is taken of")

const ticksPerSecond = 100

func TestMain(m *testing.M) {
	harness.Benchmarking = true
	os.Exit(harness.Main(m))
}

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func number(t *testing.T, text string) float64 {
	t.Helper()
	value, err := strconv.ParseFloat(text, 64)
	harness.Must(t, err)
	return value
}

func procFile(t *testing.T, p *harness.Process, name string) string {
	t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), name))
	harness.Must(t, err)
	return string(text)
}

// cpuSeconds sums the user and the system time of some processes.
func cpuSeconds(t *testing.T, processes ...*harness.Process) (seconds float64) {
	t.Helper()
	for _, p := range processes {
		seconds += cpuSecondsIn(t, procFile(t, p, "stat"))
	}
	return seconds
}

// cpuSecondsIn reads the stat file of a process or a thread.
func cpuSecondsIn(t *testing.T, stat string) float64 {
	t.Helper()
	const userTicks, systemTicks = 11, 12
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	return (number(t, fields[userTicks]) + number(t, fields[systemTicks])) / ticksPerSecond
}

// othersCPUSeconds is the machine's busy time, stolen time included, less that of this process and its ended children.
func othersCPUSeconds(t *testing.T) (seconds float64) {
	t.Helper()
	stat, err := os.ReadFile("/proc/stat")
	harness.Must(t, err)
	fields := strings.Fields(string(stat))
	for _, busy := range []int{1, 2, 3, 6, 7, 8} {
		seconds += number(t, fields[busy]) / ticksPerSecond
	}
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		harness.Must(t, syscall.Getrusage(who, &usage))
		seconds -= float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
	}
	return seconds
}

var (
	peakSize     = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	residentSize = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)
)

// megabytesIn reads a status file. That of a process that has ended has no sizes, and gives 0.
func megabytesIn(t *testing.T, status string, size *regexp.Regexp) float64 {
	t.Helper()
	if match := size.FindStringSubmatch(status); match != nil {
		return number(t, match[1]) / 1024
	}
	return 0
}

func peakMegabytes(t *testing.T, p *harness.Process) float64 {
	t.Helper()
	return megabytesIn(t, procFile(t, p, "status"), peakSize)
}

func residentMegabytes(t *testing.T, p *harness.Process) float64 {
	t.Helper()
	return megabytesIn(t, procFile(t, p, "status"), residentSize)
}

// recordsInto returns how many records have entered a chain on a taskmanager.
func recordsInto(t *testing.T, taskManager *harness.Process, chain string) (records float64) {
	t.Helper()
	response, err := http.Get("http://" + taskManager.Address() + "/metrics")
	harness.Must(t, err)
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	harness.Must(t, err)
	subtasks := regexp.MustCompile(`neap_task_records_in_total\{.*vertex="`+chain+`"\} (\S+)`).FindAllSubmatch(metrics, -1)
	if subtasks == nil {
		t.Fatalf("the taskmanager counts no records of %s", chain)
	}
	for _, match := range subtasks {
		records += number(t, string(match[1]))
	}
	return records
}
