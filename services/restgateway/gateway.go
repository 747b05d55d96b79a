// Package restgateway serves the REST API that openapi/neap.yaml defines.
//
// A gateway holds no state, so any number may run. It answers questions about
// jobs from the store, and passes commands and questions about taskmanagers to
// the leading dispatcher over NATS. When either is away, the requests that need
// it get a 503 within [answerTimeout], and the others are served as usual.
package restgateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// answerTimeout bounds one request's whole wait for the store and the dispatcher.
const answerTimeout = 5 * time.Second

// Store is the part of [store.Store] that a gateway uses.
type Store interface {
	Job(ctx context.Context, job protocol.JobID) (store.Job, error)
	JobSummaries(ctx context.Context) ([]store.JobSummary, error)
	Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error)
	Checkpoints(ctx context.Context, job protocol.JobID) ([]store.Checkpoint, error)
	Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (store.Operation, error)
	Ping(ctx context.Context) error
}

// Config configures a gateway. Listener and Store are required.
type Config struct {
	// Listener is closed by the time Run returns.
	Listener net.Listener
	// Linger is how long it serves on after the end of ctx, if a client is polling it, so that this one sees how its job ended.
	Linger time.Duration
	// Metrics, if set, is a registry that the services of one process share.
	Metrics *prometheus.Registry
	// Profiles has Listener serve Go's profiles too.
	Profiles bool
	NATS     bus.Endpoint
	Store    Store
	Access
	Log *slog.Logger
}

// gateway implements the API's operations.
type gateway struct {
	store Store
	bus   *bus.Conn
	log   *slog.Logger
	// metrics may be nil.
	metrics   *prometheus.Registry
	followers followers
}

// Run serves until ctx ends.
func Run(ctx context.Context, config Config) error {
	if config.Listener == nil || config.Store == nil {
		return errors.New("restgateway.Config needs a Listener and a Store")
	}
	defer config.Listener.Close()
	log := cmp.Or(config.Log, slog.Default())
	conn, err := bus.Connect(config.NATS, "neap-rest-gateway", log)
	if err != nil {
		return err
	}
	defer conn.Close()
	g := &gateway{store: config.Store, bus: conn, log: log, metrics: config.Metrics}
	handler, err := g.routes(config.Access, config.Profiles)
	if err != nil {
		return err
	}
	serving, stop := g.followers.outlast(ctx, config.Linger)
	defer stop()
	return ops.Serve(serving, config.Listener, handler, log)
}

func (g *gateway) ready(ctx context.Context) error {
	if err := g.store.Ping(ctx); err != nil {
		return errors.Join(g.bus.Check(), storeRefusal(err))
	}
	return g.bus.Check()
}
