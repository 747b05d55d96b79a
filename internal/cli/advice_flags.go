package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
)

// adviceFlags tune a dispatcher's scaling advice.
type adviceFlags dispatcher.AdvicePolicy

func (f *adviceFlags) register(cmd *cobra.Command) {
	flags, defaults := cmd.Flags(), dispatcher.DefaultAdvicePolicy
	flags.DurationVar(&f.Window, "advice-window", defaults.Window, "how long a job is measured for each step of scaling advice")
	flags.DurationVar(&f.CatchUp, "advice-catch-up", defaults.CatchUp, "how soon the advised taskmanagers should clear a backlog")
	flags.Float64Var(&f.Utilization, "advice-utilization", defaults.Utilization, "the `share` of time, from 0.1 to 0.95, that their tasks should work")
	flags.DurationVar(&f.ScaleDownDelay, "advice-scale-down-delay", defaults.ScaleDownDelay, "how long fewer must have been enough before they are advised")
}

func (f *adviceFlags) policy() (dispatcher.AdvicePolicy, error) {
	policy := dispatcher.AdvicePolicy(*f)
	for _, given := range []struct {
		flag  string
		value time.Duration
	}{{"advice-window", f.Window}, {"advice-catch-up", f.CatchUp}, {"advice-scale-down-delay", f.ScaleDownDelay}} {
		if given.value < protocol.SampleInterval {
			return policy, badUsage(fmt.Errorf("--%s is %s, and must be at least %s, which is how often tasks are measured",
				given.flag, given.value, protocol.SampleInterval))
		}
	}
	if within := f.Utilization >= 0.1 && f.Utilization <= 0.95; !within {
		return policy, badUsage(fmt.Errorf("--advice-utilization is %v, and must be from 0.1 to 0.95; 0.7 stands for 70%%", f.Utilization))
	}
	return policy, nil
}
