package protocol

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"github.com/neap-stream/neap/internal/memtest"
)

// FuzzMessage holds that a control message is either refused or can be passed on unchanged.
func FuzzMessage(f *testing.F) {
	for _, message := range samples() {
		encoded, err := Encode(message)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(encoded)
	}
	f.Add([]byte(`{"v":1,"kind":"assignment","body":{"upgrade":{"missing":[]}}}`))
	f.Add([]byte(`{"v":1,"kind":"assignment","body":{"requirements":{"chains":{}}}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var message Message
		var err error
		if memtest.AtMost(t, 4<<20+1000*len(data), func() { message, err = Decode(data) }); err != nil {
			return
		}
		encoded, err := Encode(message)
		if err != nil {
			if _, badTime := errors.AsType[*json.MarshalerError](err); !badTime { // Go reads zone offsets that it does not write.
				t.Fatal(err)
			}
			return
		}
		again, err := Decode(encoded)
		if err != nil {
			t.Fatal(err)
		}
		if second, err := Encode(again); err != nil || !bytes.Equal(second, encoded) {
			t.Fatalf("%s became %s (%v)", encoded, second, err)
		}
	})
}
