package scheduler

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// patient is a job of 2 to 8 subtasks that waits for its slots.
func patient(stabilization, timeout time.Duration) *plan.Plan {
	p := planOf(bounded("", 2, 8))
	p.Settings.Scheduling.SubmissionStabilization, p.Settings.Scheduling.WaitTimeout = stabilization, timeout
	return p
}

// withFlinksTimers is a job with Flink's default cooldown and stabilization.
func withFlinksTimers(most int) *plan.Plan {
	p := planOf(bounded("", 1, most))
	p.Settings.Scheduling.Cooldown, p.Settings.Scheduling.ExecutingStabilization = 30*time.Second, time.Minute
	return p
}

func TestAReactiveJobWaitsForeverForItsFirstSlot(t *testing.T) {
	r := newRig(t, planOf(bounded("", 1, 128)))
	r.on(Start{}, "WaitingForResources")
	r.at("9000h").on(Tick{}, "")
	r.on(slots(1), "CreatingExecutionGraph, build")
}

func TestSufficientSlotsStabilizeFromTheFirstChange(t *testing.T) {
	r := newRig(t, patient(10*time.Second, jobspec.Forever))
	r.play(Start{})
	r.at("1s").on(slots(2), "wake 11s")
	r.at("9s").on(slots(3), "wake 11s")
	r.at("11s").on(Tick{}, "CreatingExecutionGraph, build")
	r.on(Built{}, "Executing, deploy [3]")
}

func TestDesiredSlotsSkipTheStabilization(t *testing.T) {
	r := newRig(t, patient(10*time.Second, jobspec.Forever))
	r.play(Start{}, slots(2))
	r.at("1s").on(slots(9), "CreatingExecutionGraph, build")
	r.on(Built{}, "Executing, deploy [8]")
}

func TestDroppingBelowTheMinimumRestartsTheStabilization(t *testing.T) {
	r := newRig(t, patient(10*time.Second, jobspec.Forever))
	r.play(Start{})
	r.on(slots(2), "wake 10s")
	r.at("4s").on(slots(1), "")
	r.at("6s").on(slots(3), "wake 16s")
	r.at("10s").on(Tick{}, "wake 16s")
	r.at("16s").on(Tick{}, "CreatingExecutionGraph, build")
}

func TestTheWaitTimeoutCutsTheStabilizationShort(t *testing.T) {
	r := newRig(t, patient(10*time.Second, time.Minute))
	r.on(Start{}, "WaitingForResources, wake 60s")
	r.at("55s").on(slots(2), "wake 65s, wake 60s")
	r.at("60s").play(Tick{})
	r.on(Built{}, "Executing, deploy [2]")
}

func TestTheWaitTimeoutFailsAJobWithTooFewSlots(t *testing.T) {
	r := newRig(t, patient(0, time.Minute))
	r.play(Start{}, slots(1))
	r.at("60s").on(Tick{}, "CreatingExecutionGraph, Finished(FAILED)")
	schedule, history := r.Snapshot()
	if !strings.Contains(schedule.Failure, "needs 2 slots") || !strings.Contains(schedule.Failure, "within 1m0s") {
		t.Errorf("the failure is %q", schedule.Failure)
	}
	if history.Exceptions[0].Kind != protocol.NotEnoughResources || schedule.Backoff.Attempts != 0 {
		t.Errorf("exceptions %+v, backoff %+v", history.Exceptions, schedule.Backoff)
	}
}

func TestTheWaitTimeoutIsArmedAgainAfterAFailure(t *testing.T) {
	r := running(t, patient(0, time.Minute), 2)
	r.at("100s").play(TaskFailed{boom}, slots(1))
	r.on(TasksStopped{}, "WaitingForResources, wake 160s")
}

func TestAPlannedSlotGoesBeforeTheBuildEnds(t *testing.T) {
	r := newRig(t, patient(0, jobspec.Forever))
	r.play(Start{}, slots(2), slots(1))
	r.on(Built{}, "WaitingForResources")
	r.on(slots(2), "CreatingExecutionGraph, build")
	r.on(Built{}, "Executing, deploy [2]")
}

func TestTheBackoffCountsFromTheLastTaskEnding(t *testing.T) {
	p := planOf(bounded("", 1, 8))
	p.Settings.Restart = jobspec.Restart{Kind: jobspec.FixedDelay, Attempts: 1, Delay: 10 * time.Second}
	r := running(t, p, 2)
	r.on(TaskFailed{boom}, "Restarting, stop")
	r.at("20s").on(Tick{}, "")
	r.on(TasksStopped{}, "wake 30s")
	r.at("29s").on(Tick{}, "wake 30s")
	r.at("30s").on(Tick{}, "WaitingForResources, CreatingExecutionGraph, build")
}

func TestARescaleSkipsTheWaitOnlyIfItsTargetStands(t *testing.T) {
	for slotsAtRestart, want := range map[int]string{
		3: "CreatingExecutionGraph, build",
		4: "WaitingForResources, CreatingExecutionGraph, build",
		0: "WaitingForResources",
	} {
		r := running(t, planOf(bounded("", 1, 8)), 2)
		r.on(slots(3), "wake 1s")
		r.at("1s").on(Tick{}, "halt, wake 31s")
		r.on(r.halted(), "Restarting, stop")
		r.on(slots(slotsAtRestart), "")
		r.on(TasksStopped{}, want)
	}
}

func TestANewTaskManagerStabilizesAndThenGetsItsOwnCheckpoint(t *testing.T) {
	r := running(t, withFlinksTimers(128), 2)
	r.at("5s").on(slots(4), "wake 65s")
	r.at("60s").on(CheckpointCompleted{}, "wake 65s")
	r.at("61s").on(slots(6), "wake 65s")
	r.at("65s").on(Tick{}, "halt, wake 95s")
	r.at("66s").on(CheckpointCompleted{}, "wake 95s") // A periodic one, which did not halt the sources.
	r.at("67s").on(r.halted(), "Restarting, stop")
	r.play(TasksStopped{})
	r.on(Built{}, "Executing, deploy [6]")
}

func TestDesiredSlotsWaitOnlyForTheCooldown(t *testing.T) {
	r := running(t, withFlinksTimers(4), 2)
	r.at("5s").on(slots(4), "wake 30s")
	r.at("30s").on(Tick{}, "halt, wake 60s")

	r = running(t, withFlinksTimers(4), 2)
	r.at("100s").on(slots(4), "halt, wake 130s")
}

func TestTheCooldownStartsAgainAfterAFailover(t *testing.T) {
	r := running(t, withFlinksTimers(4), 2)
	r.at("100s").play(TaskFailed{boom}, TasksStopped{}, Built{})
	r.on(slots(4), "wake 130s")
}

func TestARescaleGoesAheadWithoutItsCheckpoint(t *testing.T) {
	t.Run("after the maximum delay", func(t *testing.T) {
		r := running(t, withFlinksTimers(4), 2)
		r.at("100s").on(slots(4), "halt, wake 130s")
		r.at("130s").on(Tick{}, "Restarting, stop")
	})
	t.Run("after two failures of its own", func(t *testing.T) {
		r := running(t, withFlinksTimers(4), 2)
		r.at("100s").play(CheckpointFailed{}, CheckpointFailed{}, slots(4))
		r.on(CheckpointFailed{}, "wake 130s")
		r.on(CheckpointFailed{}, "Restarting, stop")
	})
	t.Run("with no delay", func(t *testing.T) {
		p := withFlinksTimers(4)
		p.Settings.Scheduling.MaxTriggerDelay = 0
		r := running(t, p, 2)
		r.at("5s").on(slots(4), "wake 30s")
		r.at("30s").on(Tick{}, "halt, Restarting, stop")
	})
}

func TestAChangeThatGoesAwayIsForgotten(t *testing.T) {
	r := running(t, withFlinksTimers(128), 2)
	r.at("5s").on(slots(4), "wake 65s")
	r.at("10s").on(slots(2), "")
	r.at("20s").on(slots(4), "wake 80s")
	r.at("80s").on(Tick{}, "halt, wake 110s")
	r.at("81s").on(slots(2), "resume")
	r.on(r.halted(), "")
}

func TestSlotsBeyondTheUpperBoundChangeNothing(t *testing.T) {
	running(t, planOf(bounded("", 1, 4)), 4).on(slots(9), "")
}

func TestAWithdrawnSlotSkipsEveryTimer(t *testing.T) {
	for name, left := range map[string]SlotsChanged{"fewer": slots(1), "as many others": {Slots: slotsFrom(1, 2)}, "none": {}} {
		t.Run(name, func(t *testing.T) {
			r := running(t, withFlinksTimers(128), 2)
			if got := r.at("1s").play(left); !strings.Contains(got, "halt") {
				t.Fatalf("got %q, want a halting checkpoint", got)
			}
			r.play(r.halted())
			if schedule, history := r.Snapshot(); schedule.Rescales != 1 || schedule.Restarts != 0 || len(history.Exceptions) != 0 {
				t.Errorf("%d rescales, %d restarts, exceptions %v", schedule.Rescales, schedule.Restarts, history.Exceptions)
			}
		})
	}
}
