//go:build integration

package compose_test

import (
	"testing"

	"github.com/neap-stream/neap/tests/chaos"
)

// These run together, after the test of the example has left the image's layers in the build cache.

func TestAShortChaosLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	// Two rounds, which scale, pause and disconnect, and kill a taskmanager, a jobmaster, NATS and Postgres.
	chaos.Run(t, chaos.Options{Seed: 8982, Faults: 10})
}

func TestABrokenCheckpointDiskIsNamedAndLosesNothing(t *testing.T) {
	t.Parallel()
	chaos.BreakDisk(t)
}
