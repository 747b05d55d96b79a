package operator_test

import (
	"bytes"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

func TestAKeyTableNumbersKeysAsAMapWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind := rapid.SampledFrom([]batch.Kind{batch.BigInt, batch.String}).Draw(t, "kind")
		var table operator.KeyTable
		for range 2 {
			known := map[string]uint32{}
			for range rapid.IntRange(1, 6).Draw(t, "batches") {
				keys := []batch.Column{drawKeys(t, kind)}
				from := rapid.IntRange(0, keys[0].Len()-1).Draw(t, "from")
				ids := make([]uint32, keys[0].Len()-from)
				table.Number(ids, keys, from)
				var encoded batch.Column
				table.SetEncoded(&encoded, 0, table.Len())
				for i, id := range ids {
					key := batch.EncodeKey(nil, keys, from+i)
					if _, seen := known[string(key)]; !seen {
						known[string(key)] = uint32(len(known))
					}
					if id != known[string(key)] || !bytes.Equal(encoded.Bytes(int(id)), key) {
						t.Fatalf("key %x has number %d, want %d", key, id, known[string(key)])
					}
				}
			}
			table.Reset()
		}
	})
}

func drawKeys(t *rapid.T, kind batch.Kind) batch.Column {
	column := batch.Column{Type: batch.Type{Kind: kind}}
	for _, n := range rapid.SliceOfN(rapid.Int64Range(-1, 60), 1, 40).Draw(t, "keys") {
		switch {
		case n < 0:
			column.AppendNull()
		case kind == batch.String:
			column.AppendBytes(strconv.AppendInt(nil, n, 10))
		default:
			column.AppendInt(n << 58)
		}
	}
	return column
}
