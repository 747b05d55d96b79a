package batch_test

import (
	"bytes"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
)

func TestConcatAndPaddingAgreeWithCopyingEachRow(t *testing.T) {
	for kind, add := range map[batch.Kind]func(c *batch.Column, n int){
		batch.BigInt: func(c *batch.Column, n int) { c.AppendInt(int64(n)) },
		batch.Double: func(c *batch.Column, n int) { c.AppendFloat(float64(n)) },
		batch.String: func(c *batch.Column, n int) { c.AppendBytes([]byte("abcdef")[:n]) },
	} {
		got, want := batch.Column{Type: batch.Type{Kind: kind}}, batch.Column{Type: batch.Type{Kind: kind}}
		for _, values := range [][]int{{1, 2}, {}, {3, 0, 4}, {5}, {0}, {0, 6, 0}} { // 0 is NULL.
			part := batch.Column{Type: got.Type}
			for row, n := range values {
				if n == 0 {
					part.AppendNull()
				} else {
					add(&part, n)
				}
				want.AppendFrom(&part, row)
			}
			got.Concat(&part)
			for range len(values) - 1 {
				want.AppendNull()
			}
			got.PadWithNulls(got.Len() + len(values) - 1)
		}
		if got.Len() != want.Len() {
			t.Fatalf("%s: got %d rows, want %d", kind, got.Len(), want.Len())
		}
		for row := range want.Len() {
			if !bytes.Equal(got.EncodeValue(nil, row), want.EncodeValue(nil, row)) {
				t.Errorf("%s: row %d differs", kind, row)
			}
		}
	}
}
