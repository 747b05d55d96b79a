package memory_test

import (
	"errors"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/internal/store/storetest"
)

func TestContract(t *testing.T) {
	storetest.Run(t, func(*testing.T) store.Store { return memory.New(time.Now) })
}

func acquire(t *testing.T, s store.Store, lease store.Lease, holder string) store.Fence {
	t.Helper()
	epoch, err := s.AcquireLease(t.Context(), lease, holder, time.Second)
	if err != nil {
		t.Fatal(err)
	}
	return store.Fence{Lease: lease, Epoch: epoch}
}

func TestLeasesFollowTheGivenClock(t *testing.T) {
	now := time.UnixMilli(5000)
	s := memory.New(func() time.Time { return now })
	if first := acquire(t, s, store.DispatcherLease, "a"); first.Epoch != 5000 {
		t.Errorf("the first epoch is %d, want 5000", first.Epoch)
	}
	now = now.Add(time.Second - 1)
	if _, err := s.AcquireLease(t.Context(), store.DispatcherLease, "b", time.Second); !errors.Is(err, store.ErrHeld) {
		t.Errorf("just before the expiry: got %v, want ErrHeld", err)
	}
	now = now.Add(1)
	acquire(t, s, store.DispatcherLease, "b")
}

func TestEpochsRisePastADeletedLeaseWhileTheClockStandsStill(t *testing.T) {
	const job protocol.JobID = "job"
	s := memory.New(func() time.Time { return time.UnixMilli(5000) })
	dispatcher, deleted := acquire(t, s, store.DispatcherLease, "a"), acquire(t, s, store.JobLease(job), "a")
	_, err := s.InsertJob(t.Context(), dispatcher, store.Job{Run: protocol.Run{Job: job}})
	if err := errors.Join(err, s.MarkClean(t.Context(), dispatcher, job, true)); err != nil {
		t.Fatal(err)
	}
	if next := acquire(t, s, store.JobLease(job), "b"); next.Epoch <= deleted.Epoch {
		t.Errorf("epoch %d follows epoch %d", next.Epoch, deleted.Epoch)
	}
}
