package sim

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// restLength holds two periodic checkpoints, so that one begins and commits within it.
const restLength = 5 * time.Second

// share is what a job that has not ended asks for, and has.
type share struct {
	*job
	protocol.Bounds
	functions []string
	// slots is 0 for a job that waits.
	slots int

	deployment protocol.DeploymentID
	checkpoint protocol.CheckpointID
	rows       int
}

// awaitRest demands that the cluster comes to rest and works on undisturbed.
// While any job lacks its minimum, it then adds a taskmanager and demands the same again.
func (w *world) awaitRest() {
	for deadline := w.now + settleLimit; !w.broken(); {
		shares, err := w.rest()
		if err == nil {
			err = w.workOn(shares)
		}
		switch {
		case err != nil && w.now > deadline:
			w.violate(Settles, "%v", err)
		case err != nil:
			w.runUntil(w.now + time.Second)
		case slices.ContainsFunc(shares, func(s share) bool { return s.slots < s.Min }):
			w.reach("job short of its minimum")
			w.startProgram(taskManagerRole, fullProgram)
			deadline = w.now + settleLimit
		default:
			return
		}
	}
}

func (w *world) workOn(before []share) error {
	w.runUntil(w.now + restLength)
	after, err := w.rest()
	if err != nil {
		return err
	}
	if len(after) != len(before) {
		return errors.New("a job has only just ended")
	}
	for i, is := range after {
		switch was := before[i]; {
		case is.deployment != was.deployment:
			return fmt.Errorf("job %s keeps restarting", is.id)
		case is.slots > 0 && is.checkpoint == was.checkpoint:
			return fmt.Errorf("job %s completes no checkpoints", is.id)
		case is.slots > 0 && is.rows == was.rows:
			return fmt.Errorf("job %s commits no output", is.id)
		}
	}
	return w.checkFigures(after)
}

// rest returns the shares of the jobs that go on, or says what is still to happen.
func (w *world) rest() (shares []share, err error) {
	if len(w.client.waiting) > 0 {
		return nil, fmt.Errorf("%d requests have no verdict", len(w.client.waiting))
	}
	for _, p := range w.processes {
		if p.leaving {
			return nil, fmt.Errorf("%s has not shut down", p.name)
		}
		if p.runtime == nil {
			continue
		}
		for _, e := range p.runtime.executions {
			if !e.job.runs(e.deployment.Layout.Number) {
				return nil, fmt.Errorf("%s still has tasks of deployment %d of job %s", p.name, e.deployment.Layout.Number, e.job.id)
			}
		}
	}
	for _, j := range w.ledger.oldestFirst {
		if j.ended() {
			err = w.leftovers(j)
		} else {
			var s share
			s, err = w.shareOf(j)
			shares = append(shares, s)
		}
		if err != nil {
			return nil, fmt.Errorf("job %s %w", j.id, err)
		}
	}
	return shares, w.checkShares(shares)
}

func (w *world) leftovers(j *job) error {
	// A job does not expire while one that resumed from its checkpoint folder goes on.
	resumer := func(other *job) bool { return other.from == j.row.CheckpointDir && !other.ended() }
	switch files := w.disk.folders[j.row.CheckpointDir]; {
	case !j.row.Clean:
		return errors.New("has ended, and is not clean")
	case w.own != nil && w.own.job == j && j.deleted:
		return errors.New("is the dispatchers' own, and has been forgotten")
	case w.retention > 0 && !j.deleted && (w.own == nil || w.own.job != j) && !slices.ContainsFunc(w.ledger.oldestFirst, resumer):
		return errors.New("has ended, and has not expired")
	case !j.keepsFiles() && len(files) > 0:
		return fmt.Errorf("has ended, and left %d files", len(files))
	}
	for _, o := range j.operations {
		if o.done != nil && o.done.Failure == "" && o.completion == nil && j.unreadable == "" {
			return fmt.Errorf("has ended, and the success of its %s %s is not reported", o.Kind, o.Trigger)
		}
	}
	return nil
}

func (w *world) shareOf(j *job) (share, error) {
	row, err := w.database.Job(context.Background(), j.id)
	if err != nil {
		return share{}, fmt.Errorf("is lost: %w", err)
	}
	if row.CancelRequested {
		return share{}, errors.New("is cancelled, and has not ended")
	}
	layout, p := j.schedule.Layout, planOf(row.Graph)
	s := share{job: j, functions: p.Functions(), deployment: layout.Number, checkpoint: j.latest(), rows: j.output.rows}
	var chains []protocol.Bounds
	for _, chain := range p.Chains {
		bounds := protocol.Bounds{Min: chain.Min, Max: chain.Max}
		if required, set := row.Requirements.Chains[chain.ID()]; set && !p.Settings.Reactive {
			bounds = required
		}
		if chains = append(chains, bounds); j.design.apart {
			s.Min, s.Max = s.Min+bounds.Min, s.Max+bounds.Max
		} else {
			s.Min, s.Max = max(s.Min, bounds.Min), max(s.Max, bounds.Max)
		}
	}
	waiting := j.schedule.State == store.WaitingForResources
	for _, o := range j.operations {
		if mayWait := waiting && o.AwaitSlots; o.stored && o.completion == nil && !mayWait {
			return s, fmt.Errorf("has not completed its %s %s", o.Kind, o.Trigger)
		}
	}
	if waiting {
		return s, w.checkWaiting(s)
	}
	if j.schedule.State != store.Executing {
		return s, fmt.Errorf("is in the state %q", j.schedule.State)
	}
	s.slots = len(layout.Slots())
	for i, chain := range layout.Chains {
		least, most := min(s.slots, chains[i].Max), chains[i].Max
		if other := len(chains) - 1 - i; j.design.apart { // Above their minimums, groups that can grow differ by at most one.
			least = min(most, chains[i].Min+max(0, len(layout.Chains[other].Slots)-chains[other].Min-1))
		}
		// A job whose minimum has been raised beyond its slots runs on as it was, until a taskmanager is added.
		if at := len(chain.Slots); s.slots >= s.Min && (at < least || at > most) {
			return s, fmt.Errorf("runs %s at %d on %d slots, with the bounds %v", chain.Chain, at, s.slots, chains)
		}
	}
	if len(j.schedule.Blocked) > 0 {
		return s, fmt.Errorf("is still said to be blocked: %v", j.schedule.Blocked)
	}
	if err := w.checkJobFile(j, p.Name); err != nil {
		return s, err
	}
	if j.design.records > 0 {
		return s, errors.New("is bounded, and has not finished")
	}
	return s, w.checkTasks(j, row.Graph)
}

func (w *world) checkTasks(j *job, graph []byte) error {
	f := w.flows[flowID{j.row.Run, j.schedule.Layout.Number}]
	if f == nil || !f.connected() || len(f.severed) > 0 {
		return errors.New("lacks some of its tasks")
	}
	for _, e := range f.members {
		if !e.isHost() {
			continue
		}
		if !e.running() || planOf(e.deployment.Graph) != planOf(graph) {
			return fmt.Errorf("does not run its stored graph on %s", e.id)
		}
	}
	return nil
}
