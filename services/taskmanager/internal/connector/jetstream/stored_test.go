package jetstream

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// Checkpoints, streams and buckets hold these bytes, so every later release must read them.
func TestStoredFormatsOfVersion1(t *testing.T) {
	created, mark := time.Date(2026, time.January, 2, 3, 4, 5, 6, time.UTC), outbox.Mark{Deployment: 7, Records: 300}

	at, err := decodePosition([]byte(`{"version":1,"created":"2026-01-02T03:04:05.000000006Z","sequence":42,"forgiven":9}`))
	if diff := cmp.Diff(position{Version: 1, Created: created, Sequence: 42, Forgiven: 9}, at); diff != "" || err != nil {
		t.Errorf("the position differs (-want +got): %v\n%s", err, diff)
	}
	progress, err := decodeEntry("a key", []byte(
		`{"version":1,"deployment":7,"records":300,"chain":{"created":"2026-01-02T03:04:05.000000006Z","after":42,"subject":"a.b"}}`))
	want := entry{Version: 1, Mark: mark, Chain: &chainPlace{Created: created, After: 42, Subject: "a.b"}}
	if diff := cmp.Diff(want, progress, cmp.AllowUnexported(entry{})); diff != "" || err != nil {
		t.Errorf("the entry differs (-want +got): %v\n%s", err, diff)
	}
	lane := outbox.Lane{Run: protocol.Run{Job: "job", Token: "token"}, Vertex: "out", Subtask: 2}
	if id := idsOf(outbox.Parcel{Lane: lane, From: mark}).of(5, 36); id != "neap-8fd01df3faa3afb5-7-305-10" {
		t.Errorf("a message's id is %s", id)
	}
	if message := messageOf([]byte(`a.b {"n": 1}`)); message.Subject != "a.b" || string(message.Data) != `{"n": 1}` {
		t.Errorf("the record is %q, %q", message.Subject, message.Data)
	}
}

func TestNewerFormatsAreRefusedByVersion(t *testing.T) {
	newer := []byte(`{"created":"another layout","chain":{"created":7},"version":2}`)
	_, positionErr := decodePosition(newer)
	_, entryErr := decodeEntry("a key", newer)
	for _, err := range []error{positionErr, entryErr} {
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), "has format version 2") {
			t.Errorf("got %v", err)
		}
	}
}
