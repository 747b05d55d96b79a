package cli

import (
	"fmt"
	"net"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/local"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/pkg/sdk"
)

// localFlags are the flags of the two commands that run a whole cluster in one process.
type localFlags struct {
	serviceFlags
	dispatcher                  dispatcherFlags
	natsListen, database, token string
	slots                       int
	budget                      stateBudget
	functions                   []sdk.Registration
	// resume applies to the job of neap run.
	resume resumeFlags
	// starting, if set, is told of the cluster just before it runs. Its listeners are open by then.
	starting func(local.Config)
}

func (f *localFlags) register(cmd *cobra.Command) {
	f.serviceFlags.register(cmd, defaultAPIAddress, "the API; if the default is busy, a free port is taken")
	f.dispatcher.register(cmd)
	registerSlots(cmd, &f.slots, ", and 0 for no taskmanager")
	f.budget.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.natsListen, "nats-listen", "127.0.0.1:4222", "`host:port` at which taskmanagers join; if the default is busy, a free port is taken")
	flags.StringVar(&f.database, "database", "", "keep jobs in the Postgres at this `URL`, not in memory")
	flags.StringVar(&f.token, "token", "", tokenHelp)
}

// run serves a session if job is nil.
func (f *localFlags) run(cmd *cobra.Command, job *jobspec.Job) (err error) {
	ctx := cmd.Context()
	config := local.Config{
		Token: f.token, Store: memory.New(time.Now), Durable: f.database != "", Slots: f.slots, StateBudget: f.budget.apply(), Stdout: cmd.OutOrStdout(), Log: f.logger(cmd),
		Functions: f.functions, Profiles: f.pprof,
	}
	if err := checkSlots(f.slots, 0); err != nil {
		return err
	}
	if config.Dispatcher, err = f.dispatcher.options(); err != nil {
		return err
	}
	if job != nil {
		if config.Dispatcher.OwnJob, err = ownJob(job, f.resume, true, config.Durable); err != nil {
			return err
		}
		if config.Dispatcher.OwnJob.BaseDir, err = filepath.Abs("."); err != nil {
			return err
		}
	}
	if f.database != "" {
		database, err := openDatabase(ctx, f.database)
		if err != nil {
			return err
		}
		defer database.Close()
		if err := migrate(ctx, f.database, config.Log); err != nil || ctx.Err() != nil {
			return err
		}
		config.Store = database
	}

	listen := func(address string) (net.Listener, error) { return net.Listen("tcp", address) }
	if config.API, err = orFreePort(cmd, "listen", f.listen, listen); err != nil {
		return err
	}
	defer config.API.Close()
	if config.NATS, err = orFreePort(cmd, "nats-listen", f.natsListen, local.StartNATS); err != nil {
		return err
	}
	defer config.NATS.Close()

	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "API:                http://%s\nAdd a taskmanager:  %s taskmanager --nats %s\n",
		ops.OnThisMachine(config.API.Addr().String()), cmd.Root().DisplayName(), config.NATS.URL())
	config.Resumable = func(path string) {
		var keptID string
		if config.Durable {
			keptID = job.ID
		}
		_, _ = fmt.Fprint(cmd.ErrOrStderr(), resumeAdvice(cmd, path, keptID))
	}
	if f.starting != nil {
		f.starting(config)
	}
	return local.Run(ctx, config)
}

// orFreePort takes a free port if the flag's default is busy. An address that the user gave is never replaced.
func orFreePort[Server any](cmd *cobra.Command, flag, address string, open func(string) (Server, error)) (Server, error) {
	server, err := open(address)
	if err != nil && !cmd.Flags().Changed(flag) {
		server, err = open(freeLoopbackPort)
	}
	if err != nil {
		return server, listenError(flag, address, err)
	}
	return server, nil
}
