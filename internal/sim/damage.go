package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// record is one of the store's documents about a job.
type record string

const (
	scheduleRecord   record = "schedule"
	checkpointRecord record = "checkpoints"
	originRecord     record = "origin"
)

// spoil deletes a file, cuts it short, or changes a byte of it.
func (w *world) spoil(files map[string][]byte, name string) {
	data := slices.Clone(files[name])
	if len(data) == 0 {
		return
	}
	switch at := w.random.IntN(len(data)); w.count(1, 3) {
	case 1:
		delete(files, name)
	case 2:
		files[name] = data[:at]
	default:
		data[at] ^= 0xff
		files[name] = data
	}
}

// damage spoils a file of a job's newest checkpoint, or one of its records. A crash then has it read.
// The job may fail for that, but must neither start afresh nor go back to an older checkpoint.
func (w *world) damage(j *job) {
	if j.ended() || len(j.retained) == 0 {
		return
	}
	reader := string(j.assignment.JobMaster)
	if w.chance(0.5) {
		j.unreadable = pick(w, scheduleRecord, checkpointRecord, originRecord)
		w.trace("store", "FAULT: the %s of job %s is damaged", j.unreadable, j.id)
	} else {
		name := pick(w, j.retained[len(j.retained)-1].Parts...).Index.File
		j.damaged, reader = true, string(pick(w, j.layouts[j.highest].TaskManagers()...))
		w.trace("disk", "FAULT: %s of job %s is damaged", name, j.id)
		files := w.disk.folders[j.row.CheckpointDir]
		whole := files[name]
		if w.spoil(files, name); files[name] == nil { // The job keeps trying, until the user puts the file back.
			w.after(longestSpell, func() { files[name] = whole })
		}
	}
	if i := slices.IndexFunc(w.processes, func(p *process) bool { return p.name == reader }); i >= 0 && w.chance(0.8) {
		w.processes[i].crash()
	}
}

// readError is what the store says of a damaged record.
func (l *ledger) readError(id protocol.JobID, read record) error {
	if j := l.jobs[id]; j != nil && j.unreadable == read {
		return fmt.Errorf("%w: the %s of job %s", store.ErrUnreadable, read, id)
	}
	return nil
}

// failsOfRecord reports whether a result names the job's damaged record. Its schedule cannot say so.
func (j *job) failsOfRecord(result protocol.Result) bool {
	return j.unreadable != "" && result.Status == protocol.StatusFailed && strings.Contains(result.Failure, " of job "+string(j.id))
}

// failsOfFile reports whether a job's failure names a file in its damaged folder.
func (j *job) failsOfFile() bool {
	return j.damaged && strings.Contains(j.schedule.Failure, j.row.CheckpointDir+"/")
}
