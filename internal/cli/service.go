package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/store/postgres"
)

const (
	defaultAPIAddress = "127.0.0.1:8081"
	freeLoopbackPort  = "127.0.0.1:0"
	tokenHelp         = "require this bearer `token` on every route but /healthz and /readyz"
)

// serviceFlags are the flags of every command that serves.
type serviceFlags struct {
	listen   string
	logLevel logLevel
	pprof    bool
}

func (f *serviceFlags) register(cmd *cobra.Command, listen, serves string) {
	cmd.Flags().StringVar(&f.listen, "listen", listen, "`host:port` for "+serves)
	cmd.Flags().Var(&f.logLevel, "log-level", "log from this `level` up: debug, info, warn or error")
	cmd.Flags().BoolVar(&f.pprof, "pprof", false, "serve Go's profiles at --listen, under /debug/pprof/")
}

// logLevel is a flag whose zero value is info.
type logLevel struct{ slog.Level }

func (*logLevel) Type() string { return "level" }

func (l *logLevel) Set(text string) error {
	if l.UnmarshalText([]byte(text)) != nil {
		return errors.New("the levels are debug, info, warn and error")
	}
	return nil
}

func (f *serviceFlags) logger(cmd *cobra.Command) *slog.Logger {
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: f.logLevel.Level}))
}

// open starts to listen, and logs where, since the port may have been chosen by the system.
func (f *serviceFlags) open(cmd *cobra.Command) (net.Listener, *slog.Logger, error) {
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return nil, nil, listenError("listen", f.listen, err)
	}
	log := f.logger(cmd)
	log.Info(cmd.Name()+" started", "listen", listener.Addr().String())
	return listener, log, nil
}

func listenError(flag, address string, err error) error {
	return badUsage(fmt.Errorf("cannot listen on %q: %w; give --%s a free host:port of this machine", address, err, flag))
}

func registerNATS(cmd *cobra.Command, endpoint *bus.Endpoint) {
	cmd.Flags().StringVar(&endpoint.URL, "nats", bus.DefaultURL, "`URL` of the cluster's NATS")
}

// openDatabase does not wait for the server: a service reports itself unready while that is away.
func openDatabase(ctx context.Context, url string) (*postgres.Store, error) {
	if url == "" {
		return nil, badUsage(errors.New("--database is required, as postgres://user:password@host:5432/name; " +
			"'neap serve' runs a cluster without one"))
	}
	database, err := postgres.Open(ctx, url)
	if err != nil {
		return nil, badUsage(err)
	}
	return database, nil
}

// migrate waits for the server if it is starting or away. It returns nil if ctx ends first.
func migrate(ctx context.Context, url string, log *slog.Logger) error {
	for attempt := 0; ; attempt++ {
		err := postgres.Migrate(ctx, url)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // Being asked to stop is no failure.
		case err == nil || !postgres.IsTransient(err):
			return err
		case attempt%20 == 0:
			log.Warn("cannot migrate the database yet; retrying", "error", err)
		}
		select {
		case <-time.After(500 * time.Millisecond):
		case <-ctx.Done():
		}
	}
}
