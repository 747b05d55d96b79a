//go:build bench

package bench

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

var (
	stepList    = flag.String("steps", "steady,out,term,out,kill,out,stop", "what KeyedCount goes through, from one taskmanager")
	rewriteRate = flag.Int("rewrite-rate", 50_000, "the records a second of RewrittenState")
	rewrites    = flag.Int("rewrites", 3, "how often RewrittenState rewrites every key before it rescales")
)

var sizes = []struct {
	name      string
	megabytes int
}{{"none", 0}, {"256MB", 256}, {"1GB", 1024}}

func TestKeyedCount(t *testing.T) {
	steps, binary := checkedSteps(t), buildKeyedCount(t)
	var table comparison
	var peaks peakTable
	for _, size := range sizes {
		t.Run(size.name, func(t *testing.T) {
			neap := peaks.repeat(t, size.name, func(t *testing.T) runFigures { return runNeap(t, binary, generated, size.megabytes, steps) })
			var flink []stepFigures
			if hasFlink(t) {
				flink = repeat(t, "flink", func(t *testing.T) runFigures { return runFlink(t, size.megabytes) })
			}
			table.add(size.name, steps, neap, flink)
		})
	}
	fmt.Print(table)
	peaks.print()
}

// TestRewrittenState rescales only when the garbage in the state's logs has reached its steady level.
func TestRewrittenState(t *testing.T) {
	binary := buildKeyedCount(t)
	var peaks peakTable
	peaks.repeat(t, "1GB", func(t *testing.T) runFigures {
		k := startKeyedCount(t, binary, generated, load{megabytes: 1024, rate: *rewriteRate})
		time.Sleep(time.Until(k.due((1 + *rewrites) * k.keys)))
		k.awaitCaughtUp()
		t.Logf("before any rescale, the taskmanager peaked at %.0f MB", k.peakMegabytes)
		return k.goThrough([]string{"out", "term"})
	})
	peaks.print()
}

// peakTable has a row for each size of state.
type peakTable []string

// repeat is [repeat] for Neap, and adds a row.
func (p *peakTable) repeat(t *testing.T, size string, run func(*testing.T) runFigures) []stepFigures {
	var peaks []float64
	steps := repeat(t, "neap", func(t *testing.T) runFigures {
		figures := run(t)
		peaks = append(peaks, figures.peakMegabytes)
		return figures
	})
	if len(peaks) > 0 {
		*p = append(*p, tableRow(size, threeDigits(median(peaks)), threeDigits(slices.Max(peaks))))
	}
	return steps
}

func (p peakTable) print() {
	printTable([]string{"State", "Peak RSS of any taskmanager, MB: median", "Highest"}, p)
}

func checkedSteps(t *testing.T) []string {
	steps, taskManagers := strings.Split(*stepList, ","), 1
	for _, step := range steps {
		switch _, isSignal := signals[step]; {
		case step == "out":
			taskManagers++
		case isSignal && taskManagers == 1:
			t.Fatalf("-steps: %s would leave no taskmanager; put an out before it", step)
		case isSignal:
			taskManagers--
		case step != "steady":
			t.Fatalf("-steps: %q is no step; use steady, out, term, kill or stop", step)
		}
	}
	return steps
}

// repeat runs the repetitions as subtests of one, requires each to be exact, and returns all their steps.
func repeat(t *testing.T, name string, run func(*testing.T) runFigures) (steps []stepFigures) {
	t.Run(name, func(t *testing.T) {
		logOtherWork(t)
		for repetition := range *repetitions {
			t.Run(strconv.Itoa(repetition+1), func(t *testing.T) {
				figures := run(t)
				if t.Logf("wrong_counts %d, missing %d", figures.WrongCounts, figures.Missing); figures.exactness != (exactness{}) {
					t.Fatal("the results are not exact")
				}
				steps = append(steps, figures.Steps...)
			})
		}
	})
	return steps
}

func runNeap(t *testing.T, binary harness.Binary, from input, megabytes int, steps []string) runFigures {
	k := startKeyedCount(t, binary, from, load{megabytes: megabytes, rate: recordsPerSecond})
	k.awaitCaughtUp()
	return k.goThrough(steps)
}

func (k *keyedCount) goThrough(steps []string) (figures runFigures) {
	for _, step := range steps {
		figures.Steps = append(figures.Steps, k.step(step))
	}
	k.notePeaks()
	figures.exactness, figures.peakMegabytes = k.judge(k.settled()), k.peakMegabytes
	k.t.Logf("a taskmanager peaked at %.0f MB; the job recorded %d failures", k.peakMegabytes, len(k.job.Exceptions()))
	return figures
}

// runFlink gives Flink its better backend for the size.
func runFlink(t *testing.T, megabytes int) runFigures {
	backend := "hashmap"
	if megabytes > 0 {
		backend = "rocksdb"
	}
	return measureFlink[runFigures](t, "", "rescale", "--profile", "tuned",
		"--state-mb", strconv.Itoa(megabytes), "--backend", backend, "--rate", strconv.Itoa(recordsPerSecond), "--steps", *stepList)
}

// TestOverloadedScaleOut slows KeyedCount's function until one subtask can process at most a fifth of its input.
func TestOverloadedScaleOut(t *testing.T) {
	const work = 5 * time.Second / recordsPerSecond
	binary := buildKeyedCount(t)
	for _, size := range sizes {
		steps := repeat(t, size.name, func(t *testing.T) runFigures { return runOverloaded(t, binary, size.megabytes, work) })
		if len(steps) > 0 {
			t.Logf("state %s: the median scale-out takes %.2f s, and pauses for %.3f s", size.name,
				medianOf(steps, func(f stepFigures) float64 { return f.Running }), medianOf(steps, func(f stepFigures) float64 { return f.Pause }))
		}
	}
}

func runOverloaded(t *testing.T, binary harness.Binary, megabytes int, work time.Duration) runFigures {
	k := startKeyedCount(t, binary, generated, load{megabytes: megabytes, rate: recordsPerSecond, work: work})
	filled := time.Now()
	time.Sleep(steadySpan) // The backlog fills every queue.
	checkpoint := k.awaitRandomPoint()
	var processed float64
	for _, a := range k.since(filled) {
		processed += float64(a.added)
	}

	begin := time.Now()
	k.addTaskManager()
	var figures stepFigures
	k.await("results from both subtasks", func() (err error) {
		figures, err = k.measure("out", begin, 2)
		return err
	})
	t.Logf("fed %d records/s, of which it processed %.0f; a checkpoint took %d ms",
		recordsPerSecond, processed/begin.Sub(filled).Seconds(), checkpoint.EndToEndDuration)
	t.Log(figures)

	// The job never catches up, so only the records before its furthest result can be required.
	reached := k.reached()
	k.awaitResults(reached)
	k.logRescales(begin)
	return runFigures{Steps: []stepFigures{figures}, exactness: k.judge(reached)}
}
