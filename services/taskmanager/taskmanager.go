// Package taskmanager is the service that does the work: it announces its slots,
// runs the tasks that jobmasters deploy to them, and holds their state.
package taskmanager

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/execution"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// DefaultDrainTimeout suits a stop grace period of 40 seconds.
const DefaultDrainTimeout = 30 * time.Second

// The taskmanager's pure machine, and what it drives.
type (
	// Options describes a taskmanager to its machine.
	Options = worker.Options
	// Runtime is what the machine's commands act on.
	Runtime = worker.Runtime
	// Orders is what a Runtime is told about a started deployment.
	Orders = worker.Orders
	// Progressed is what it answers.
	Progressed = worker.Progressed
)

// NewMachine returns a taskmanager's decisions, with no tasks.
func NewMachine(options Options) machine.Machine { return worker.New(options) }

// Config configures a taskmanager.
type Config struct {
	// Listener takes the data connections, and serves health and metrics.
	Listener net.Listener
	// Profiles has Listener serve Go's profiles too.
	Profiles bool
	// Token, if set, guards the metrics and the profiles.
	Token string
	// TLS, if set, is what Listener serves. Data connections to the other taskmanagers then use it too.
	TLS *ops.TLS
	// Advertise is the host and port at which the other taskmanagers reach Listener.
	Advertise    string
	NATS         bus.Endpoint
	Slots        int
	DrainTimeout time.Duration
	// Functions is the Go code that jobs may name.
	Functions []sdk.Registration
	// StateBudget bounds the state of all its jobs together, in bytes. Zero is no limit.
	StateBudget int64
	// Metrics, if set, is a registry that the services of one process share.
	Metrics *prometheus.Registry
	// Stdout takes the rows of print sinks.
	Stdout io.Writer
	Log    *slog.Logger
}

// CheckFunctions refuses a bad or repeated name, and says which of the needed functions, each as "process NAME",
// "source NAME" or "sink NAME", is missing.
func CheckFunctions(functions []sdk.Registration, needed ...string) error {
	_, err := function.Names(functions)
	for i := 0; i < len(needed) && err == nil; i++ {
		kind, name, _ := strings.Cut(needed[i], " ")
		_, err = function.Find(functions, kind, name)
	}
	return err
}

// Run serves until ctx ends, and then drains: it returns once its jobs have moved off.
func Run(ctx context.Context, config Config) error {
	functions, err := function.Names(config.Functions)
	if err != nil {
		return err
	}
	id := protocol.TaskManagerID(ops.ProcessName())
	conn, err := bus.Connect(config.NATS, "taskmanager "+string(id), config.Log)
	if err != nil {
		return err
	}
	defer conn.Close()
	loop, err := machine.NewLoop[Runtime](conn, config.Log, protocol.ToTaskManager(id), protocol.ToEveryone)
	if err != nil {
		return err
	}

	host := execution.Host{
		ID: id, Network: exchange.NewNetwork(id), Depot: execution.NewDepot(), Budget: execution.NewBudget(config.StateBudget),
		Stdout: &lockedWriter{out: config.Stdout}, Log: config.Log,
		Metrics: execution.NewMetrics(config.Slots, config.StateBudget), Library: catalog.Library{Functions: config.Functions},
		Publish: func(progressed worker.Progressed) { loop.Post(progressed) },
		Sampled: func(sample protocol.Sample) { conn.Publish(protocol.ToDispatchers, sample) },
	}
	registry := cmp.Or(config.Metrics, ops.NewRegistry())
	registry.MustRegister(host.Metrics)
	router := ops.NewRouter(registry, func(context.Context) error { return conn.Check() })
	host.Network.TLS = config.TLS
	router.Method(http.MethodGet, exchange.Path, host.Network)
	if config.Profiles {
		ops.AddProfiles(router)
	}

	return ops.ServeDuring(ctx, config.Listener, ops.RequireToken(config.Token, router, exchange.Path), config.Log, func(ctx context.Context) error {
		options := Options{
			ID: id, Address: config.Advertise, Key: host.Network.Key(), Slots: config.Slots, DrainTimeout: config.DrainTimeout,
			Functions: functions, StateBudget: config.StateBudget,
		}
		return loop.Run(ctx, NewMachine(options), &runtime{host: host, steered: map[deploymentKey]*execution.Execution{}})
	})
}

// runtime belongs to the loop's goroutine.
type runtime struct {
	host execution.Host
	// steered holds the executions that have not been told to stop.
	steered map[deploymentKey]*execution.Execution
}

type deploymentKey struct {
	run    protocol.Run
	number protocol.DeploymentID
}

func (r *runtime) Start(run protocol.Run, deployment protocol.Deployment) {
	r.steered[deploymentKey{run, deployment.Layout.Number}] = execution.Start(r.host, run, deployment)
}

func (r *runtime) Steer(run protocol.Run, number protocol.DeploymentID, orders Orders) {
	key := deploymentKey{run, number}
	if e := r.steered[key]; e != nil {
		e.Steer(orders)
	}
	if orders.Stop {
		delete(r.steered, key)
	}
}

type lockedWriter struct {
	mu  sync.Mutex
	out io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.out.Write(p)
}
