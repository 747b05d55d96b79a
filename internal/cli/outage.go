package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
)

// outageLimit is how long a command that follows a job waits for an absent gateway.
// There is one because the gateway of neap run goes for good, and may go before the job's end is seen.
type outageLimit struct {
	limit time.Duration
	// since is zero while the gateway answers.
	since time.Time
}

func (o *outageLimit) register(cmd *cobra.Command, following string) {
	cmd.Flags().DurationVar(&o.limit, "outage-timeout", 5*time.Minute, "how long "+following+" waits for a gateway that is away; 0 is for ever")
}

func (o *outageLimit) check() error {
	if o.limit < 0 {
		return badUsage(errors.New("--outage-timeout is below zero; give a time, or 0 to wait for ever"))
	}
	return nil
}

// note takes the outcome of each read. It returns an error once an outage has lasted too long.
func (o *outageLimit) note(outcome error) error {
	switch {
	case !mayPass(outcome):
		o.since = time.Time{}
	case o.since.IsZero():
		o.since = time.Now()
	case o.limit > 0 && time.Since(o.since) >= o.limit:
		return fmt.Errorf("the job could not be read for %s (--outage-timeout), and may still run: %w", o.limit, outcome)
	}
	return nil
}

// outageNotices tells of each outage once, on standard error.
type outageNotices struct {
	cmd  *cobra.Command
	told bool
}

func (n *outageNotices) began(err error) {
	if !n.told {
		n.cmd.PrintErrf("neap: %s; trying again\n", reasonOf(err))
	}
	n.told = true
}

func (n *outageNotices) ended() {
	if n.told {
		n.cmd.PrintErrln("neap: the gateway answers again")
	}
	n.told = false
}
