//go:build bench

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var sqlWarmUp = flag.Duration("sql-warm-up", 10*time.Second, "the least time that Flink SQL reads its input before it is measured")

const (
	// The heap is touched at the start, so that its page faults are not measured. Compiler threads that never end can be accounted for.
	sqlJVM         = "-XX:+UseParallelGC -Xms6g -Xmx6g -Xmn3g -XX:+AlwaysPreTouch -XX:-UseDynamicNumberOfCompilerThreads"
	sampleInterval = 250 * time.Millisecond
	shortestSpan   = 8 * time.Second
)

// Windows aggregate in two phases by default, in buffers of managed memory, of which a local Flink has little.
var sqlSettings = []string{
	"-Dparallelism.default=2",
	"-Dexecution.checkpointing.interval=10s",
	"-Dexecution.checkpointing.mode=EXACTLY_ONCE",
	"-Drestart-strategy.type=none",
	"-Dpipeline.object-reuse=true",
	"-Dpipeline.generic-types=true",
	"-Dtaskmanager.memory.managed.size=1g",
}

// runSQL runs a query to its end in one JVM. It returns the output, and readings from the time in which Flink was reading.
func runSQL(t *testing.T, table, query string, from eventFiles) (digest, []meter) {
	output := filepath.Join(t.TempDir(), "results")
	cmd := peerCommand(t, "flink", sqlJVM, slices.Concat([]string{"local", "Sql"}, sqlSettings,
		[]string{"--table", jobFile(t, table), "--query", jobFile(t, query), "--input", from.folder, "--output", output})...)
	harness.Must(t, cmd.Start())
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()

	jvm := &watchedJVM{t: t, proc: fmt.Sprint("/proc/", cmd.Process.Pid), input: from, began: time.Now(), offsets: map[string]float64{}}
	var readings []meter
	for {
		select {
		case err := <-ended:
			requireSuccess(t, cmd, err)
			return digestOf(t, output), readings
		case <-time.After(sampleInterval):
			if reading, isReading := jvm.read(); isReading {
				readings = append(readings, reading)
			}
		}
	}
}

// afterWarmUp leaves out the JVM's start, the planning, the warm-up, and all that follows the end of the input.
// The warm-up is also half of the input at least, since a busy or slow machine takes longer to compile the same code.
func afterWarmUp(t *testing.T, readings []meter, input eventFiles) meter {
	warm := slices.IndexFunc(readings, func(m meter) bool {
		return m.since(readings[0]).elapsed >= *sqlWarmUp && m.records >= float64(input.records)/2
	})
	if warm < 0 || warm == len(readings)-1 {
		t.Fatal("Flink read all of its input while it warmed up; raise -auction-scale")
	}
	span := readings[len(readings)-1].since(readings[warm])
	if span.log(t); span.elapsed < shortestSpan {
		t.Logf("distrust a span of under %v; raise -auction-scale", shortestSpan)
	}
	return span
}

// watchedJVM is seen through /proc. Its threads and its files may go at any moment, so an error there only means that they have.
type watchedJVM struct {
	t       *testing.T
	proc    string
	input   eventFiles
	began   time.Time
	offsets map[string]float64
}

// read returns false unless a file of the input is open. Records are reckoned from bytes, since the mix of events is even.
func (j *watchedJVM) read() (meter, bool) {
	// In this order, a file that is open shows that the CPU time is that of a live process.
	cpu, open := j.cpuSecondsLessJIT(), j.openOffsets()
	var done float64
	for file, size := range j.input.sizes {
		offset, isOpen := open[file]
		if !isOpen && j.offsets[file] > 0 {
			offset = size
		}
		if offset < j.offsets[file] {
			j.t.Errorf("Flink reads %s for a second time, which is unfair to it", file)
		}
		j.offsets[file], done = offset, done+offset
	}
	return meter{done / j.input.bytes() * float64(j.input.records), cpu, time.Since(j.began)}, len(open) > 0
}

var fileOffset = regexp.MustCompile(`^pos:\s*(\d+)`)

func (j *watchedJVM) openOffsets() map[string]float64 {
	offsets := map[string]float64{}
	descriptors, _ := os.ReadDir(j.proc + "/fd")
	for _, descriptor := range descriptors {
		file, _ := os.Readlink(j.proc + "/fd/" + descriptor.Name())
		if _, isInput := j.input.sizes[file]; !isInput {
			continue
		}
		if _, twice := offsets[file]; twice {
			j.t.Errorf("Flink has two readers of %s, which is unfair to it", file)
		}
		info, _ := os.ReadFile(j.proc + "/fdinfo/" + descriptor.Name())
		if match := fileOffset.FindSubmatch(info); match != nil {
			offsets[file] = number(j.t, string(match[1]))
		}
	}
	return offsets
}

// cpuSecondsLessJIT spares Flink the compiling that goes on after the warm-up, which a long job would not notice.
func (j *watchedJVM) cpuSecondsLessJIT() float64 {
	stat, err := os.ReadFile(j.proc + "/stat")
	if err != nil {
		return 0
	}
	seconds := cpuSecondsIn(j.t, string(stat))
	threads, _ := os.ReadDir(j.proc + "/task")
	for _, thread := range threads {
		if stat, _ := os.ReadFile(j.proc + "/task/" + thread.Name() + "/stat"); strings.Contains(string(stat), " CompilerThre)") {
			seconds -= cpuSecondsIn(j.t, string(stat))
		}
	}
	return seconds
}
