// Package execution runs one taskmanager's share of one deployment: it restores
// and starts the tasks, writes their checkpoints, and commits their output.
//
// One goroutine supervises, and does all the waiting for disks, so that tasks
// never do. After a failure the tasks halt, but the data connections stay open
// until the order to stop, so that peers do not report a second, misleading one.
//
// In a live rescale two executions of a run exist at once, and meet through the [Depot].
package execution

import (
	"context"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// Host is what a taskmanager lends to its executions.
type Host struct {
	ID      protocol.TaskManagerID
	Network *exchange.Network
	Depot   *Depot
	Budget  *Budget
	// Stdout is safe for concurrent use.
	Stdout  io.Writer
	Metrics *Metrics
	Library catalog.Library
	Log     *slog.Logger
	// Publish may block for a moment.
	Publish func(worker.Progressed)
	// Sampled takes the measurements of running tasks, and does not block.
	Sampled func(protocol.Sample)
}

// Execution is a deployment that has been started here.
type Execution struct {
	host       Host
	run        protocol.Run
	deployment protocol.Deployment
	shelf      *shelf
	secrets    *connector.Secrets

	// tasksCtx ends on failure, and on the order to stop.
	tasksCtx  context.Context
	haltTasks context.CancelFunc
	tasks     sync.WaitGroup
	// woken tells the supervisor to look at the orders and the snapshots.
	woken chan struct{}

	// mu guards what Steer and the tasks hand to the supervisor. It is never held for long.
	mu        sync.Mutex
	orders    worker.Orders
	barriers  []task.Barriers
	snapshots []task.Snapshot
	// running counts the tasks that have not ended. atCut keeps their snapshots of a cut until all have.
	running int
	atCut   []task.Snapshot
	// cutSeenAt is when a standby had the first sign of its cut.
	cutSeenAt time.Time

	// publishing guards status, and keeps its versions in order.
	publishing sync.Mutex
	status     worker.Progressed
	unfinished int
}

// Start returns at once. The execution publishes its progress, ending with PhaseStopped.
func Start(host Host, run protocol.Run, deployment protocol.Deployment) *Execution {
	e := &Execution{
		host: host, run: run, deployment: deployment, shelf: host.Depot.enter(run), woken: make(chan struct{}, 1),
		secrets: connector.NewSecrets(os.LookupEnv),
		status:  worker.Progressed{Run: run, Number: deployment.Layout.Number, Phase: protocol.PhaseDeploying},
	}
	e.tasksCtx, e.haltTasks = context.WithCancel(context.Background())
	go e.supervise()
	return e
}

// Steer replaces the orders. Barriers go straight to the sources, since the supervisor may be busy.
func (e *Execution) Steer(orders worker.Orders) {
	e.mu.Lock()
	if orders.Barrier != e.orders.Barrier {
		for _, barriers := range e.barriers {
			barriers.Offer(orders.Barrier)
		}
	}
	if e.orders = orders; orders.Cutting || orders.Cut != nil {
		e.noteCut()
	}
	e.mu.Unlock()
	if orders.Stop {
		e.haltTasks()
	}
	e.wake()
}

// noteCut needs mu.
func (e *Execution) noteCut() {
	if e.cutSeenAt.IsZero() {
		e.cutSeenAt = time.Now()
	}
}

func (e *Execution) wake() {
	select {
	case e.woken <- struct{}{}:
	default:
	}
}

func (e *Execution) currentOrders() worker.Orders {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.orders
}

func (e *Execution) supervise() {
	d := &deployer{Execution: e}
	e.guard(d.deploy)
	for stop := false; !stop; {
		orders := e.currentOrders()
		if stop = orders.Stop; stop {
			e.tasks.Wait()
		}
		if d.checkpoints != nil {
			e.guard(func() error {
				err := d.checkpoints.advance(orders.Stored)
				if err != nil && e.tasksCtx.Err() != nil { // It is no echo of the halt, but too late to be the job's failure.
					e.host.Log.Warn("cannot finish the output of stopped tasks", "job", e.run.Job, "error", e.secrets.Redact(err.Error()))
				}
				return err
			})
		}
		if !stop {
			<-e.woken
		}
	}
	d.release()
	e.update(func(status *worker.Progressed) { status.Phase = protocol.PhaseStopped })
}

func (e *Execution) progress() protocol.Progress {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	return e.status.Progress
}

func (e *Execution) update(change func(*worker.Progressed)) {
	e.publishing.Lock()
	defer e.publishing.Unlock()
	change(&e.status)
	e.host.Publish(e.status)
}
