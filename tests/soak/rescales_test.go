//go:build soak

package soak

import (
	"path/filepath"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// killEvery says which of the taskmanagers that join are killed. The others drain.
const killEvery = 10

type rescaleMode string

const live, restart rescaleMode = "live", "restart"

// rescaleTally counts the joins and departures, and how the job says that it met each.
type rescaleTally struct{ steps, live, restarts, failovers int }

// switchTo upgrades the job, which keeps its run and its state.
func (l *longJob) switchTo(mode rescaleMode) {
	l.mode = mode
	l.runClient("upgrade", "--savepoint-dir", filepath.Join(l.Dir, "savepoints"), l.job.ID, "long.yaml")
	l.awaitRest()
}

// rescale has taskmanagers of one and of two slots join and leave, for so many steps in all.
func (l *longJob) rescale(steps int) {
	before := l.tally
	for visit := 1; visit <= steps/2; visit++ {
		slots := 1 + visit%2
		visitor := l.AddTaskManager(slots)
		l.awaitRescale(lastingSlots + slots)
		if visit%killEvery == 0 {
			l.job.AwaitNewCheckpoint() // So that the kill leaves connections, consumers and files behind.
			harness.Kill(visitor)
		} else {
			visitor.Terminate()
		}
		l.awaitRescale(lastingSlots)
		l.Dismiss(visitor)
	}
	if moves := l.tally.live - before.live; (l.mode == live) != (moves > steps/2) {
		l.t.Fatalf("with rescale-mode %s, %d of %d rescales were live", l.mode, moves, steps)
	}
}

func (l *longJob) awaitRescale(parallelism int) {
	l.job.AwaitParallelism(parallelism)
	var last api.Rescale
	l.job.AwaitWhileAlive("the rescale to be recorded", func() bool {
		history := l.job.Rescales()
		last = history[len(history)-1]
		return last.Status == api.RescaleStatusCOMPLETED && last.ParallelismAfter["counted"] == parallelism
	})
	l.tally.steps++
	switch {
	case last.Cause == api.RescaleCauseRECOVERABLEFAILOVER:
		l.tally.failovers++
	case last.Live:
		l.tally.live++
	default:
		l.tally.restarts++
	}
}
