//go:build chaos

package chaos_test

import (
	"flag"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/chaos"
)

var (
	duration = flag.Duration("duration", 20*time.Minute, "inject faults for at least this long")
	faults   = flag.Int("faults", 100, "inject at least this many faults")
	seed     = flag.Uint64("seed", 0, "repeat the faults of the run that logged this seed; 0 takes a new one")
)

func TestChaosLosesAndRepeatsNothing(t *testing.T) {
	options := chaos.Options{Seed: *seed, Duration: *duration, Faults: *faults}
	if options.Seed == 0 {
		options.Seed = 1 + rand.Uint64N(1e9)
	}
	chaos.Run(t, options)
}

func TestABrokenCheckpointDiskIsNamedAndLosesNothing(t *testing.T) { chaos.BreakDisk(t) }
