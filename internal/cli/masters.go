package cli

import (
	"context"
	"errors"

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
	front
	store *postgres.Store
}

func (f *masterFlags) register(cmd *cobra.Command, listen, serves, guarded string) {
	f.serviceFlags.register(cmd, listen, serves, guarded)
	registerNATS(cmd, &f.nats)
	cmd.Flags().StringVar(&f.database, "database", "", "`URL` of the cluster's Postgres (required)")
}

func (f *masterFlags) run(cmd *cobra.Command, serve func(context.Context, master) error) error {
	database, err := openDatabase(cmd.Context(), f.database)
	if err != nil {
		return err
	}
	defer database.Close()
	opened, err := f.open(cmd, f.nats)
	if err != nil {
		return err
	}
	defer opened.listener.Close()
	return serve(cmd.Context(), master{front: opened, store: database})
}

func newGatewayCommand() *cobra.Command {
	var flags masterFlags
	var api apiFlags
	cmd := &cobra.Command{
		Use:   "rest-gateway",
		Short: "Serve the REST API of a cluster",
		Long:  "Serve the REST API. A gateway keeps no state, so any number may run.",
		Example: "  neap rest-gateway" + exampleMasterFlags + "\n" +
			"  NEAP_TOKEN=$(cat token) neap rest-gateway --listen :8081 --tls-cert tls.crt --tls-key tls.key" + exampleMasterFlags,
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			access, err := api.access(&flags.serviceFlags)
			if err != nil {
				return err
			}
			return flags.run(cmd, func(ctx context.Context, m master) error {
				return restgateway.Run(ctx, restgateway.Config{
					Listener: m.listener, Profiles: flags.pprof, NATS: flags.nats, Store: m.store, Access: access, Log: m.log,
				})
			})
		},
	}
	flags.register(cmd, defaultAPIAddress, "the API, its page, health and metrics", apiGuarded)
	flags.tls.register(cmd)
	api.register(cmd)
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
				return jobmaster.Run(ctx, jobmaster.Config{
					Listener: m.listener, Profiles: flags.pprof, Token: flags.token, NATS: flags.nats, Store: m.store, Log: m.log,
				})
			})
		},
	}
	flags.register(cmd, freeLoopbackPort, "health and metrics", metricsGuarded)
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
					Options: options, Listener: m.listener, Profiles: flags.pprof, Token: flags.token, NATS: flags.nats, Store: m.store, Log: m.log,
				}))
			})
		},
	}
	flags.register(cmd, freeLoopbackPort, "health and metrics", metricsGuarded)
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
