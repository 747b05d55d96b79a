package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
)

// ownJob is the job that the dispatchers are started with: by --job if it is an application, and otherwise by --submit.
type ownJob struct {
	*job
	// file is what the job file says now.
	file design
}

func (c *client) planOwnJob(application bool) {
	w := c.w
	j := c.newJob(c.drawDesign(), newOutput(w), "")
	j.application, w.own = application, &ownJob{job: j, file: j.design}
	for range w.count(0, 2) {
		w.after(w.between(3*time.Second, stormLength), w.editJobFile)
	}
}

// editJobFile restarts every dispatcher, as the user would.
func (w *world) editJobFile() {
	if w.own.row == nil {
		return
	}
	w.own.file.name = pick(w, upgraded, upgraded, submitted, cannotStart, rekeyed)
	w.trace("client", "edits the job file to %s", w.own.file.name)
	w.reach("job file changed" + mark(w.own.application, "for an application"))
	for _, p := range w.processes {
		if p.role == dispatcherRole {
			p.shutDown()
		}
	}
}

// ownJobOf returns what a new dispatcher is started with. Once an application has ended, each
// that is elected exits, so sooner or later the user starts them without it.
func (w *world) ownJobOf(p *process) *dispatcher.OwnJob {
	own := w.own
	if own == nil || (own.application && own.result() != nil && (w.calmed() || w.chance(0.5))) {
		return nil
	}
	file, token := own.file, w.client.newID(12)
	if w.options.Flaw == StaleJobFile {
		file = own.design
	}
	if p.application = own.application; p.application {
		upgrade := protocol.Operation{Trigger: protocol.TriggerFor(protocol.UpgradeJob, token), Kind: protocol.UpgradeJob, AwaitSlots: true}
		own.operations = append(own.operations, &operation{Operation: upgrade, next: file, byFile: true})
	}
	return &dispatcher.OwnJob{Submit: protocol.Submit{Job: own.id, Token: token, Graph: file.graph()}, Application: own.application}
}

// endsWithApplication reports whether a dispatcher's exit is the one that its job's end calls for.
func (p *process) endsWithApplication(err error) bool {
	if !p.application || p.w.own.result() == nil {
		return false
	}
	own := p.w.own
	if errors.Is(err, dispatcher.ErrJobRefused) {
		return own.resumed // Exiting later would abandon the job that goes on from it.
	}
	p.w.reach("dispatcher ends with its application")
	return own.row.Clean && errors.Is(err, dispatcher.ErrJobFailed) == (own.result().Status == protocol.StatusFailed)
}

// checkJobFile demands that an application runs its file, unless that has been tried or cannot be.
func (w *world) checkJobFile(j *job, stored string) error {
	if !j.application || stored == w.own.file.name || w.own.file.name == rekeyed {
		return nil
	}
	failed := func(o *operation) bool {
		return o.byFile && o.next == w.own.file && o.completion != nil && !o.succeeded()
	}
	if slices.ContainsFunc(j.operations, failed) {
		return nil
	}
	return fmt.Errorf("runs the graph %s, but its job file says %s", stored, w.own.file.name)
}
