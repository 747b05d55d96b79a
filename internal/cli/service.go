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
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/store/postgres"
)

const (
	defaultAPIAddress = "127.0.0.1:8081"
	freeLoopbackPort  = "127.0.0.1:0"
	metricsGuarded    = "/metrics and the profiles"
)

// serviceFlags are the flags of every command that serves.
type serviceFlags struct {
	tokenFlag
	listen    string
	logLevel  logLevel
	logFormat logFormat
	pprof     bool
	// tls is registered only by the commands that offer it.
	tls tlsFlags
}

func (f *serviceFlags) register(cmd *cobra.Command, listen, serves, guarded string) {
	f.tokenFlag.register(cmd, guarded)
	cmd.Flags().StringVar(&f.listen, "listen", listen, "`host:port` for "+serves)
	cmd.Flags().Var(&f.logLevel, "log-level", "log from this `level` up: debug, info, warn or error")
	cmd.Flags().Var(&f.logFormat, "log-format", "log in this `format`: text or json")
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

// logFormat is a flag whose zero value is text.
type logFormat struct{ json bool }

func (*logFormat) Type() string { return "format" }

func (l *logFormat) String() string {
	if l.json {
		return "json"
	}
	return "text"
}

func (l *logFormat) Set(text string) error {
	if text != "text" && text != "json" {
		return errors.New("the formats are text and json")
	}
	l.json = text == "json"
	return nil
}

// front is what a service shows to the outside.
type front struct {
	log *slog.Logger
	// tls is nil for a port without TLS.
	tls      *ops.TLS
	listener net.Listener
}

// prepare returns a front that does not listen yet.
func (f *serviceFlags) prepare(cmd *cobra.Command) (prepared front, err error) {
	if err := f.checkToken(); err != nil {
		return front{}, err
	}
	prepared.log = ops.NewLogger(cmd.ErrOrStderr(), f.logLevel.Level, f.logFormat.json)
	prepared.tls, err = f.tls.load(prepared.log)
	return prepared, err
}

// open checks the settings for NATS and starts to listen. It logs where, since the port may have been chosen by the system.
func (f *serviceFlags) open(cmd *cobra.Command, nats bus.Endpoint) (front, error) {
	if err := nats.Check(); err != nil {
		return front{}, badUsage(err)
	}
	opened, err := f.prepare(cmd)
	if err != nil {
		return front{}, err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		return front{}, listenError("listen", f.listen, err)
	}
	opened.listener = secured(listener, opened.tls)
	opened.log.Info(cmd.Name()+" started", "listen", listener.Addr().String())
	return opened, nil
}

func listenError(flag, address string, err error) error {
	return badUsage(fmt.Errorf("cannot listen on %q: %w; give --%s a free host:port of this machine", address, err, flag))
}

func registerNATS(cmd *cobra.Command, endpoint *bus.Endpoint) {
	cmd.Flags().StringVar(&endpoint.URL, "nats", bus.DefaultURL, "`URL` of the cluster's NATS, which may have user:password@ or token@")
	cmd.Flags().StringVar(&endpoint.Creds, "nats-creds", "", "join NATS with the credentials or the NKey seed in this `file`")
	cmd.Flags().StringVar(&endpoint.CA, "nats-ca", "", "require TLS of NATS, with a certificate from an authority in this PEM `file`")
	cmd.Flags().StringVar(&endpoint.Cert, "nats-cert", "", "show NATS the certificate in this PEM `file`")
	cmd.Flags().StringVar(&endpoint.Key, "nats-key", "", "PEM `file` with the key of --nats-cert")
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
