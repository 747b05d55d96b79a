package sim

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
)

// ledger sees each write as it lands, each grant and each deletion, and checks them.
type ledger struct {
	w    *world
	jobs map[protocol.JobID]*job
	// oldestFirst holds the same jobs.
	oldestFirst []*job
	// savepoints holds the folders that the client has been told of.
	savepoints map[string]bool
}

func newLedger(w *world) *ledger {
	return &ledger{w: w, jobs: map[protocol.JobID]*job{}, savepoints: map[string]bool{}}
}

func (l *ledger) trace(id protocol.JobID, format string, args ...any) {
	if l.w.options.Trace {
		l.w.trace("store", "job "+string(id)+": "+format, args...)
	}
}

func (l *ledger) inserted(holder store.Job) {
	j := l.jobs[holder.Run.Job]
	switch {
	case j == nil:
		l.w.violate(RightRefusals, "job %s is stored", holder.Run.Job)
	case j.row == nil:
		j.row = &holder
		l.trace(j.id, "inserted as run %s", holder.Run.Token)
	case holder.Run != j.row.Run || (j.result() != nil && holder.Result == nil):
		l.w.violate(NoRerun, "job %s is stored a second time", j.id)
	}
}

func (l *ledger) cancelRequested(id protocol.JobID) {
	l.jobs[id].row.CancelRequested = true
	l.trace(id, "cancel requested")
}

func (l *ledger) requirementsSet(id protocol.JobID, requirements protocol.Requirements) {
	l.jobs[id].required = append(l.jobs[id].required, requirements)
	l.trace(id, "requirements %v", requirements)
}

func (l *ledger) resultRecorded(id protocol.JobID, result protocol.Result) {
	j := l.jobs[id]
	switch {
	case j.failsOfRecord(result):
		l.w.reach("job fails of a damaged record")
	case j.failsOfFile():
		l.w.reach("job fails of a damaged file")
	case result.Status != j.schedule.Status:
		l.w.violate(RightAnswers, "job %s ends as %s (%s), but its schedule says %s", id, result.Status, result.Failure, j.schedule.Status)
	}
	if j.row.Result == nil {
		j.row.Result = &result
		l.w.reach("job " + string(result.Status))
		l.trace(id, "result %s", result.Status)
	}
}

func (l *ledger) markedClean(id protocol.JobID, checkpointsKept bool) {
	j := l.jobs[id]
	if j.result() == nil {
		l.w.violate(NothingLost, "job %s is marked clean before it has a result", id)
	}
	if j.row.Clean = true; !checkpointsKept {
		j.retained = nil
	}
	l.trace(id, "clean")
}

func (l *ledger) deleted(run protocol.Run) {
	if j := l.jobs[run.Job]; j.row.Run == run && j.row.Clean && !j.deleted {
		j.deleted = true
		l.w.reach("job expired")
		l.trace(j.id, "deleted")
	}
}

func (l *ledger) scheduleSaved(id protocol.JobID, schedule store.Schedule) {
	j := l.jobs[id]
	before := j.schedule
	if schedule.Version <= before.Version {
		return
	}
	l.trace(id, "%s, deployment %d on %d slots", schedule.State, schedule.Layout.Number, len(schedule.Layout.Slots()))
	redeployed := schedule.Layout.Number != before.Layout.Number
	switch {
	case j.ended() && (redeployed || schedule.Status != before.Status):
		l.w.violate(NoRerun, "job %s has ended as %s, and is now %s in deployment %d", id, before.Status, schedule.Status, schedule.Layout.Number)
	case j.drained && redeployed:
		l.w.violate(ExactOutput, "job %s is deployed again after its last watermark", id)
	}
	j.schedule = schedule
	if len(schedule.Layout.Chains) > 0 {
		l.laidOut(j, schedule.Layout, before)
	}
	if schedule.Move != nil {
		l.laidOut(j, schedule.Move.Layout, before)
	}
	if l.moved(j, before); j.design.restarts && schedule.Rescales > before.Rescales {
		l.w.reach("rescaled by restarting")
	}
	l.weigh(j)
	if len(schedule.Blocked) > 0 {
		l.w.reach("blocked sink shown")
	}
	if schedule.Done != nil {
		l.operationDone(j, schedule.Done.Completion)
	}
	if schedule.Status.Ended() && !j.mayEndAs(schedule.Status) {
		l.w.violate(RightAnswers, "job %s ends as %s with %d rows, for no good reason: %q", id, schedule.Status, j.output.rows, schedule.Failure)
	}
}

func (l *ledger) laidOut(j *job, layout protocol.Layout, before store.Schedule) {
	if layout.Number == before.Layout.Number || (before.Move != nil && layout.Number == before.Move.Layout.Number) {
		l.started(j, layout)
		return
	}
	if layout.Number <= j.highest {
		l.w.violate(OneGroupOwner, "job %s numbers a deployment %d, after %d", j.id, layout.Number, j.highest)
	}
	j.layouts[layout.Number], j.highest = layout, layout.Number
	chain := layout.Chains[countChain]
	if _, err := chain.KeyGroups.Owners(groupCount); err != nil || len(chain.KeyGroups) != len(chain.Slots) {
		l.w.violate(OneGroupOwner, "job %s has the key groups %v on %d slots (%v)", j.id, chain.KeyGroups, len(chain.Slots), err)
	}
	l.checkBudgets(j, layout)
	if j.wantsApart {
		l.w.reach("laid out in two groups")
		if len(layout.Slots()) != len(chain.Slots)+len(layout.Chains[sourceChain].Slots) {
			l.w.violate(RightPlaces, "two groups of job %s share a slot in %v", j.id, layout)
		}
	}
}

// started checks that a deployment's number stands for the one layout that was stored under it.
func (l *ledger) started(j *job, layout protocol.Layout) {
	if stored := j.layouts[layout.Number]; !reflect.DeepEqual(stored, layout) {
		l.w.violate(OneGroupOwner, "job %s uses the layout %v, but has stored %v", j.id, layout, stored)
	}
}

// assigned checks the grants of one term against each other. Across terms, the taskmanagers keep a slot to one job.
func (l *ledger) assigned(assignment protocol.Assignment) {
	j := l.jobs[assignment.Run.Job]
	if !j.assignment.Stamp.Before(assignment.Stamp) {
		return
	}
	j.assignment = assignment
	for _, other := range l.oldestFirst {
		if other == j || j.ended() || other.ended() || other.assignment.Stamp.Epoch != assignment.Stamp.Epoch {
			continue
		}
		for _, slot := range assignment.Slots {
			if slices.Contains(other.assignment.Slots, slot) {
				l.w.violate(OneSlotOwner, "slot %s/%d is granted to jobs %s and %s", slot.TaskManager, slot.Index, j.id, other.id)
			}
		}
	}
}

func (l *ledger) checkpointPut(id protocol.JobID, checkpoint store.Checkpoint) {
	j := l.jobs[id]
	l.trace(id, "checkpoint %d %s %s", checkpoint.ID, checkpoint.Status, checkpoint.Failure)
	l.checkPatience(id, checkpoint)
	if checkpoint.Status == store.CheckpointCompleted && checkpoint.ID > j.latest() {
		j.retained, j.completed = append(j.retained, checkpoint), j.completed+1
		l.checkFiles(j.row.CheckpointDir, "the checkpoint has just completed")
		if j.move != nil && j.cuts[j.move.to.Number] == checkpoint.ID {
			l.w.waylay(j, 2*time.Millisecond)
		}
	}
}

func (l *ledger) pruned(id protocol.JobID, retainFrom protocol.CheckpointID) {
	j := l.jobs[id]
	if retainFrom > j.latest() {
		l.w.violate(FilesKept, "job %s discards its newest checkpoint, %d", id, j.latest())
	}
	j.retained = slices.DeleteFunc(j.retained, func(c store.Checkpoint) bool { return c.ID < retainFrom })
}

// checkFiles looks in a folder for all that a stored record refers to.
func (l *ledger) checkFiles(dir, occasion string) {
	if l.savepoints[dir] {
		l.w.violate(FilesKept, "the savepoint %s has changed: %s", dir, occasion)
	}
	need := func(j *job, parts []protocol.Part) {
		for _, part := range parts {
			for _, file := range part.Files {
				if l.w.disk.folders[dir][file] == nil {
					l.w.violate(FilesKept, "job %s needs %s/%s: %s", j.id, dir, file, occasion)
				}
			}
		}
	}
	for _, j := range l.oldestFirst {
		switch {
		case j.row == nil, j.damaged:
		case j.row.CheckpointDir == dir && j.keepsFiles():
			for _, checkpoint := range j.retained {
				need(j, checkpoint.Parts)
			}
			// A job that fails of a damaged record leaves its schedule as it was, with any move in it.
			if j.schedule.Move != nil && j.move.followed != nil && !j.ended() {
				need(j, j.move.followed.Parts)
			}
		case j.row.Origin != nil && j.row.Origin.Dir == dir && j.latest() == 0 && !j.ended():
			need(j, j.row.Origin.Manifest.Parts)
		}
	}
}

func (l *ledger) operationInserted(id protocol.JobID, trigger protocol.TriggerID) {
	if o := l.jobs[id].operation(trigger); o != nil {
		o.stored = true
	} else {
		l.w.violate(RightRefusals, "operation %s of job %s is stored", trigger, id)
	}
}

func (l *ledger) operationDone(j *job, completion protocol.Completion) {
	o := j.operation(completion.Trigger)
	if o.done != nil && *o.done != completion {
		l.w.violate(RightAnswers, "the %s of job %s has ended twice: as %+v, and as %+v", o.Kind, j.id, *o.done, completion)
	}
	o.done = &completion
}

func (l *ledger) operationCompleted(id protocol.JobID, completion protocol.Completion) {
	j := l.jobs[id]
	o := j.operation(completion.Trigger)
	if o.completion != nil || !o.stored {
		return
	}
	o.completion = &completion
	l.trace(id, "%s completed: %+v", o.Kind, completion)
	switch {
	case o.done != nil && *o.done != completion, o.done == nil && o.succeeded():
		l.w.violate(RightAnswers, "the %s of job %s is reported as %+v, but its jobmaster stored %+v", o.Kind, id, completion, o.done)
	case o.succeeded() && (o.next.name == cannotStart || o.next.name == rekeyed):
		l.w.violate(RightAnswers, "job %s is upgraded to the graph %s", id, o.next.name)
	case o.next.needs == unbuiltProgram && completion.Savepoint != "":
		l.w.violate(RightAnswers, "job %s is halted for a graph that no taskmanager has ever been able to run", id)
	case o.next.needs == unbuiltProgram && strings.Contains(completion.Failure, "no taskmanager has"):
		l.w.reach("upgrade refused for its functions")
	case o.succeeded():
		l.w.reach(string(o.Kind) + " succeeded" + mark(o.byFile, "by the job file"))
	case o.Kind == protocol.UpgradeJob && completion.Savepoint != "":
		l.w.reach("upgrade undone")
	}
	if completion.Savepoint != "" || (o.succeeded() && o.Kind != protocol.TakeCheckpoint) {
		l.checkSavepoint(j, completion.Savepoint)
	}
}

// checkSavepoint demands that it can be read, and that the output before it is committed, since it lists none.
func (l *ledger) checkSavepoint(j *job, dir string) {
	l.savepoints[dir] = true
	_, metadata, err := snapshot.Locate(l.w.disk.inspect, dir)
	var saved *snapshot.Checkpoint
	if err == nil {
		saved, err = snapshot.OpenForeign(l.w.disk.inspect(dir), &metadata.Manifest)
	}
	if err != nil {
		l.w.violate(FilesKept, "the savepoint of job %s cannot be read: %v", j.id, err)
	} else if at := positionsIn(saved); !j.output.covers(at) {
		l.w.violate(ExactOutput, "the savepoint %s is at %v, which is ahead of the committed output", dir, at)
	}
}
