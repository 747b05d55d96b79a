package kafka

import (
	"bytes"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// FuzzPosition holds that a stored position is either refused for good or is what this release would store.
func FuzzPosition(f *testing.F) {
	f.Add(position{offset: 7, epoch: 2, topicID: topicID{1}}.encode())
	f.Add(earliestOf(topicID{}).encode())
	f.Fuzz(func(t *testing.T, stored []byte) {
		at, err := decodePosition(partition{}, stored)
		if err != nil && !connector.IsPermanent(err) || err == nil && !bytes.Equal(at.encode(), stored) {
			t.Fatalf("got %+v and %v", at, err)
		}
	})
}
