// Package dispatcher is the service that owns the jobs and the slots. Replicas
// elect one leader, which stores submissions, places each job on a jobmaster,
// grants it slots, and records its result.
package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher/internal/artifacts"
	"github.com/neap-stream/neap/services/dispatcher/internal/jobs"
	"github.com/neap-stream/neap/services/dispatcher/internal/monitor"
)

// Store is what a dispatcher needs of the store. Jobs may have artifacts if it is also a whole store.Store, and store.Identified.
type Store interface {
	jobs.Store
	Ping(ctx context.Context) error
}

// Options is the part of the configuration that decisions depend on. Its locations are absolute paths, or on S3.
type Options struct {
	CheckpointDir string
	// SavepointDir is where savepoints go unless the request or the job says otherwise.
	// It defaults to the folder savepoints in CheckpointDir.
	SavepointDir string
	// Retention is how long an ended job is kept. Zero keeps it for ever.
	Retention time.Duration
	// AllowedPaths bounds the paths of submitted jobs. A relative path is resolved against the first, which is not on S3.
	AllowedPaths []string
	// HeartbeatTimeout is how long a silent taskmanager or jobmaster is taken to be alive.
	HeartbeatTimeout time.Duration
	Advice           AdvicePolicy
	// OwnJob may be nil.
	OwnJob *OwnJob
}

// AdvicePolicy tunes the scaling advice.
type AdvicePolicy = monitor.Policy

// DefaultAdvicePolicy has what its zero fields stand for.
var DefaultAdvicePolicy = monitor.DefaultPolicy

// Config configures a dispatcher.
type Config struct {
	Options
	// Listener serves health and metrics. It may be nil.
	Listener net.Listener
	// Metrics, if set, is a registry that the services of one process share.
	Metrics *prometheus.Registry
	// Profiles has Listener serve Go's profiles too.
	Profiles bool
	// Token, if set, guards all that Listener serves but health and readiness.
	Token string
	NATS  bus.Endpoint
	Store Store
	Log   *slog.Logger
}

// Run serves until ctx ends or, in application mode, the job does.
func Run(ctx context.Context, config Config) error {
	id := ops.ProcessName()
	conn, err := bus.Connect(config.NATS, "dispatcher "+id, config.Log)
	if err != nil {
		return err
	}
	defer conn.Close()
	loop, err := machine.NewLoop[Env](conn, config.Log, protocol.ToDispatchers)
	if err != nil {
		return err
	}
	registry := cmp.Or(config.Metrics, ops.NewRegistry())
	registry.MustRegister(collector(loop.Post))
	router := ops.NewRouter(registry, func(ctx context.Context) error {
		return errors.Join(conn.Check(), config.Store.Ping(ctx))
	})
	if config.Profiles {
		ops.AddProfiles(router)
	}
	return ops.ServeDuring(ctx, config.Listener, ops.RequireToken(config.Token, router), config.Log, func(ctx context.Context) error {
		env := Env{Store: config.Store, OpenFolder: blob.Open, ResolveLinks: jobs.ResolveLinks}
		if identified, ok := config.Store.(artifacts.Store); ok {
			env.Artifacts = artifacts.NewKeeper(config.CheckpointDir, identified, nil)
			defer closeArtifacts(ctx, env.Artifacts, id, config)
		}
		return loop.Run(ctx, NewMachine(id, config.Options), env)
	})
}

// closeTimeout bounds the removal of artifacts on the way out.
const closeTimeout = 5 * time.Second

func closeArtifacts(ctx context.Context, keeper *artifacts.Keeper, id string, config Config) {
	applicationEnded := config.OwnJob != nil && config.OwnJob.Application && ctx.Err() == nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closeTimeout)
	defer cancel()
	if err := keeper.Close(ctx, id, applicationEnded); err != nil {
		config.Log.Warn("cannot remove the artifacts that no job needs", "folder", keeper.Location(), "error", err)
	}
}
