package cli

import (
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
			opened, err := flags.open(cmd, config.NATS)
			if err != nil {
				return err
			}
			defer opened.listener.Close()
			config.Listener, config.TLS, config.Log, config.Token = opened.listener, opened.tls, opened.log, flags.token
			if config.Advertise, err = ops.Advertise(config.Listener, config.Advertise); err != nil {
				return err
			}
			config.Stdout, config.StateBudget, config.Profiles = cmd.OutOrStdout(), budget.apply(), flags.pprof
			return taskmanager.Run(cmd.Context(), config)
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

func registerSlots(cmd *cobra.Command, slots *int, note string) {
	cmd.Flags().IntVar(slots, "slots", min(runtime.GOMAXPROCS(0), maxSlots), "how many slots to offer; one per core by default"+note)
}

func checkSlots(slots, least int) error {
	if slots < least || slots > maxSlots {
		return badUsage(fmt.Errorf("--slots is %d, and must be from %d to %d", slots, least, maxSlots))
	}
	return nil
}
