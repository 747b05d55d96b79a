package cli

import (
	"errors"
	"math"
	"os"
	"runtime/debug"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

// stateBudget is the flag --state-budget, in bytes. It is zero if it was not given.
type stateBudget int64

func (b *stateBudget) register(cmd *cobra.Command) {
	cmd.Flags().Var(b, "state-budget", "the most state that the taskmanager's jobs may hold together, such as 2GiB (default: a third of its memory)")
}

func (*stateBudget) Type() string { return "size" }

func (b *stateBudget) String() string {
	if *b == 0 {
		return ""
	}
	return humanize.Comma(int64(*b))
}

func (b *stateBudget) Set(text string) error {
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < 1<<10 || bytes > math.MaxInt64 {
		return errors.New("write a size of at least 1KiB, such as 512MiB or 2GiB")
	}
	*b = stateBudget(bytes)
	return nil
}

// apply returns the budget, and keeps the garbage collector within the memory of the cgroup or else the machine.
// The default leaves room for the state's indexes, for what a checkpoint or a move still holds, and for garbage.
func (b stateBudget) apply() int64 {
	tuneCollector()
	machine, _ := memlimit.FromSystem() // Zero if it is unknown.
	memory, err := memlimit.FromCgroup()
	if err != nil || (machine > 0 && memory > machine) {
		memory = machine
	}
	if memory > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(memory / 10 * 9))
	}
	if b > 0 {
		return int64(b)
	}
	return int64(memory / 3)
}
