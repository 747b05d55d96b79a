package jetstream

import (
	"testing"
	"time"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// FuzzPosition holds that a stored position is either refused for good or survives being stored again.
func FuzzPosition(f *testing.F) {
	f.Add(position{Created: time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC), Sequence: 9, Forgiven: 2}.encode())
	f.Add([]byte(`{"version":1,"created":"2026-01-02T03:04:05+05:30"}`))
	f.Add([]byte(`{"version":1,"created":"2026-01-02T03:04:05+24:00"}`))
	f.Fuzz(func(t *testing.T, stored []byte) {
		at, err := decodePosition(stored)
		if err != nil {
			if !connector.IsPermanent(err) {
				t.Fatal(err)
			}
			return
		}
		if again, err := decodePosition(at.encode()); err != nil || !again.Created.Equal(at.Created) || again.Sequence != at.Sequence || again.Forgiven != at.Forgiven {
			t.Fatalf("%+v became %+v (%v)", at, again, err)
		}
	})
}
