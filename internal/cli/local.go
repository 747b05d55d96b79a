package cli

import (
	"fmt"
	"net"
	"path/filepath"
	"strings"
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
	dispatcher                      dispatcherFlags
	api                             apiFlags
	natsListen, natsCreds, database string
	slots                           int
	budget                          stateBudget
	functions                       []sdk.Registration
	// resume applies to the job of neap run.
	resume resumeFlags
	// starting, if set, is told of the cluster just before it runs. Its listeners are open by then.
	starting func(local.Config)
}

func (f *localFlags) register(cmd *cobra.Command) {
	f.serviceFlags.register(cmd, defaultAPIAddress, "the API and its page; if the default is busy, a free port is taken", apiGuarded)
	f.tls.register(cmd)
	f.api.register(cmd)
	f.dispatcher.register(cmd)
	registerSlots(cmd, &f.slots, ", and 0 for no taskmanager")
	f.budget.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.natsListen, "nats-listen", "127.0.0.1:4222", "`host:port` at which taskmanagers join; if the default is busy, a free port is taken")
	flags.StringVar(&f.natsCreds, "nats-creds", "", "admit only taskmanagers with the NKey seed in this `file`, which is made if absent "+
		"(default: none on loopback, else neap/nats.nk in your configuration folder)")
	flags.StringVar(&f.database, "database", "", "keep jobs in the Postgres at this `URL`, not in memory")
}

// run serves a session if job is nil.
func (f *localFlags) run(cmd *cobra.Command, job *jobspec.Job) (err error) {
	ctx := cmd.Context()
	prepared, err := f.prepare(cmd)
	if err != nil {
		return err
	}
	config := local.Config{
		Store: memory.New(time.Now), Durable: f.database != "", Slots: f.slots, StateBudget: f.budget.apply(), Stdout: cmd.OutOrStdout(), Log: prepared.log,
		Functions: f.functions, Profiles: f.pprof,
	}
	if err := checkSlots(f.slots, 0); err != nil {
		return err
	}
	if config.Access, err = f.api.access(&f.serviceFlags); err != nil {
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
	member, err := f.natsMember()
	if err != nil {
		return err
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
	config.API = secured(config.API, prepared.tls)
	startNATS := func(address string) (*local.NATS, error) { return local.StartNATS(address, member) }
	if config.NATS, err = orFreePort(cmd, "nats-listen", f.natsListen, startNATS); err != nil {
		return err
	}
	defer config.NATS.Close()

	f.announce(cmd, config)
	config.Resumable = func(path string) {
		var keptID string
		if config.Durable {
			keptID = job.ID
		}
		if advice := resumeAdvice(cmd, path, keptID); f.logFormat.json {
			config.Log.Info("the job can be resumed", "job", config.Dispatcher.OwnJob.Submit.Job, "advice", strings.TrimSpace(advice))
		} else {
			_, _ = fmt.Fprint(cmd.ErrOrStderr(), advice)
		}
	}
	if f.starting != nil {
		f.starting(config)
	}
	return local.Run(ctx, config)
}

// natsMember requires credentials beyond loopback, since whoever joins NATS commands the cluster.
func (f *localFlags) natsMember() (member local.Member, err error) {
	loopback, err := ops.IsLoopback(f.natsListen)
	if err != nil {
		return member, listenError("nats-listen", f.natsListen, err)
	}
	seedFile := f.natsCreds
	if seedFile == "" {
		if loopback {
			return member, nil
		}
		seedFile, err = local.DefaultSeedFile()
	}
	if err == nil {
		seedFile, err = filepath.Abs(seedFile)
	}
	if err == nil {
		member, err = local.LoadMember(seedFile)
	}
	if err != nil {
		return member, badUsage(fmt.Errorf("cannot keep the credentials for --nats-listen: %w; give --nats-creds the path of a file to make", err))
	}
	return member, nil
}

// announce says where the cluster is. It prints no secret, since standard error is the log.
func (f *localFlags) announce(cmd *cobra.Command, config local.Config) {
	api := "http://"
	if f.tls.Cert != "" {
		api = "https://"
	}
	api += ops.OnThisMachine(config.API.Addr().String())
	join, note := cmd.Root().DisplayName()+" taskmanager --nats "+shellWord(config.NATS.URL()), ""
	if seedFile := config.NATS.Endpoint().Creds; seedFile != "" {
		join += " --nats-creds " + shellWord(seedFile)
	}
	if !config.NATS.OnLoopback() {
		join += " --listen :0" // Taskmanagers on other machines must reach it.
		note = "On another machine: copy that file there, and give --nats an address of this one.\n"
	}
	if f.logFormat.json {
		config.Log.Info(cmd.Name()+" started", "page", api+"/", "api", api, "join", join)
		return
	}
	_, _ = fmt.Fprintf(cmd.ErrOrStderr(), "Page:               %s/\nAPI:                %[1]s\nAdd a taskmanager:  %s\n%s", api, join, note)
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
