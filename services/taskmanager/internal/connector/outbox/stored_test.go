package outbox

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Checkpoints hold these bytes, so every later release must read them.
const commitOfVersion1 = "neap-outbox-1\x00" + "\x03job\x05token\x03out" + "\x02\x07\xac\x02" + "\x05first\x00\x04last"

func TestACommitIsAStoredFormat(t *testing.T) {
	want := Parcel{
		Lane:    Lane{Run: protocol.Run{Job: "job", Token: "token"}, Vertex: "out", Subtask: 2},
		From:    Mark{Deployment: 7, Records: 300},
		Records: [][]byte{[]byte("first"), {}, []byte("last")},
	}
	got, err := decodeCommit([]byte(commitOfVersion1))
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("the parcel differs (-want +got): %v\n%s", err, diff)
	}
	if name := got.Lane.String(); name != "job.token.out.2" {
		t.Errorf("the lane, under whose name other systems keep its mark, is %s", name)
	}
}

func TestANewerCommitIsRefusedByVersion(t *testing.T) {
	_, err := decodeCommit([]byte("neap-outbox-12\x00another layout"))
	if !connector.IsPermanent(err) || !strings.Contains(err.Error(), "has format version 12") {
		t.Errorf("got %v", err)
	}
}
