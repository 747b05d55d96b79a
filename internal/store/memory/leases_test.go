package memory

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

func TestADeletedLeaseLeavesNoRowAndItsEpochStillRises(t *testing.T) {
	s := New(func() time.Time { return time.UnixMilli(5000) })
	lease := store.JobLease("job")
	var last protocol.Epoch
	for range 2 {
		epoch, err := s.AcquireLease(t.Context(), lease, "a", time.Second)
		if err != nil || epoch <= last {
			t.Fatalf("after epoch %d came %d, %v", last, epoch, err)
		}
		last = epoch
		if s.deleteLease(lease); len(s.leases) > 0 {
			t.Errorf("the store keeps %+v", s.leases)
		}
	}
}
