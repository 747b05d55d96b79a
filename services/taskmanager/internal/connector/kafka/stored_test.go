package kafka

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// Checkpoints and brokers hold these bytes, so every later release must read them.
func TestStoredFormatsOfVersion1(t *testing.T) {
	of, err := parseSplit("clicks/3")
	if err != nil || of != (partition{topic: "clicks", number: 3}) {
		t.Errorf("the split is %v: %v", of, err)
	}
	at, err := decodePosition(of, []byte("\x01"+"\x00\x00\x00\x00\x00\x00\x01\x02"+"\x00\x00\x00\x05"+"0123456789abcdef"))
	if err != nil || at != (position{offset: 258, epoch: 5, topicID: topicID([]byte("0123456789abcdef"))}) {
		t.Errorf("the position is %+v: %v", at, err)
	}
	mark, err := decodeMark("a group", "neap-mark-1 deployment=7 records=300")
	if err != nil || mark != (outbox.Mark{Deployment: 7, Records: 300}) {
		t.Errorf("the mark is %+v: %v", mark, err)
	}
	if lanePrefix != "neap." {
		t.Errorf("marks are looked for in groups that start with %q", lanePrefix)
	}
	if key, value := splitRecord([]byte("\x04keyvalue")); string(key) != "key" || string(value) != "value" {
		t.Errorf("the record is %q, %q", key, value)
	}
	if key, value := splitRecord([]byte("\x00value")); key != nil || string(value) != "value" {
		t.Errorf("the record without a key is %q, %q", key, value)
	}
}

func TestNewerFormatsAreRefusedByVersion(t *testing.T) {
	_, positionErr := decodePosition(partition{topic: "clicks"}, []byte("\x02another layout"))
	_, markErr := decodeMark("a group", "neap-mark-2 another layout")
	for _, err := range []error{positionErr, markErr} {
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), "has format version 2") {
			t.Errorf("got %v", err)
		}
	}
}
