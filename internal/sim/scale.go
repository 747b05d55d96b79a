package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/jobmaster"
	"github.com/neap-stream/neap/services/taskmanager"
)

// Size describes a [Cluster].
type Size struct {
	TaskManagers, SlotsEach, Jobs int
	// Each job is reactive, with a source and Chains-1 keyed chains, and can use up to Parallelism slots.
	Parallelism, Chains int
	// Splits is how many files its source finds.
	Splits int
	// MaxPayload is the size of the largest message that the bus takes. Zero is NATS's default.
	MaxPayload int
}

// Cluster is a large cluster with no faults but those asked for, to measure the cost of the control plane.
//
// It has the real machines, two dispatchers and three jobmasters, but no ledger and no records,
// whose cost would hide theirs. Ids, keys and addresses are as long as those of a Kubernetes cluster.
type Cluster struct {
	w     *world
	size  Size
	graph []byte
	// disks has one for each folder, since listing takes time in proportion to a disk's folders.
	disks map[string]*disk

	jobs map[protocol.JobID]*standing
	// leader is the dispatcher that has last sent an assignment.
	leader *process
	// since is when the present change began.
	since time.Duration

	// Messages counts all that have been sent, and Largest has the bytes of the largest of each kind.
	Messages int
	Largest  map[string]int
	measured map[bulk]int
}

// standing is what is known of a job.
type standing struct {
	schedule   store.Schedule
	assignment protocol.Assignment
	clean      bool
	// wants is the most slots that it asks for, and checkpointOf the deployment of its newest checkpoint.
	wants        int
	checkpointOf protocol.DeploymentID
	// assignedAt and checkpointAt are when it last had a grant sent, and a checkpoint stored.
	assignedAt, checkpointAt time.Duration
}

// NewCluster returns one in which only the masters run.
func NewCluster(size Size) (*Cluster, error) {
	var file strings.Builder
	fmt.Fprintf(&file, "name: large\nconfig: {scheduler-mode: reactive, pipeline.max-parallelism: %d}\nvertices:\n", size.Parallelism)
	fmt.Fprintf(&file, "  - {id: %s, source: {generator: {cars: {count: 1}}}}\n", sourceVertex)
	for i := range size.Chains - 1 {
		fmt.Fprintf(&file, "  - {id: top-%d, input: %s, window: {key-by: car, global: {trigger: {delta: {of: distance, threshold: 1}}}, max-by: speed}}\n", i, sourceVertex)
		fmt.Fprintf(&file, "  - {id: out-%d, input: top-%[1]d, sink: {discard: {}}}\n", i)
	}
	spec, err := jobspec.Parse([]byte(file.String()), jobspec.Options{})
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		w: newWorld(Options{Seed: 1}), size: size, disks: map[string]*disk{},
		jobs: map[protocol.JobID]*standing{}, Largest: map[string]int{}, measured: map[bulk]int{},
	}
	if c.graph, err = jobspec.Marshal(spec); err != nil {
		return nil, err
	}
	c.w.bus.admit, c.w.bus.encodedShare = c.admit, 0
	for _, r := range []role{dispatcherRole, dispatcherRole, jobMasterRole, jobMasterRole, jobMasterRole} {
		c.start(r)
	}
	return c, nil
}

func (c *Cluster) start(r role) {
	w := c.w
	w.started++
	p := &process{w: w, role: r, name: fmt.Sprintf("neap-%s-6f7d9c8b5d-%05d-%08x", r, w.started, w.random.Uint32()), clock: w.drawClock(), irreplaceable: true}
	open := func(dir string) blob.Folder {
		if c.disks[dir] == nil {
			c.disks[dir] = newDisk(w)
			c.disks[dir].folders[dir] = map[string][]byte{}
		}
		return folder{disk: c.disks[dir], dir: dir, user: p}
	}
	db := watchedStore{database: w.database, cluster: c}
	switch r {
	case dispatcherRole:
		p.machine = dispatcher.NewMachine(p.name, dispatcher.Options{CheckpointDir: checkpointDir, AllowedPaths: []string{dataDir}, HeartbeatTimeout: protocol.HeartbeatTimeout})
		p.subjects = []protocol.Subject{protocol.ToDispatchers}
		p.act = actOn(p, dispatcher.Env{Store: db, OpenFolder: open, ResolveLinks: func(path string) string { return path }})
	case jobMasterRole:
		p.machine = jobmaster.NewMachine(protocol.JobMasterID(p.name))
		p.subjects = []protocol.Subject{protocol.ToJobMasters, protocol.ToEveryone}
		p.act = actOn(p, jobmaster.Env{Store: db, OpenFolder: open})
	case taskManagerRole:
		id := protocol.TaskManagerID(p.name)
		p.machine = taskmanager.NewMachine(taskmanager.Options{
			ID: id, Address: "10.244.100.100:6121", Key: protocol.PublicKey(strings.Repeat("k", 44)), Slots: c.size.SlotsEach,
			StateBudget: 4 << 30, DrainTimeout: taskmanager.DefaultDrainTimeout,
		})
		p.subjects = []protocol.Subject{protocol.ToTaskManager(id), protocol.ToEveryone}
		p.act = actOn[taskmanager.Runtime](p, &hollowRuntime{process: p, splits: c.size.Splits, running: map[flowID]*hollowTasks{}})
	}
	w.launch(p)
}

// Start starts the taskmanagers and submits the jobs, all within half a second.
//
// Like every change, it returns the simulated time until each job runs on its share and has completed a checkpoint there.
func (c *Cluster) Start() (time.Duration, error) {
	w := c.w
	for range c.size.Jobs {
		submit := w.client.submission(c.graph, "")
		c.jobs[submit.Job] = &standing{}
		w.after(w.between(0, time.Second/2), func() { c.request(submit) })
	}
	return c.Grow(c.size.TaskManagers)
}

func (c *Cluster) request(message protocol.Message) {
	c.w.client.request("", message, func(verdict protocol.Verdict) { c.w.client.expect(verdict, fmt.Sprintf("%T", message), true, false) })
}

// Grow starts more taskmanagers within half a second, which a job takes for one change.
func (c *Cluster) Grow(taskManagers int) (time.Duration, error) {
	for range taskManagers {
		c.w.after(c.w.between(0, time.Second/2), func() { c.start(taskManagerRole) })
	}
	return c.converge(time.Second/2, c.runsOnItsShare)
}

// Drain shuts some taskmanagers down at once.
func (c *Cluster) Drain(taskManagers int) (time.Duration, error) {
	for _, p := range c.running(taskManagerRole)[:taskManagers] {
		p.shutDown()
	}
	return c.converge(0, c.runsOnItsShare)
}

// Rest lets time pass.
func (c *Cluster) Rest(length time.Duration) (time.Duration, error) {
	return c.converge(length, c.runsOnItsShare)
}

// KillDispatcher kills the leader. The next must have made every grant again.
func (c *Cluster) KillDispatcher() (time.Duration, error) {
	c.leader.die()
	return c.converge(0, func(s *standing, share protocol.Bounds) bool {
		return s.assignedAt > c.since && c.runsOnItsShare(s, share)
	})
}

// KillJobMaster kills the one that has the first job.
func (c *Cluster) KillJobMaster() (time.Duration, error) {
	first := c.jobs[protocol.JobID(fmt.Sprintf("%032x", 1))]
	for _, p := range c.running(jobMasterRole) {
		if p.name == string(first.assignment.JobMaster) {
			p.die()
		}
	}
	return c.converge(0, c.runsOnItsShare)
}

// CancelAll cancels every job at once, and waits until all are clean.
func (c *Cluster) CancelAll() (time.Duration, error) {
	for _, id := range slices.Sorted(maps.Keys(c.jobs)) {
		c.request(protocol.Cancel{Job: id})
	}
	return c.converge(0, func(s *standing, _ protocol.Bounds) bool { return s.clean })
}

// Advise asks the dispatcher how many taskmanagers there should be.
func (c *Cluster) Advise() (advice protocol.Advice, answered bool) {
	query(c.w.client, protocol.AskAdvice{}, func(answer protocol.Advice) { advice, answered = answer, true })
	c.w.runUntil(c.w.now + time.Second)
	return advice, answered
}

// Schedules returns what is stored of each job, oldest first.
func (c *Cluster) Schedules() (schedules []store.Schedule) {
	for _, id := range slices.Sorted(maps.Keys(c.jobs)) {
		schedules = append(schedules, c.jobs[id].schedule)
	}
	return schedules
}

func (c *Cluster) running(r role) []*process {
	return slices.DeleteFunc(slices.Clone(c.w.processes), func(p *process) bool { return p.role != r })
}

// runsOnItsShare takes a job that cannot use its share to be content with what it has asked for.
func (c *Cluster) runsOnItsShare(s *standing, share protocol.Bounds) bool {
	if s.schedule.State != store.Executing || s.checkpointAt <= c.since || s.checkpointOf != s.schedule.Layout.Number {
		return false
	}
	slots := len(s.schedule.Layout.Chains[sourceChain].Slots)
	return slots == len(s.assignment.Slots) && slots >= min(share.Min, s.wants) && slots <= share.Max
}

func (c *Cluster) converge(atLeast time.Duration, done func(*standing, protocol.Bounds) bool) (time.Duration, error) {
	w := c.w
	c.since = w.now
	for w.runUntil(w.now + atLeast); !w.broken() && w.now < c.since+settleLimit; w.runUntil(w.now + 100*time.Millisecond) {
		slots, leaving := 0, false
		for _, p := range c.running(taskManagerRole) {
			slots, leaving = slots+c.size.SlotsEach, leaving || p.leaving
		}
		share, converged := protocol.Bounds{Min: slots / c.size.Jobs, Max: (slots + c.size.Jobs - 1) / c.size.Jobs}, !leaving
		for id, s := range c.jobs {
			if s.schedule.Status == protocol.StatusFailed {
				return 0, fmt.Errorf("job %s has failed: %s", id, s.schedule.Failure)
			}
			converged = converged && done(s, share)
		}
		if converged {
			return w.now - c.since, nil
		}
	}
	if w.broken() {
		return 0, errors.New(w.outcome.Violation.String())
	}
	return 0, fmt.Errorf("the cluster has not converged in %s", settleLimit)
}
