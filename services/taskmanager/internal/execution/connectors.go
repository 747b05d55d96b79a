package execution

import (
	"io"
	"maps"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

func (d *deployer) makeConnectors() error {
	d.sources, d.sinks = map[string]connector.Source{}, map[string]connector.Sink{}
	for _, local := range d.locals {
		for _, vertex := range local.chain.Vertices {
			if err := d.connect(vertex); err != nil {
				return task.Blame(vertex.ID, err)
			}
		}
	}
	return d.awaitConnectors()
}

// ledVertices lists those whose first subtask is here, which is where things are done once for a whole vertex.
func (d *deployer) ledVertices() (led []*plan.Vertex) {
	for _, local := range d.locals {
		if local.subtask == 0 {
			led = append(led, local.chain.Vertices...)
		}
	}
	return led
}

func (d *deployer) discoverSplits() (err error) {
	discovered := map[string][]string{}
	for _, vertex := range d.ledVertices() {
		if vertex.Source == nil {
			continue
		}
		if discovered[vertex.ID], err = d.discover(vertex); err != nil {
			return task.Blame(vertex.ID, err)
		}
	}
	if err := checkSplitsFit(discovered); err != nil {
		return err
	}
	d.update(func(status *worker.Progressed) { status.Discovered = discovered })
	return nil
}

// recoverSinks comes before any checkpoint of the deployment, so old commits precede new ones.
func (d *deployer) recoverSinks() (err error) {
	for _, vertex := range d.ledVertices() {
		if vertex.Sink == nil {
			continue
		}
		var commits [][]byte
		// An upgrade has waited for the old graph's commits, and the new one may write elsewhere.
		if d.deployment.Inherited == nil || d.restoresForeign() {
			commits, err = d.restored.Commits(vertex.ID)
		}
		if err == nil {
			err = d.sinks[vertex.ID].Recover(commits)
		}
		if err != nil {
			return task.Blame(vertex.ID, err)
		}
	}
	return nil
}

// awaitConnectors reports the first that cannot start, even while others are still trying.
func (d *deployer) awaitConnectors() error {
	starting := map[string]connector.Starting{}
	addStarting(starting, d.sources)
	addStarting(starting, d.sinks)
	outcomes := make(chan error, len(starting))
	for vertex, made := range starting {
		go func() { outcomes <- task.Blame(vertex, made.Ready()) }()
	}
	for range starting {
		if err := <-outcomes; err != nil {
			return err
		}
	}
	return nil
}

func addStarting[C any](to map[string]connector.Starting, connectors map[string]C) {
	for vertex, made := range connectors {
		if starting, ok := any(made).(connector.Starting); ok {
			to[vertex] = starting
		}
	}
}

func (d *deployer) envOf(vertex string) *connector.Env {
	return connector.NewEnv(d.tasksCtx, d.secrets, d.host.Log.With("job", d.run.Job, "vertex", vertex), func(reason string) {
		d.update(func(status *worker.Progressed) {
			blocked := map[string]string{} // The old one has been published.
			maps.Copy(blocked, status.Blocked)
			if blocked[vertex] = reason; reason == "" {
				delete(blocked, vertex)
			}
			status.Blocked = blocked
		})
	})
}

// connect makes a vertex's source or sink, which its local subtasks share.
func (d *deployer) connect(vertex *plan.Vertex) error {
	switch functions := d.host.Library.Functions; {
	case vertex.Source != nil && d.sources[vertex.ID] == nil:
		source, err := catalog.Source(vertex, d.envOf(vertex.ID), functions)
		if err != nil {
			return err
		}
		d.sources[vertex.ID] = source
	case vertex.Sink != nil && d.sinks[vertex.ID] == nil:
		layout := d.deployment.Layout
		attempt := connector.Attempt{Run: d.run, Vertex: vertex.ID, Deployment: layout.Number, Parallelism: len(layout.Chains[vertex.Chain.Index].Slots)}
		sink, err := catalog.Sink(vertex, attempt, d.envOf(vertex.ID), functions, d.host.Stdout)
		if err != nil {
			return err
		}
		d.sinks[vertex.ID] = sink
	}
	return nil
}

// closeAll comes after the last commit, and so too late for an error to be the job's failure.
func closeAll[C any](e *Execution, connectors map[string]C) {
	for vertex, made := range connectors {
		closer, ok := any(made).(io.Closer)
		if !ok {
			continue
		}
		e.guard(func() error {
			if err := closer.Close(); err != nil {
				e.host.Log.Warn("cannot close a connector", "job", e.run.Job, "vertex", vertex, "error", e.secrets.Redact(err.Error()))
			}
			return nil
		})
	}
}
