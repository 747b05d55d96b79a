package snapshot

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/blob"
)

func TestAHandoverCarriesOnlyWhatItsBaseLacks(t *testing.T) {
	w, base := NewFullWriter(blob.Open(t.TempDir()), "a"), []State{keyed(logOf(0, 1, 2), logOf(1, 7))}
	write(t, w, 1, base...)
	held := w.Hold(1, base)
	states := []State{
		keyed(held.Without("top", logOf(0, 1, 3)), held.Without("top", logOf(1, 7)), held.Without("top", logOf(2, 1))),
		{Vertex: "in", Splits: []Split{NewSplit("a")}, HighWater: &HighWater{Watermark: 5}},
	}
	message, err := EncodeHandover(states, 3*segmentSize)
	must(t, err)
	got, err := DecodeHandover(message)
	must(t, err)
	if diff := cmp.Diff(states, got); diff != "" || len(message) < 2*segmentSize {
		t.Errorf("%d bytes decode as:\n%s", len(message), diff)
	}
	if _, err := EncodeHandover(states, len(message)-1); err == nil {
		t.Error("a handover passed its limit")
	}

	for length := range message {
		if _, err := DecodeHandover(message[:length]); err == nil {
			t.Fatalf("the first %d bytes pass for a handover", length)
		}
	}
	message[0]++
	if _, err := DecodeHandover(message); err == nil || !strings.Contains(err.Error(), "run the newer release") {
		t.Errorf("a newer format gives %v", err)
	}
}
