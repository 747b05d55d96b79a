package execution

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

const job = `name: top
vertices:
  - id: cars
    source: {file: {path: '%s', format: csv}, columns: "car BIGINT, n BIGINT, ts TIMESTAMP", event-time: {column: ts}, rate: %d}
  - id: top
    input: cars
    window: {key-by: car, global: {trigger: {delta: {of: n, threshold: 2}}, evictor: {time: 1h}}, max-by: n}
  - {id: out, input: top, sink: {file: {path: '%s', format: json}}}
`

const files, carsPerFile, readings = 3, 4, 100

// rig is a job on real files, and stands in for its jobmaster.
type rig struct {
	t *testing.T
	// job is a format that takes the input, the rate and the output.
	job                        string
	functions                  []sdk.Registration
	input, output, checkpoints string
	rate                       int
	number                     protocol.DeploymentID
	lastID                     protocol.CheckpointID
	stored                     *protocol.Manifest
	inherited                  *protocol.Inheritance
	drain, warming             bool
	cutTo                      protocol.DeploymentID

	// survive keeps the taskmanagers from one start to the next.
	survive      bool
	taskManagers map[protocol.TaskManagerID]taskManager
	hosts        []*host
	orders       worker.Orders
	// log may be read once the hosts have stopped.
	log     strings.Builder
	logger  *slog.Logger
	sampled sampleLog
}

type taskManager struct {
	Host
	slot protocol.Slot
}

type host struct {
	*Execution
	mu     sync.Mutex
	latest worker.Progressed
}

func (h *host) publish(progressed worker.Progressed) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.latest = progressed
}

func (h *host) progress() worker.Progressed {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}

func newRig(t *testing.T) *rig {
	deploytest.ForbidLeaks(t)
	root := t.TempDir()
	r := &rig{t: t, job: job, input: filepath.Join(root, "in"), output: filepath.Join(root, "out"), checkpoints: filepath.Join(root, "checkpoints")}
	r.logger, r.taskManagers = slog.New(slog.NewTextHandler(&r.log, nil)), map[protocol.TaskManagerID]taskManager{}
	r.must(os.Mkdir(r.input, 0o777))
	for file := range files {
		text := []byte("car,n,ts\n")
		for row := range readings * carsPerFile {
			text = fmt.Appendf(text, "%d,%d,0\n", file*carsPerFile+row%carsPerFile, row/carsPerFile)
		}
		r.must(os.WriteFile(filepath.Join(r.input, fmt.Sprint(file, ".csv")), text, 0o666))
	}
	t.Cleanup(r.stop)
	return r
}

// everything is the whole output: each car fires at every third reading, which is its best so far.
// A lost reference or a repeated reading would shift them.
func everything() (rows []string) {
	for car := range files * carsPerFile {
		for n := 3; n < readings; n += 3 {
			rows = append(rows, fmt.Sprintf(`{"car":%d,"n":%d`, car, n))
		}
	}
	slices.Sort(rows)
	return rows
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// replaceInput leaves the input folder with just these files.
func (r *rig) replaceInput(files map[string]string) {
	r.must(os.RemoveAll(r.input))
	r.must(os.Mkdir(r.input, 0o777))
	for name, text := range files {
		r.addInput(name, text)
	}
}

// addInput makes a file appear whole.
func (r *rig) addInput(name, text string) {
	hidden := filepath.Join(r.input, "."+name)
	r.must(os.WriteFile(hidden, []byte(text), 0o666))
	r.must(os.Rename(hidden, filepath.Join(r.input, name)))
}

// taskManager returns the one of a name, which begins with nothing if it is not there yet.
func (r *rig) taskManager(id protocol.TaskManagerID) taskManager {
	if _, there := r.taskManagers[id]; !there {
		network, slot := deploytest.Listen(r.t, id)
		r.taskManagers[id] = taskManager{slot: slot, Host: Host{
			ID: id, Network: network, Depot: NewDepot(), Stdout: io.Discard, Log: r.logger,
			Metrics: NewMetrics(1, 0), Sampled: r.sampled.add, Library: catalog.Library{Functions: r.functions},
		}}
	}
	return r.taskManagers[id]
}

// nextDeployment has a subtask for each letter, on the taskmanager of that name.
func (r *rig) nextDeployment(subtasks string) protocol.Deployment {
	p, graph := deploytest.Compile(r.t, fmt.Sprintf(r.job, r.input, r.rate, r.output))
	var slots []protocol.Slot
	for _, letter := range subtasks {
		slots = append(slots, r.taskManager(protocol.TaskManagerID(letter)).slot)
	}
	r.number++
	return protocol.Deployment{
		Layout: deploytest.Layout(p, r.number, slices.Repeat([][]protocol.Slot{slots}, len(p.Chains))...), Graph: graph, CheckpointDir: r.checkpoints,
	}
}

func (r *rig) launch(id protocol.TaskManagerID, deployment protocol.Deployment) *host {
	h, lender := &host{}, r.taskManager(id).Host
	lender.Publish = h.publish
	h.Execution = Start(lender, deploytest.Run, deployment)
	return h
}

// start begins the next deployment. The taskmanagers that are named absent are not started.
func (r *rig) start(subtasks string, absent ...rune) {
	if !r.survive {
		clear(r.taskManagers)
	}
	deployment := r.nextDeployment(subtasks)
	deployment.Restore, deployment.Inherited = r.stored, r.inherited
	r.hosts, r.orders = nil, worker.Orders{Stored: r.storedID()}
	for i, letter := range subtasks {
		if strings.IndexRune(subtasks, letter) == i && !slices.Contains(absent, letter) {
			r.hosts = append(r.hosts, r.launch(protocol.TaskManagerID(letter), deployment))
		}
	}
}

func (r *rig) deal(subtasks int) {
	r.t.Helper()
	r.await("the splits", func(p worker.Progressed) bool { return p.Discovered != nil })
	r.orders.Splits = protocol.SplitTable{"cars": {}}
	for i, split := range r.hosts[0].progress().Discovered["cars"] {
		r.orders.Splits["cars"][split] = i % subtasks
	}
	r.steer()
}

func (r *rig) deploy(subtasks string) {
	r.t.Helper()
	r.start(subtasks)
	r.deal(len(subtasks))
	r.await("running tasks", func(p worker.Progressed) bool { return p.Phase == protocol.PhaseRunning })
}

func (r *rig) steer() {
	for _, h := range r.hosts {
		h.Steer(r.orders)
	}
}

// await waits until a condition holds on every host. None may fail meanwhile.
func (r *rig) await(what string, holds func(worker.Progressed) bool) {
	r.t.Helper()
	r.awaitOn(r.hosts, what, holds)
}

func (r *rig) awaitOn(hosts []*host, what string, holds func(worker.Progressed) bool) {
	r.t.Helper()
	for _, h := range hosts {
		deploytest.Eventually(r.t, what, func() bool {
			p := h.progress()
			if p.Failure != nil && !r.orders.Stop {
				r.t.Fatalf("while waiting for %s: %+v", what, p.Failure)
			}
			return holds(p)
		})
	}
}

func (r *rig) exhaust() {
	r.t.Helper()
	r.await("the end of input", func(p worker.Progressed) bool { return p.Exhausted })
}

// awaitFailure returns the first host's.
func (r *rig) awaitFailure() *protocol.Failure {
	r.t.Helper()
	deploytest.Eventually(r.t, "a failure", func() bool { return r.hosts[0].progress().Phase == protocol.PhaseFailed })
	return r.hosts[0].progress().Failure
}

func (r *rig) storedID() protocol.CheckpointID {
	if r.stored == nil {
		return 0
	}
	return r.stored.Checkpoint
}

// checkpoint returns the parts of the hosts that did not decline. It does not store them.
func (r *rig) checkpoint() *protocol.Manifest {
	r.t.Helper()
	r.lastID++
	r.orders.Barrier = protocol.Barrier{Checkpoint: r.lastID, Base: r.storedID(), Drain: r.drain, Warming: r.warming, Cut: r.cutTo}
	r.steer()
	r.await("the answers", func(p worker.Progressed) bool { return p.Ack != nil && p.Ack.Checkpoint == r.lastID })
	manifest := &protocol.Manifest{Checkpoint: r.lastID}
	for _, h := range r.hosts {
		if part := h.progress().Ack.Part; part != nil {
			manifest.Parts = append(manifest.Parts, *part)
		}
	}
	return manifest
}

// commit takes a checkpoint, stores it and tells the hosts.
func (r *rig) commit() {
	r.t.Helper()
	r.stored = r.checkpoint()
	r.orders.Stored = r.storedID()
	r.steer()
	r.await("the commits", func(p worker.Progressed) bool { return p.Committed == r.storedID() })
}

func (r *rig) stop() {
	r.t.Helper()
	r.orders.Stop = true
	r.steer()
	r.await("the stop", func(p worker.Progressed) bool { return p.Phase == protocol.PhaseStopped })
}

// rows returns the sorted rows of the output files whose names match.
func (r *rig) rows(pattern string) (rows []string) {
	names, err := filepath.Glob(filepath.Join(r.output, pattern))
	r.must(err)
	for _, name := range names {
		text, err := os.ReadFile(name)
		r.must(err)
		for line := range strings.Lines(string(text)) {
			row, _, _ := strings.Cut(line, `,"ts"`)
			rows = append(rows, row)
		}
	}
	slices.Sort(rows)
	return rows
}

func (r *rig) committed() []string { return r.rows("part-*") }

func (r *rig) expectNothing() {
	r.t.Helper()
	if rows := r.committed(); len(rows) > 0 {
		r.t.Fatalf("%d rows are committed too soon", len(rows))
	}
}

func (r *rig) expectEverything() {
	r.t.Helper()
	if got, want, pending := r.committed(), everything(), r.rows(".*"); !slices.Equal(got, want) || len(pending) > 0 {
		r.t.Fatalf("%d rows are committed and %d pending, want exactly the job's %d", len(got), len(pending), len(want))
	}
}
