package checkpoint

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func TestEachStepWaitsForItsRow(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.at("9s").on(Tick{}, "wake 10s")
	r.at("10s").on(Tick{}, "write 1 IN_PROGRESS")
	r.at("11s").on(Written{}, "trigger 1 on 0, wake 71s")
	r.on(ack("b", 1), "wake 71s")
	r.on(ack("a", 1), "write 1 COMPLETED")
	if r.Latest() != nil || r.Settled() {
		t.Fatalf("before its row is stored, the latest is %v and settled is %t", r.Latest(), r.Settled())
	}
	r.on(Written{}, "completed 1, prune below 1 keeping [a1 b1], wake 20s")
	if latest := r.Latest(); latest.Checkpoint != 1 || !slices.Equal(filesOf(latest.Parts), []string{"a1", "b1"}) || !r.Settled() {
		t.Fatalf("the latest is %v and settled is %t", latest, r.Settled())
	}
	r.at("20s").play(Tick{})
	r.on(Written{}, "trigger 2 on 1, wake 80s")
}

func TestNothingIsTriggeredOrTimedOutWhileAWriteIsInDoubt(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.at("10s").collect()
	r.at("1h").on(Tick{}, "")
	r.on(Request{}, "")
	r.on(decline(1, false), "")
	r.on(Written{}, "completed 1, prune below 1 keeping [a1 b1], wake 0s")
	r.on(Tick{}, "write 2 IN_PROGRESS")
}

func TestRepeatedStaleAndForeignAnswersAreIgnored(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.at("10s").collect()
	r.at("20s").play(Written{}, Tick{}, Written{})
	for _, answer := range []Acknowledged{ack("a", 2), ack("a", 2), ack("b", 1), ack("b", 3), ack("c", 2), decline(1, false)} {
		r.on(answer, "wake 80s")
	}
	r.on(ack("b", 2), "write 2 COMPLETED")
	r.on(ack("b", 2), "")
}

func TestATimeoutFailsTheCheckpoint(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.at("10s").play(Tick{}, Written{}, ack("a", 1))
	r.at("69s").on(Tick{}, "wake 70s")
	r.at("70s").on(Tick{}, "failed 1 too many, write 1 FAILED, wake 70s")
	if !strings.Contains(r.lastWrite.Failure, "did not finish within 1m0s") {
		t.Errorf("the stored reason is %q", r.lastWrite.Failure)
	}
	r.on(ack("b", 1), "wake 70s")
	r.on(Tick{}, "") // The next row waits its turn.
	r.on(Written{}, "prune below 0 keeping [], write 2 IN_PROGRESS")
}

func TestOnlyBlamedFailuresInARowAreTooMany(t *testing.T) {
	config := everyTenSeconds()
	config.TolerableFailures = 1
	r := active(t, config)
	declined := func(blameless, wantTooMany bool) {
		t.Helper()
		r.elapsed += config.Interval
		id := r.NextID()
		got := r.play(Tick{}, Written{}, decline(id, blameless))
		if !strings.HasPrefix(got, "failed") || strings.Contains(got, "too many") != wantTooMany {
			t.Fatalf("declining checkpoint %d gave %q", id, got)
		}
		r.play(Written{})
	}
	declined(false, false)
	declined(true, false)
	r.elapsed += config.Interval
	r.collect()
	r.play(Written{})
	declined(false, false)
	declined(false, true)
	if want := "taskmanager a declined it: disk full"; r.lastWrite.Failure != want || r.lastWrite.CompletedSoFar != 1 {
		t.Errorf("the last row is %+v", r.lastWrite)
	}
	r.play(Deactivate{}, activate)
	declined(false, false)
}

func TestTheMinimumPauseDelaysOnlyPeriodicCheckpoints(t *testing.T) {
	config := everyTenSeconds()
	config.MinPause = 5 * time.Second
	r := active(t, config)
	r.at("10s").collect()
	r.at("18s").on(Written{}, "completed 1, prune below 1 keeping [a1 b1], wake 23s")
	r.at("20s").on(Tick{}, "wake 23s")
	r.play(Request{})
	r.on(Tick{}, "write 2 IN_PROGRESS")
}

func TestRetention(t *testing.T) {
	config := everyTenSeconds()
	config.Retained, config.History = 2, 1
	r := active(t, config)
	r.at("10s").collect()
	r.play(Written{})
	r.at("20s").collect()
	r.on(Written{}, "completed 2, prune below 1 keeping [a1 b1 a2 b2], wake 30s")
	r.at("30s").collect()
	r.on(Written{}, "completed 3, prune below 2 keeping [a2 b2 a3 b3], wake 40s")

	// Checkpoint 5 has begun and has no row, so the row of 4 must outlive even the shortest history.
	// The files of 4, which failed, are swept without waiting for a success.
	r.at("40s").play(Tick{}, Written{}, decline(4, true))
	r.at("50s").play(Tick{})
	if prune := r.Step(start.Add(r.elapsed), Written{})[0].(Prune); prune.ForgetBelow != 4 || prune.SweepBelow != 5 {
		t.Errorf("got %+v", prune)
	}
}

func TestARequestIsAnsweredOnlyByALaterCheckpoint(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.at("10s").collect()
	r.play(Request{Halt: true})
	r.on(Written{}, "completed 1, prune below 1 keeping [a1 b1], wake 0s")
	r.at("11s").play(Tick{})
	r.on(Written{}, "trigger 2 on 1 halting, wake 71s")
	r.at("12s").play(ack("a", 2), ack("b", 2))
	r.on(Written{}, "completed 2 halted at 11s, prune below 2 keeping [a2 b2]")

	// A periodic checkpoint would end the halt, so there is none until something is asked for.
	r.at("1h").on(Tick{}, "")
	r.on(Request{}, "wake 0s")
}

func TestExpeditingKeepsTheStandingRequestsTerms(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.play(Request{Halt: true}, Expedite{}, Tick{})
	r.on(Written{}, "trigger 1 on 0 halting, wake 60s")
}

func TestARequestStandsUntilACheckpointCompletes(t *testing.T) {
	config := everyTenSeconds()
	config.Interval = 0
	r := &rig{t: t, Coordinator: New(config, nil, start)}
	r.on(Request{}, "")
	r.on(activate, "wake 0s")
	r.play(Tick{}, Written{})
	r.on(decline(1, true), "failed 1, write 1 FAILED, wake 0.25s")
	r.play(Written{})
	r.on(Tick{}, "wake 0.25s")
	r.at("250ms").collect()
	r.on(Written{}, "completed 2, prune below 2 keeping [a2 b2]")
	r.at("1h").on(Tick{}, "")
}

func TestAHaltIsEndedByTheRequestThatReplacesIt(t *testing.T) {
	r := active(t, everyTenSeconds())
	r.play(Request{Halt: true})
	r.collect()
	r.play(Request{}, Written{}, Tick{})
	r.on(Written{}, "trigger 2 on 1, wake 60s")
}

func TestDeactivation(t *testing.T) {
	t.Run("before the barrier", func(t *testing.T) {
		r := active(t, everyTenSeconds())
		r.at("10s").play(Tick{})
		r.on(Deactivate{}, "")
		r.on(Written{}, "write 1 FAILED")
	})
	t.Run("while collecting", func(t *testing.T) {
		r := active(t, everyTenSeconds())
		r.play(Request{Halt: true}, Tick{}, Written{}, ack("a", 1))
		r.on(Deactivate{}, "write 1 FAILED")
		r.on(ack("b", 1), "")
		r.play(Written{})
		r.on(activate, "wake 10s") // The request went with its deployment.
	})
	t.Run("with the last write in doubt", func(t *testing.T) {
		r := active(t, everyTenSeconds())
		r.at("10s").collect()
		if r.on(Deactivate{}, ""); r.Settled() {
			t.Error("a restore could begin before the write is decided")
		}
		r.on(Written{}, "completed 1, prune below 1 keeping [a1 b1]")
	})
}

func TestASuccessorCarriesOnFromTheStoredRows(t *testing.T) {
	parts := []protocol.Part{{Files: []string{"old"}}}
	r := &rig{t: t, Coordinator: New(everyTenSeconds(), []store.Checkpoint{
		{ID: 7, Status: store.CheckpointInProgress, CompletedSoFar: 4},
		{ID: 6, Status: store.CheckpointFailed, CompletedSoFar: 4},
		{ID: 5, Status: store.CheckpointCompleted, CompletedSoFar: 4, Parts: parts},
		{ID: 4, Status: store.CheckpointCompleted, CompletedSoFar: 3, Parts: parts, Discarded: true},
	}, start)}
	r.on(activate, "write 7 FAILED, wake 10s")
	r.on(Written{}, "prune below 5 keeping [old], wake 10s")
	r.at("10s").play(Tick{})
	r.on(Written{}, "trigger 8 on 5, wake 70s")
	r.play(ack("a", 7), ack("b", 7), ack("a", 8))
	if r.on(ack("b", 8), "write 8 COMPLETED"); r.lastWrite.CompletedSoFar != 5 {
		t.Errorf("the row counts %d completed checkpoints, want 5", r.lastWrite.CompletedSoFar)
	}
}
