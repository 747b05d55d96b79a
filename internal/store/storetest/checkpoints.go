package storetest

import (
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const (
	inProgress = store.CheckpointInProgress
	completed  = store.CheckpointCompleted
	failed     = store.CheckpointFailed
)

var checkpointRules = []rule{
	{"checkpoints are stored as given, and listed newest first", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.wantCheckpoints(job)
		f.put(job, completed, 9)
		f.put(job, inProgress, 10)
		f.put(job, failed, 2)
		equal(f, "checkpoints", f.checkpoints(job.id),
			[]store.Checkpoint{sampleCheckpoint(10, inProgress), sampleCheckpoint(9, completed), sampleCheckpoint(2, failed)})
	}},
	{"only a checkpoint in progress is replaced", func(f fixture) {
		job := f.start(f.lead(), 1)
		f.put(job, inProgress, 1, 2)
		f.put(job, completed, 1)
		f.put(job, failed, 2)
		for _, late := range []store.CheckpointStatus{inProgress, completed, failed} {
			f.put(job, late, 1, 2)
			equal(f, "checkpoints", f.checkpoints(job.id), []store.Checkpoint{sampleCheckpoint(2, failed), sampleCheckpoint(1, completed)})
		}
	}},
	{"only the store sets the tombstone", func(f fixture) {
		job, checkpoint := f.start(f.lead(), 1), sampleCheckpoint(1, completed)
		checkpoint.Discarded = true
		f.ok(f.store.PutCheckpoint(f.Context(), job.jobmaster, job.id, checkpoint))
		f.wantCheckpoints(job, "1 COMPLETED")
	}},
	{"pruning discards the completed checkpoints below retainFrom", func(f fixture) {
		job := f.withSixCheckpoints()
		f.prune(job, 4, 0)
		f.wantCheckpoints(job, "6 COMPLETED", "5 FAILED", "4 COMPLETED", "3 IN_PROGRESS", "2 FAILED", "1 COMPLETED discarded")
	}},
	{"pruning forgets all below forgetBelow but the retained", func(f fixture) {
		job := f.withSixCheckpoints()
		f.prune(job, 4, 2)
		f.wantCheckpoints(job, "6 COMPLETED", "5 FAILED", "4 COMPLETED", "3 IN_PROGRESS", "2 FAILED")
		f.prune(job, 4, 7)
		f.wantCheckpoints(job, "6 COMPLETED", "4 COMPLETED")
		f.prune(job, 6, 7)
		f.wantCheckpoints(job, "6 COMPLETED")
	}},
	{"late writes do not undo pruning", func(f fixture) {
		job := f.withSixCheckpoints()
		f.prune(job, 6, 4)
		f.prune(job, 1, 0)
		f.put(job, completed, 1, 4)
		f.put(job, inProgress, 2, 3)
		f.wantCheckpoints(job, "6 COMPLETED", "5 FAILED", "4 COMPLETED discarded")
	}},
	{"a clean job's checkpoints are discarded unless they are kept", func(f fixture) {
		kept := f.start(f.lead(), 1)
		dropped := f.start(kept.dispatcher, 2)
		for _, job := range []running{kept, dropped} {
			f.put(job, completed, 1, 2)
			f.prune(job, 2, 0)
		}
		f.clean(kept, true)
		f.clean(dropped, false)
		f.clean(dropped, true)
		f.wantCheckpoints(kept, "2 COMPLETED", "1 COMPLETED discarded")
		f.wantCheckpoints(dropped, "2 COMPLETED discarded", "1 COMPLETED discarded")
	}},
}

func (f fixture) withSixCheckpoints() running {
	f.Helper()
	job := f.start(f.lead(), 1)
	f.put(job, completed, 1, 4, 6)
	f.put(job, failed, 2, 5)
	f.put(job, inProgress, 3)
	return job
}

func (f fixture) put(job running, status store.CheckpointStatus, ids ...protocol.CheckpointID) {
	f.Helper()
	for _, id := range ids {
		f.ok(f.store.PutCheckpoint(f.Context(), job.jobmaster, job.id, sampleCheckpoint(id, status)))
	}
}

func (f fixture) prune(job running, retainFrom, forgetBelow protocol.CheckpointID) {
	f.Helper()
	f.ok(f.store.PruneCheckpoints(f.Context(), job.jobmaster, job.id, retainFrom, forgetBelow))
}

func (f fixture) wantCheckpoints(job running, want ...string) {
	f.Helper()
	var got []string
	for _, checkpoint := range f.checkpoints(job.id) {
		line := fmt.Sprint(checkpoint.ID, " ", checkpoint.Status)
		if checkpoint.Discarded {
			line += " discarded"
		}
		got = append(got, line)
	}
	equal(f, "checkpoints", got, want)
}
