// Package local runs a whole cluster in one process: an embedded NATS, the three
// masters and one taskmanager. They are the same services that run apart, and talk the same way.
package local

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/jobmaster"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/taskmanager"
)

// cancelTimeout outlasts the heartbeat timeout of a taskmanager that has died.
const cancelTimeout = 15 * time.Second

// lastAnswers is how long an application's gateway outlives it for a client, which polls at least every second.
const lastAnswers = 1500 * time.Millisecond

// Config configures a one-process cluster.
type Config struct {
	// API takes the REST requests.
	API net.Listener
	// Access has the token that also guards the taskmanager's metrics.
	Access restgateway.Access
	// Profiles has API serve Go's profiles of the whole process.
	Profiles bool
	NATS     *NATS
	Store    store.Store
	// Durable says that Store outlives the process. If not, the jobs are cancelled on the way out.
	Durable bool
	// Dispatcher's own job, if it is an application, ends the cluster.
	Dispatcher dispatcher.Options
	// Slots may be 0, for no taskmanager.
	Slots int
	// StateBudget is the taskmanager's, in bytes.
	StateBudget int64
	Functions   []sdk.Registration
	Stdout      io.Writer
	Log         *slog.Logger
	// Resumable is told where an application that was interrupted, or has failed, can be resumed from.
	// The path is empty if the store holds the job, and starting again is enough.
	Resumable func(path string)
}

// Run serves until ctx ends or the application does. The end of ctx stops an application with a savepoint.
func Run(ctx context.Context, config Config) error {
	endpoint := config.NATS.Endpoint()
	metrics := ops.NewRegistry() // The API's port serves those of all four.
	var worker taskmanager.Config
	if config.Slots > 0 {
		// Taskmanagers that can reach NATS must be able to reach this one too.
		listener, err := net.Listen("tcp", net.JoinHostPort(config.NATS.host, "0"))
		if err != nil {
			return err
		}
		defer listener.Close()
		// This port has neither the API's TLS nor its host check, and may be open to more machines, so it shows no other service's metrics.
		own := prometheus.NewRegistry()
		metrics.MustRegister(own)
		worker = taskmanager.Config{
			Listener: listener, Token: config.Access.Token, NATS: endpoint, Slots: config.Slots, DrainTimeout: taskmanager.DefaultDrainTimeout,
			Functions: config.Functions, StateBudget: config.StateBudget, Stdout: config.Stdout, Metrics: own, Log: config.Log,
		}
		if worker.Advertise, err = ops.Advertise(listener, ""); err != nil {
			return err
		}
	}

	var linger time.Duration
	if own := config.Dispatcher.OwnJob; own != nil && own.Application {
		linger = lastAnswers
	}
	all := newServices(ctx)
	all.start(func(ctx context.Context) error {
		return restgateway.Run(ctx, restgateway.Config{
			Listener: config.API, Linger: linger, Metrics: metrics, Profiles: config.Profiles, NATS: endpoint, Store: config.Store, Access: config.Access, Log: config.Log,
		})
	})
	all.start(func(ctx context.Context) error {
		return dispatcher.Run(ctx, dispatcher.Config{Options: config.Dispatcher, Metrics: metrics, NATS: endpoint, Store: config.Store, Log: config.Log})
	})
	all.start(func(ctx context.Context) error {
		return jobmaster.Run(ctx, jobmaster.Config{Metrics: metrics, NATS: endpoint, Store: config.Store, Log: config.Log})
	})
	masters := len(all.stops)
	if config.Slots > 0 {
		all.start(func(ctx context.Context) error { return taskmanager.Run(ctx, worker) })
	}

	select {
	case <-all.anyEnded.Done():
		err := all.stopFrom(0)
		if errors.Is(err, dispatcher.ErrJobRefused) {
			return err // It has its own remedy, and a stored job of that id is not this run's.
		}
		return errors.Join(err, tellHowToResume(all.base, config))
	case <-ctx.Done():
	}
	if own := config.Dispatcher.OwnJob; own != nil && own.Application {
		config.Log.Info("stopping the job with a savepoint; interrupt again to exit at once", "job", own.Submit.Job)
		err := errors.Join(stopApplication(all.anyEnded, config), all.stopFrom(0))
		return errors.Join(err, tellHowToResume(all.base, config))
	}
	// The taskmanager drains first, which commits the jobs' output so far.
	err := all.stopFrom(masters)
	if !config.Durable {
		// Nothing could ever end these jobs on the taskmanagers that have joined.
		limited, cancel := context.WithTimeout(all.base, cancelTimeout)
		defer cancel()
		err = errors.Join(err, cancelJobs(limited, config))
	}
	return errors.Join(err, all.stopFrom(0))
}

// services stops its members in reverse order, so that the taskmanager drains while the masters still run.
type services struct {
	base     context.Context
	anyEnded context.Context
	noteEnd  context.CancelFunc
	stops    []func() error
}

func newServices(ctx context.Context) *services {
	s := &services{base: context.WithoutCancel(ctx)}
	s.anyEnded, s.noteEnd = context.WithCancel(s.base)
	return s
}

func (s *services) start(run func(context.Context) error) {
	ctx, cancel := context.WithCancel(s.base)
	ended := make(chan error, 1)
	go func() {
		ended <- run(ctx)
		s.noteEnd()
	}()
	s.stops = append(s.stops, func() error {
		cancel()
		return <-ended
	})
}

// stopFrom stops all but the first few that were started.
func (s *services) stopFrom(first int) (err error) {
	for _, stop := range slices.Backward(s.stops[first:]) {
		err = errors.Join(err, stop())
	}
	s.stops = s.stops[:first]
	return err
}
