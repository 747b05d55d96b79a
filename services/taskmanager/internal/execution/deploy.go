package execution

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// deployer holds what only the supervisor touches. A field is nil until deploy has come that far.
type deployer struct {
	*Execution
	plan        *plan.Plan
	mesh        *exchange.Mesh
	locals      []localTask
	restored    *snapshot.Checkpoint
	writer      *snapshot.Writer
	sources     map[string]connector.Source
	sinks       map[string]connector.Sink
	checkpoints *checkpointer
	watched     *watch
	// preloaded has what gives up the things that were loaded for the operators.
	preloaded []func()
	// fetched counts the bytes that a standby has read or received, except from restored.
	fetched int64
}

// localTask is a subtask that the layout puts here.
type localTask struct {
	chain   *plan.Chain
	subtask int
	keyed   *state.Store
}

func (d *deployer) deploy() (err error) {
	layout := d.deployment.Layout
	if d.plan, err = plan.Load(d.deployment.Graph); err != nil {
		return fmt.Errorf("this taskmanager cannot read the job; run the same release of every service: %w", err)
	}
	if !slices.EqualFunc(d.plan.Chains, layout.Chains, func(c *plan.Chain, l protocol.ChainLayout) bool { return c.ID() == l.Chain }) {
		return fmt.Errorf("this taskmanager chains the job differently from its jobmaster; run the same release of every service")
	}
	if d.mesh, err = d.host.Network.Open(d.tasksCtx, d.run, d.plan, layout, d.fail); err != nil {
		return err
	}
	if d.locals = d.localTasks(); d.deployment.Previous != nil {
		return d.standBy()
	}
	return d.restore()
}

func (d *deployer) localTasks() []localTask {
	var locals []localTask
	for _, chain := range d.plan.Chains {
		for subtask, slot := range d.deployment.Layout.Chains[chain.Index].Slots {
			if slot.TaskManager == d.host.ID {
				locals = append(locals, localTask{chain: chain, subtask: subtask})
			}
		}
	}
	return locals
}

// awaitSplits returns nil if the execution is halted first.
func (d *deployer) awaitSplits() protocol.SplitTable {
	for d.tasksCtx.Err() == nil {
		if splits := d.currentOrders().Splits; splits != nil {
			return splits
		}
		select {
		case <-d.woken:
		case <-d.tasksCtx.Done():
		}
	}
	return nil
}

func (d *deployer) startTasks(splits protocol.SplitTable) {
	d.unfinished, d.running = len(d.locals), len(d.locals)
	watched := d.newWatch()
	for _, local := range d.locals {
		config := task.Config{
			Chain: local.chain, Subtask: local.subtask, Mesh: d.mesh, Sinks: d.sinks, Supervisor: (*taskListener)(d.Execution),
			NewOperator: d.host.Library.New, Log: d.host.Log.With("job", d.run.Job), Gauge: watched.add(local), Meter: d.host.Budget.meter(d.Execution),
		}
		run := func() error { return task.Consume(d.tasksCtx, config, local.keyed) }
		if local.chain.Head.Source != nil {
			source := d.sourceConfig(config, splits[local.chain.ID()])
			run = func() error { return task.Produce(d.tasksCtx, source) }
		}
		d.tasks.Go(func() {
			d.fail(d.catch(d.host.Log.With("vertex", local.chain.ID()), run))
			config.Meter(0)
			d.taskEnded(d.locals)
		})
	}
	d.watched = watched
	d.host.Metrics.show(watched)
	d.tasks.Go(watched.sample)
}

func (d *deployer) beginCheckpoints() {
	d.checkpoints = newCheckpointer(d.Execution, d.writer, d.sources, d.sinks, len(d.locals), d.carriedCounts())
	// Barriers follow this, so every source has its mailbox by then.
	d.update(func(status *worker.Progressed) {
		status.Discovered, status.HasSplits, status.RestoredBytes = nil, true, d.fetched+d.restored.BytesRead
		if status.Failure == nil {
			status.Phase = protocol.PhaseRunning
		}
	})
}

// release follows the end of the tasks.
func (d *deployer) release() {
	d.host.Metrics.hide(d.watched)
	if d.mesh != nil {
		d.mesh.Close()
	}
	closeAll(d.Execution, d.sources)
	closeAll(d.Execution, d.sinks)
	for _, release := range d.preloaded {
		release()
	}
	d.host.Depot.leave(d.run)
}
