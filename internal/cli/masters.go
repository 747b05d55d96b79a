package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/services/dispatcher"
	"github.com/neap-stream/neap/services/jobmaster"
	"github.com/neap-stream/neap/services/restgateway"
)

const exampleMasterFlags = " --nats nats://127.0.0.1:4222 --database postgres://neap:secret@127.0.0.1/neap"

// masterFlags are the flags that the three master services share.
type masterFlags struct {
	serviceFlags
	nats     bus.Endpoint
	database string
}

// master is what a master service runs on.
type master struct {
	listener net.Listener
	store    *postgres.Store
	log      *slog.Logger
}

func (f *masterFlags) register(cmd *cobra.Command, listen, serves string) {
	f.serviceFlags.register(cmd, listen, serves)
	registerNATS(cmd, &f.nats)
	cmd.Flags().StringVar(&f.database, "database", "", "`URL` of the cluster's Postgres (required)")
}

func (f *masterFlags) run(cmd *cobra.Command, serve func(context.Context, master) error) error {
	database, err := openDatabase(cmd.Context(), f.database)
	if err != nil {
		return err
	}
	defer database.Close()
	listener, log, err := f.open(cmd)
	if err != nil {
		return err
	}
	defer listener.Close()
	return serve(cmd.Context(), master{listener: listener, store: database, log: log})
}

func newGatewayCommand() *cobra.Command {
	var flags masterFlags
	var token string
	cmd := &cobra.Command{
		Use:     "rest-gateway",
		Short:   "Serve the REST API of a cluster",
		Long:    "Serve the REST API. A gateway keeps no state, so any number may run.",
		Example: "  neap rest-gateway" + exampleMasterFlags,
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.run(cmd, func(ctx context.Context, m master) error {
				return restgateway.Run(ctx, restgateway.Config{
					Listener: m.listener, Profiles: flags.pprof, NATS: flags.nats, Store: m.store, Token: token, Log: m.log,
				})
			})
		},
	}
	flags.register(cmd, defaultAPIAddress, "the API, health and metrics")
	cmd.Flags().StringVar(&token, "token", "", tokenHelp)
	return cmd
}

func newJobMasterCommand() *cobra.Command {
	var flags masterFlags
	cmd := &cobra.Command{
		Use:     "jobmaster",
		Short:   "Schedule and checkpoint a cluster's jobs",
		Long:    "Schedule and checkpoint the jobs that the dispatcher places here. Their tasks run on if it stops.",
		Example: "  neap jobmaster" + exampleMasterFlags,
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return flags.run(cmd, func(ctx context.Context, m master) error {
				return jobmaster.Run(ctx, jobmaster.Config{Listener: m.listener, Profiles: flags.pprof, NATS: flags.nats, Store: m.store, Log: m.log})
			})
		},
	}
	flags.register(cmd, freeLoopbackPort, "health and metrics")
	return cmd
}

func newDispatcherCommand() *cobra.Command {
	var flags masterFlags
	var policy dispatcherFlags
	var own ownJobFlags
	cmd := &cobra.Command{
		Use:     "dispatcher",
		Short:   "Store a cluster's jobs and share out its slots",
		Long:    "Migrate the database, then store jobs, place them on jobmasters and grant them slots. Replicas elect one leader.",
		Example: "  neap dispatcher" + exampleMasterFlags + " --checkpoint-dir /mnt/shared/checkpoints",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := policy.options()
			if err != nil {
				return err
			}
			if options.OwnJob, err = own.load(cmd); err != nil {
				return err
			}
			return flags.run(cmd, func(ctx context.Context, m master) error {
				if err := migrate(ctx, flags.database, m.log); err != nil {
					return err
				}
				return explainRefusal(dispatcher.Run(ctx, dispatcher.Config{
					Options: options, Listener: m.listener, Profiles: flags.pprof, NATS: flags.nats, Store: m.store, Log: m.log,
				}))
			})
		},
	}
	flags.register(cmd, freeLoopbackPort, "health and metrics")
	policy.register(cmd)
	own.register(cmd)
	return cmd
}

func explainRefusal(err error) error {
	if errors.Is(err, dispatcher.ErrJobRefused) {
		return badUsage(err)
	}
	return err
}
