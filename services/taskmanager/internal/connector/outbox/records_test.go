package outbox

import (
	"bytes"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// FuzzCommit holds that a sink's stored rows are either refused for good or survive being stored again.
func FuzzCommit(f *testing.F) {
	encode := func(parcel Parcel) []byte {
		var records Records
		for _, record := range parcel.Records {
			records.Add(record)
		}
		return encodeCommit(parcel.Lane, parcel.From, &records)
	}
	lane := Lane{Run: protocol.Run{Job: "job", Token: "token"}, Vertex: "out", Subtask: 3}
	f.Add(encode(Parcel{Lane: lane, From: Mark{Deployment: 2, Records: 300}, Records: [][]byte{[]byte("row"), {}}}))
	f.Add([]byte(commitMagic + "\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, commit []byte) {
		var parcel Parcel
		var err error
		if memtest.AtMost(t, 4<<20+200*len(commit), func() { parcel, err = decodeCommit(commit) }); err != nil {
			if !connector.IsPermanent(err) {
				t.Fatal(err)
			}
			return
		}
		again, err := decodeCommit(encode(parcel))
		if err != nil || again.Lane != parcel.Lane || again.From != parcel.From || !slices.EqualFunc(again.Records, parcel.Records, bytes.Equal) {
			t.Fatalf("%+v became %+v (%v)", parcel, again, err)
		}
	})
}
