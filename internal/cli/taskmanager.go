package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager"
)

const maxSlots = 1024

func newTaskManagerCommand(functions []sdk.Registration) *cobra.Command {
	var flags serviceFlags
	var budget stateBudget
	config := taskmanager.Config{Functions: functions}
	cmd := &cobra.Command{
		Use:   "taskmanager",
		Short: "Add a worker to a cluster",
		Long: "Offer slots to a cluster and run the tasks placed on them. Reactive jobs spread onto it by themselves.\n" +
			"On SIGTERM or Ctrl-C it waits for them to move off, and exits.",
		Example: "  neap taskmanager --slots 2\n" +
			"  neap taskmanager --nats nats://masters.example:4222 --listen :6121 --advertise worker-1.example",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkSlots(config.Slots, 1); err != nil {
				return err
			}
			config.Stdout, config.StateBudget, config.Profiles = cmd.OutOrStdout(), budget.apply(), flags.pprof
			for {
				if readdressed, err := runTaskManager(cmd, &flags, config); err != nil || !readdressed {
					return err
				}
			}
		},
	}
	flags.register(cmd, freeLoopbackPort, "data from other taskmanagers, health and metrics", metricsGuarded)
	flags.tls.register(cmd)
	cmd.Flags().StringVar(&flags.tls.CA, "tls-ca", "", "exchange data only with taskmanagers whose certificates come from an authority in this PEM `file`")
	registerNATS(cmd, &config.NATS)
	registerSlots(cmd, &config.Slots, "")
	budget.register(cmd)
	cmd.Flags().StringVar(&config.Advertise, "advertise", "", "`host[:port]` at which other taskmanagers reach this one (default: from --listen)")
	cmd.Flags().DurationVar(&config.DrainTimeout, "drain-timeout", taskmanager.DefaultDrainTimeout, "how long to wait, on shutdown, for jobs to move off")
	return cmd
}

// runTaskManager runs one taskmanager. Its address is part of each of its slots, so if the machine gets another
// it drains, and the process is to join again as a new one.
func runTaskManager(cmd *cobra.Command, flags *serviceFlags, config taskmanager.Config) (readdressed bool, err error) {
	opened, err := flags.open(cmd, config.NATS)
	if err != nil {
		return false, err
	}
	defer opened.listener.Close()
	config.Listener, config.TLS, config.Log, config.Token = opened.listener, opened.tls, opened.log, flags.token
	given := config.Advertise
	if config.Advertise, err = ops.Advertise(config.Listener, given); err != nil {
		return false, err
	}
	ctx, stopWatching := ops.UntilReaddressed(cmd.Context(), config.Listener, given, config.Advertise)
	defer stopWatching()
	err = taskmanager.Run(ctx, config)
	if readdressed = errors.Is(context.Cause(ctx), ops.ErrReaddressed) && cmd.Context().Err() == nil; readdressed && err == nil {
		config.Log.Warn("this machine's address has changed; joining again as a new taskmanager", "was", config.Advertise)
	}
	return readdressed, err
}

func registerSlots(cmd *cobra.Command, slots *int, note string) {
	cmd.Flags().IntVar(slots, "slots", min(runtime.GOMAXPROCS(0), maxSlots), "how many slots to offer; one per core by default"+note)
}

func checkSlots(slots, least int) error {
	if slots < least || slots > maxSlots {
		return badUsage(fmt.Errorf("--slots is %d, and must be from %d to %d", slots, least, maxSlots))
	}
	return nil
}
