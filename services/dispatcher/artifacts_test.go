package dispatcher_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/dispatcher/internal/artifacts"
)

const enrichedFile = `
name: test
vertices:
  - {id: rows, source: {file: {path: in.csv, format: csv}, columns: a BIGINT}}
  - {id: wide, input: rows, lookup: {artifact: my table.csv, format: csv, columns: "a BIGINT, b STRING", key-by: a}}
  - {id: first, input: wide, dedupe: {key-by: b}}
  - {id: results, input: first, sink: {discard: {}}}
`

const pastGrace = artifact.Grace + 2*time.Minute

func digestOf(table string) string {
	digest, _ := artifact.Digest(strings.NewReader(table))
	return digest
}

// enriched returns a submission of job 1, with a table or with no digest.
func enriched(t *testing.T, table string) protocol.Submit {
	t.Helper()
	spec, err := jobspec.Parse([]byte(enrichedFile), jobspec.Options{})
	must(t, err)
	if table != "" {
		*spec.Artifacts()[0] = jobspec.Artifact{Name: "my table.csv", Digest: digestOf(table), Folder: "/the/client's"}
	}
	submit := submission(t, 1, jobspec.Options{})
	submit.Graph, err = jobspec.Marshal(spec)
	must(t, err)
	return submit
}

func upgradeTo(t *testing.T, run protocol.Run, table string) protocol.Operate {
	return protocol.Operate{Job: run.Job, Operation: protocol.Operation{
		Trigger: protocol.TriggerFor(protocol.UpgradeJob, table), Kind: protocol.UpgradeJob, Graph: enriched(t, table).Graph,
	}}
}

func (c *cluster) wantReceipt(request protocol.Message, size int) {
	c.t.Helper()
	c.Step(machine.Received{Message: request, ReplyTo: "receipts"})
	if want := (machine.Send{To: "receipts", Message: protocol.Receipt{Size: int64(size)}}); c.Sent[len(c.Sent)-1] != want {
		c.t.Fatalf("%T got %+v, want %+v", request, c.Sent[len(c.Sent)-1], want)
	}
}

func (c *cluster) upload(table string) {
	c.t.Helper()
	c.wantReceipt(protocol.ArtifactChunk{Upload: protocol.RandomHex(8), Digest: digestOf(table), Data: []byte(table), Last: true}, len(table))
}

func (c *cluster) submitEnriched(table string) protocol.Run {
	c.t.Helper()
	c.upload(table)
	submit := enriched(c.t, table)
	c.wantAnswer(submit, protocol.Accepted, "")
	return runOf(submit)
}

// wantTables takes them in alphabetical order. Drafts count too.
func (c *cluster) wantTables(want ...string) {
	c.t.Helper()
	paths, err := filepath.Glob(filepath.Join(c.options.CheckpointDir, "artifacts", "*"))
	must(c.t, err)
	var got []string
	for _, path := range paths {
		if contents, _ := os.ReadFile(path); len(contents) > 0 {
			got = append(got, string(contents))
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.t.Fatalf("the folder has the tables %q, want %q", got, want)
	}
}

func TestAJobsArtifactsMustBeStored(t *testing.T) {
	c := newCluster(t, nil)
	c.wantAnswer(enriched(t, ""), protocol.Invalid, "artifact.my+table.csv=DIGEST")
	c.wantAnswer(enriched(t, "one"), protocol.Invalid, "PUT the file to /artifacts/"+digestOf("one"))
	c.wantAnswer(protocol.FindArtifact{Digest: digestOf("one")}, protocol.NotFound, "not stored")
	c.wantAnswer(protocol.ArtifactChunk{Upload: "u", Digest: digestOf("one"), Data: []byte("two"), Last: true}, protocol.Invalid, digestOf("two"))
	run := c.submitEnriched("one")
	spec, err := jobspec.Unmarshal(c.stored(run).Graph)
	must(t, err)
	if table, err := artifact.Fetch(spec.Artifacts()[0].Folder, spec.Artifacts()[0].Digest); string(table) != "one" {
		t.Errorf("a taskmanager would find %q, %v", table, err)
	}
	c.wantAnswer(enriched(t, "one"), protocol.Accepted, "")
	c.wantAnswer(upgradeTo(t, run, ""), protocol.Invalid, "has no digest")
	c.wantAnswer(upgradeTo(t, run, "two"), protocol.Invalid, "is not stored")
}

func TestASubmissionWaitsOutARemoval(t *testing.T) {
	c := newCluster(t, nil)
	c.upload("one")
	var verdict func() protocol.Verdict
	must(t, c.keeper.Sweep(t.Context(), artifact.Sweep{
		Final: true, Needed: func(context.Context) (map[string]bool, error) { return nil, nil },
		Leads: func(context.Context) error {
			c.Advance(time.Second)
			if verdict = c.ask(enriched(t, "one")); verdict().Outcome != "" {
				t.Errorf("answered during the removal: %+v", verdict())
			}
			return nil
		},
	}))
	if c.Advance(time.Second); verdict().Outcome != protocol.Accepted {
		t.Errorf("got %+v", verdict())
	}
	c.wantTables("one")
}

func TestArtifactsGoOnceNoGraphOfAJobNeedsThem(t *testing.T) {
	c := newCluster(t, nil)
	run := c.submitEnriched("old")
	c.upload("new")
	c.upload("unused")
	upgrade := upgradeTo(t, run, "new")
	c.wantAnswer(upgrade, protocol.Accepted, "")
	c.Advance(artifact.Grace - time.Minute)
	c.wantReceipt(protocol.FindArtifact{Digest: digestOf("unused")}, 6)
	c.failOver()
	c.Advance(artifact.Grace - time.Minute)
	c.wantTables("new", "old", "unused")
	c.Advance(3 * time.Minute)
	c.wantTables("new", "old")

	c.complete(run, upgrade, nil)
	schedule := store.Schedule{Version: 1, Revision: &store.Revision{
		Graph: upgrade.Operation.Graph, Trial: &store.Trial{Previous: enriched(t, "old").Graph},
	}}
	save := func() {
		epoch, err := c.store.AcquireLease(t.Context(), store.JobLease(run.Job), "m", time.Hour)
		must(t, errors.Join(err, c.store.SaveSchedule(t.Context(), store.Fence{Lease: store.JobLease(run.Job), Epoch: epoch}, run.Job, schedule, store.History{})))
		c.Advance(pastGrace)
	}
	save()
	c.wantTables("new", "old")
	schedule.Version, schedule.Revision.Trial, c.store.refuseSchedules = 2, nil, true
	save()
	c.wantTables("new", "old")
	c.store.refuseSchedules = false
	c.Advance(time.Minute)
	c.wantTables("new")

	c.end(run, protocol.StatusFinished)
	c.Advance(artifact.Grace / 2)
	c.wantTables("new")
	c.Advance(artifact.Grace)
	c.wantTables()
}

func TestADeposedLeaderRemovesNoArtifact(t *testing.T) {
	c := newCluster(t, nil)
	c.upload("one")
	c.Now = c.Now.Add(pastGrace)
	epoch, err := c.store.AcquireLease(t.Context(), store.DispatcherLease, "deposed", 0)
	must(t, err)
	c.hold(store.DispatcherLease, "successor")
	if err := c.keeper.RemoveUnneeded(t.Context(), store.Fence{Lease: store.DispatcherLease, Epoch: epoch}); !errors.Is(err, store.ErrFenced) {
		t.Errorf("got %v", err)
	}
	c.wantTables("one")
}

func TestAnInterruptedUploadIsDiscarded(t *testing.T) {
	c := newCluster(t, nil)
	start := func(id string) {
		c.wantReceipt(protocol.ArtifactChunk{Upload: id, Digest: digestOf("table"), Data: []byte(id)}, len(id))
	}
	start("abandoned")
	start("silent")
	c.Receive(protocol.AbandonUpload{Upload: "abandoned"})
	c.wantTables("silent")
	c.Step(machine.Connection{Up: false})
	c.Advance(artifact.IdleTimeout + time.Minute)
	c.wantTables()

	c.Step(machine.Connection{Up: true})
	start("ta")
	c.failOver()
	rest := protocol.ArtifactChunk{Upload: "ta", Digest: digestOf("table"), Offset: 2, Data: []byte("ble"), Last: true}
	c.wantAnswer(rest, protocol.Unavailable, "the leader has changed")
	c.Advance(artifact.UploadTimeout + 2*time.Minute)
	c.wantTables()
}

// startEnriched starts an application that was loaded with one table, whose file now holds another.
func (c *cluster) startEnriched(loaded, inFile string) {
	path := filepath.Join(c.t.TempDir(), "table.csv")
	must(c.t, os.WriteFile(path, []byte(inFile), 0o644))
	c.options.OwnJob = &dispatcher.OwnJob{Submit: enriched(c.t, loaded), Application: true, Artifacts: map[string]string{digestOf(loaded): path}}
	c.failOver()
}

func TestAnApplicationFollowsItsTable(t *testing.T) {
	c := newCluster(t, nil)
	if c.startEnriched("one", "edited"); c.Exit == nil || !strings.Contains(c.Exit.Err.Error(), "table.csv has changed") {
		t.Fatalf("the exit is %+v", c.Exit)
	}
	c.startEnriched("one", "one")
	run := runOf(c.options.OwnJob.Submit)
	for _, loaded := range []string{"one", "never stored"} {
		c.startEnriched(loaded, "edited")
		if c.wantOffered(run, ""); c.Exit != nil {
			t.Fatal(c.Exit.Err)
		}
	}
	c.startEnriched("two", "two")
	c.finishUpgrade(run)
	c.wantTables("one", "two")
}

type durableStore struct{ *faultyStore }

func (durableStore) Durable() bool { return true }

func TestArtifactsGoWithTheirCluster(t *testing.T) {
	c := newCluster(t, nil)
	c.submitEnriched("needed")
	c.upload("unused")
	durable := artifacts.NewKeeper(c.options.CheckpointDir, durableStore{c.store}, c.Clock)
	must(t, durable.Close(t.Context(), "while another leads", true))
	c.Step(machine.Shutdown{})
	must(t, durable.Close(t.Context(), "of a session", false))
	c.wantTables("needed", "unused")
	must(t, durable.Close(t.Context(), "of an application", true))
	c.wantTables("needed")
	c.hold(store.DispatcherLease, "the lease is free again")
	must(t, c.keeper.Close(t.Context(), "with a store in memory", false))
	c.wantTables()
}
