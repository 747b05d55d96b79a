package cli

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func TestStatusListsOnlyTheVerticesWithRowsAmiss(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed, Checkpoints: []store.Checkpoint{{
		ID: 1, Status: store.CheckpointCompleted,
		Parts: []protocol.Part{{Counts: map[string]protocol.RowCounts{"fastest": {Late: 3, Bad: 2, Ahead: 1}}}},
	}}})
	cluster.Put(gatewaytest.Job{ID: secondID, Source: gatewaytest.TopSpeed})
	against(t, cluster.URL, "status", firstID).succeeds(t, "VERTEX LATE ROWS BAD ROWS FAR-FUTURE ROWS fastest 3 2 1")
	if got := against(t, cluster.URL, "status", secondID); !strings.Contains(got.stdout, "VERTEX") || strings.Contains(got.stdout, "ROWS") {
		t.Errorf("a job with no such rows shows:\n%s", got.stdout)
	}
}
