package dispatcher

import (
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func (l *leader) isApplication(job protocol.JobID) bool {
	own := l.options.OwnJob
	return own != nil && own.Application && own.Submit.Job == job
}

// checkApplication refuses a start that would ignore --from, or put a second copy of the
// application beside the first. stored is the job that has the application's id, or nil.
func (l *leader) checkApplication(stored *store.Job, open []store.OpenJob) error {
	if !l.isApplication(l.ownJobID()) {
		return nil
	}
	if stored != nil && l.ignoresFrom(*stored) {
		return fromRefusal(*stored, l.options.OwnJob.Submit.From)
	}
	for _, other := range open {
		// Nothing ties a renamed job to its old self, so any running job may be this one.
		// If this one has ended, a namesake is its resumed run, which exiting would abandon.
		if other.Result == nil && (stored == nil || (stored.Result != nil && stored.Name == other.Name)) {
			return copyRefusal(other.Job)
		}
	}
	return nil
}

func fromRefusal(stored store.Job, from string) error {
	if stored.Result != nil {
		return fmt.Errorf("job %s has already ended as %s and is not run twice; to resume from %s, give the job file another id, or none",
			stored.Run.Job, stored.Result.Status, from)
	}
	return fmt.Errorf("job %[1]s is already running, and did not start from %[2]s; to go on with it, leave out --from; "+
		"to replace it, then run 'neap stop %[1]s', and start with another id in the job file, or none", stored.Run.Job, from)
}

func copyRefusal(running store.Job) error {
	return fmt.Errorf("job %[1]s (%[2]q) is still running in this database, and may be this application under another name, id or --from; "+
		"to go on with it, put 'id: %[1]s' in the job file and leave out --from; "+
		"to replace it, run 'neap stop %[1]s' against 'neap serve' or a dispatcher without --job, and resume with --from; "+
		"to run both, give each a database and a NATS of its own", running.Run.Job, running.Name)
}

// upgradeByFile refuses a user's upgrade of an application, which the next leader would undo.
func upgradeByFile(job protocol.JobID) protocol.Verdict {
	return protocol.Verdict{Outcome: protocol.Conflict, Reason: fmt.Sprintf(
		"job %s is an application, which follows its job file, so an upgrade would be undone; edit the file, and then "+
			"restart the dispatchers, or interrupt 'neap run' and give the command that it prints", job)}
}
