//go:build integration

package compose_test

import (
	"testing"

	"github.com/neap-stream/neap/tests/chaos"
)

// These run together, after the test of the example has left the image's layers in the build cache.

func TestAShortChaosLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	chaos.Run(t, chaos.Options{Seed: 1, Faults: 6})
}

func TestABrokenCheckpointDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	chaos.BreakDisk(t)
}
