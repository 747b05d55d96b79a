// Package jobmaster is the service that runs jobs: for each that the dispatcher
// places on it, an AdaptiveScheduler and a checkpoint coordinator under a lease.
// Any number of replicas may run.
package jobmaster

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/jobmaster/internal/runner"
)

// Store is what a jobmaster needs of the store.
type Store interface {
	runner.Store
	Ping(ctx context.Context) error
}

// Config configures a jobmaster.
type Config struct {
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

// Run serves until ctx ends. Its jobs are then suspended: their tasks run on.
func Run(ctx context.Context, config Config) error {
	id := ops.ProcessName()
	conn, err := bus.Connect(config.NATS, "jobmaster "+id, config.Log)
	if err != nil {
		return err
	}
	defer conn.Close()
	loop, err := machine.NewLoop[Env](conn, config.Log, protocol.ToJobMasters, protocol.ToEveryone)
	if err != nil {
		return err
	}
	registry := cmp.Or(config.Metrics, ops.NewRegistry())
	measured := Measure(NewMachine(protocol.JobMasterID(id)))
	registry.MustRegister(measured)
	router := ops.NewRouter(registry, func(ctx context.Context) error {
		return errors.Join(conn.Check(), config.Store.Ping(ctx))
	})
	if config.Profiles {
		ops.AddProfiles(router)
	}
	return ops.ServeDuring(ctx, config.Listener, ops.RequireToken(config.Token, router), config.Log, func(ctx context.Context) error {
		return loop.Run(ctx, measured, Env{Store: config.Store, OpenFolder: blob.Open})
	})
}
