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
	"github.com/neap-stream/neap/services/taskmanager"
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
}

func newRunCommand(functions []sdk.Registration) *cobra.Command {
	flags := localFlags{functions: functions}
	var job jobFlags
	cmd := &cobra.Command{
		Use:   "run JOB",
		Short: "Run one job in this process, with nothing installed",
		Long: "Run one job on a whole cluster in this process, and exit when it ends: 0 if it finished or was\n" +
			"stopped or cancelled, 1 if it failed. More taskmanagers may join. Ctrl-C stops the job with a savepoint,\n" +
			"and prints the command that resumes it.\n\n" + jobFileHelp,
		Example: "  neap run examples/top-speed-windowing.yaml\n" +
			"  neap run examples/top-speed-from-file.yaml -p input=cars.csv -p output=results --slots 4",
		GroupID: clusterGroup,
		Args:    takes("JOB"),
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := job.load(cmd, args[0])
			if err != nil {
				return err
			}
			if err := taskmanager.CheckFunctions(functions, loaded.plan.Functions()...); err != nil && flags.slots > 0 {
				return badUsage(fmt.Errorf("%w, or give --slots 0 and add taskmanagers that have it", err))
			}
			return explainRefusal(flags.run(cmd, loaded.job))
		},
	}
	flags.register(cmd)
	job.register(cmd)
	flags.resume.register(cmd)
	return cmd
}

func newServeCommand(functions []sdk.Registration) *cobra.Command {
	flags := localFlags{functions: functions}
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run a cluster in this process, and wait for jobs",
		Long:    "Run a whole cluster in this process. Without --database, its jobs end with it.",
		Example: "  neap serve\n  neap serve --slots 0 --database postgres://neap:secret@127.0.0.1/neap",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return flags.run(cmd, nil) },
	}
	flags.register(cmd)
	return cmd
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
