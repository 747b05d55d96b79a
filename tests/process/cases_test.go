package process

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestEveryCaseGivesFlinksOutput(t *testing.T) {
	for _, name := range harness.CaseNames(t) {
		for _, slots := range []string{"1", "5"} {
			t.Run(name+" at "+slots, func(t *testing.T) {
				s := harness.NewSandbox(t)
				w := harness.Case(s, name)
				s.StartRun(w.JobFile, append(w.Params().Flags(), "--slots", slots)...).AwaitExit(0)
				w.RequireExactOutput()
			})
		}
	}
}

// The jobs share a cluster in which each taskmanager has a slot for each of them.
func TestEveryCaseGivesFlinksOutputAcrossRescalesAndAKill(t *testing.T) {
	names := harness.CaseNames(t)
	c := harness.NewSandbox(t).Serve("--slots", "0")
	var workloads []*harness.Workload
	var jobs []*harness.Job
	for _, name := range names {
		w := harness.Case(c.Sandbox, name)
		workloads, jobs = append(workloads, w), append(jobs, c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience)))
	}
	expect := func(parallelism int) {
		t.Helper()
		var before []int64
		for _, job := range jobs {
			job.AwaitParallelism(parallelism)
			before = append(before, job.LatestCheckpoint())
		}
		for i, job := range jobs {
			job.AwaitWhileAlive("a checkpoint", func() bool { return job.LatestCheckpoint() > before[i] })
		}
	}
	first := c.AddTaskManager(len(names))
	expect(1)
	second := c.AddTaskManager(len(names))
	c.AddTaskManager(len(names))
	expect(3)
	first.Terminate()
	expect(2)
	harness.Kill(second)
	expect(1)
	c.AddTaskManager(len(names))
	expect(2)
	recovered := 0
	for i, job := range jobs {
		c.Hurry(job, workloads[i])
		recovered += min(1, job.AwaitState(api.JobStatusFINISHED).Restarts)
		workloads[i].RequireExactOutput()
	}
	if recovered == 0 {
		t.Error("the kill reached no job")
	}
}

// The cases that are left out depend on the order of their input.
func TestDisorderWithinMaxDelayChangesNoResult(t *testing.T) {
	for _, name := range []string{"busiest-airports", "busy-spells", "connections", "daily-delays", "rolling-delays"} {
		t.Run(name, func(t *testing.T) {
			s := harness.NewSandbox(t)
			w := harness.Case(s, name)
			for i, lines := range scatter(t, read(t, w.Input), 3, 10*24*time.Hour) {
				w.Input = filepath.Dir(s.Write(fmt.Sprintf("scattered/%d.jsonl", i), lines))
			}
			job := s.Write("job.yaml", strings.Replace(read(t, w.JobFile), "max-delay: 0s", "max-delay: 10d", 1))
			s.StartRun(job, append(w.Params().Flags(), "--slots", "2")...).AwaitExit(0)
			w.RequireExactOutput()
		})
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	harness.Must(t, err)
	return string(text)
}

// scatter deals flights out to some files, each delayed by up to some time.
func scatter(t *testing.T, flights string, files int, maxDelay time.Duration) []string {
	t.Helper()
	type delayed struct {
		line    string
		arrival int64
	}
	var all []delayed
	random := rand.New(rand.NewPCG(1, 1))
	for line := range strings.Lines(flights) {
		var flight struct{ Date string }
		harness.Must(t, json.Unmarshal([]byte(line), &flight))
		departure, err := time.Parse("2006/01/02 15:04", flight.Date)
		harness.Must(t, err)
		all = append(all, delayed{line, departure.UnixNano() + random.Int64N(int64(maxDelay))})
	}
	slices.SortFunc(all, func(a, b delayed) int { return cmp.Compare(a.arrival, b.arrival) })
	lines := make([][]string, files)
	for _, flight := range all {
		file := random.IntN(files)
		lines[file] = append(lines[file], flight.line)
	}
	texts := make([]string, files)
	for i := range texts {
		texts[i] = strings.Join(lines[i], "")
	}
	return texts
}
