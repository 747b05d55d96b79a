package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/tests/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

const (
	recordedSlots, resumedSlots = "3", "2"
	// halfway is half of the time that a job's sources last. A recording that misses it lacks state, and is refused.
	halfway = 8 * time.Second
)

var fullSpeed = []string{"-p", "slow=0", "-p", "fast=0"}

func TestSavepointsOfEarlierBuildsResume(t *testing.T) {
	Each(t, "savepoint", recordSavepoint, func(t *testing.T, f Fixture) {
		s, program := f.Sandbox(t), buildProgram(t, f)
		Copy(t, f.Recorded(""), f.Home)
		from := filepath.Join(f.Home, "savepoint")
		requireStateEverywhere(t, from)
		resumed := startJob(t, f, s, program, f.Home, slices.Concat(fullSpeed, []string{"--slots", resumedSlots, "--from", from})...)
		uninterrupted := runUninterrupted(t, f, program)
		resumed.AwaitExit(0)
		f.RequireExact(t, OutputIn(t, f.Home), uninterrupted)
	})
}

func recordSavepoint(t *testing.T, f Fixture) {
	s, program := f.Sandbox(t), buildProgram(t, f)
	f.RecordUninterrupted(t, runUninterrupted(t, f, program))

	// The program's processing-time timers must be in the savepoint, and fall due soon after it.
	run := startJob(t, f, s, program, f.Home, "--slots", recordedSlots, "-p", "snooze=20s", "-Dexecution.checkpointing.interval=0",
		"--savepoint-dir", filepath.Join(f.Home, "savepoints"))
	run.Gateway().OnlyJob().AwaitState(api.JobStatusRUNNING)
	time.Sleep(halfway)
	run.Signal(os.Interrupt)
	run.AwaitExit(0)
	savepoint, _, err := snapshot.Locate(blob.Open, filepath.Join(f.Home, "savepoints"))
	harness.Must(t, err)
	Copy(t, savepoint, f.Recorded("savepoint"))
	Copy(t, filepath.Join(f.Home, "output"), f.Recorded("output"))
	requireStateEverywhere(t, f.Recorded("savepoint"))
}

// buildProgram builds the fixture's Go code, as it was written, against this build's SDK.
func buildProgram(t *testing.T, f Fixture) harness.Binary {
	t.Helper()
	return harness.BuildAsUser(t, ".", f.Given("program/main.go"))
}

func startJob(t *testing.T, f Fixture, s *harness.Sandbox, program harness.Binary, dir string, flags ...string) *harness.Process {
	t.Helper()
	Copy(t, f.Given("input"), filepath.Join(dir, "input"))
	return s.StartBinary(program, "run", append([]string{
		f.Given("job.yaml"), "-p", "dir=" + dir,
		"--listen", harness.FreePort, "--nats-listen", harness.FreePort, "--checkpoint-dir", s.CheckpointDir,
	}, flags...)...)
}

func runUninterrupted(t *testing.T, f Fixture, program harness.Binary) Output {
	t.Helper()
	s := harness.NewSandbox(t)
	startJob(t, f, s, program, s.Dir, slices.Concat(fullSpeed, []string{"--slots", "1"})...).AwaitExit(0)
	return OutputIn(t, s.Dir)
}

// requireStateEverywhere keeps a savepoint from passing by being empty: each keyed vertex has state, and each source is part of the way.
func requireStateEverywhere(t *testing.T, savepoint string) {
	t.Helper()
	dir, metadata, err := snapshot.Locate(blob.Open, savepoint)
	harness.Must(t, err)
	saved, err := snapshot.OpenForeign(blob.Open(dir), &metadata.Manifest)
	harness.Must(t, err)
	for id, shape := range metadata.Vertices {
		holds := strings.HasSuffix(shape["operator"], "sink") || // A savepoint is taken after its output is committed.
			slices.ContainsFunc(saved.Splits(id), func(split snapshot.Split) bool { return split.Position != nil && !split.Finished })
		groups, _ := strconv.Atoi(shape["max parallelism"]) // A source has none.
		for group := range groups {
			log, err := saved.KeyGroup(id, group)
			harness.Must(t, err)
			holds = holds || len(log.Segments) > 0
		}
		if !holds {
			t.Errorf("the savepoint has no state of vertex %s", id)
		}
	}
}
