package generator_test

import (
	"errors"
	"io"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/generator"
)

func TestASequenceOfLargeRowsIsReadInPieces(t *testing.T) {
	const count, each = 40, 1_000_000
	vertex := sequenceVertex(t, `generator: {sequence: {count: 40, splits: 1, select: "REPEAT('x', 1000000 + i) AS s"}}`)
	source := generator.NewSequence(vertex)
	splits, err := source.Discover()
	r, rows, read := open(t, source, splits[0], nil, connector.FailOnBadRow), batch.New(vertex.Output), 0
	for ; err == nil; rows.Reset() {
		if err = r.Read(rows, 1024); rows.Len() == count {
			t.Fatalf("one batch has %d bytes", rows.Size())
		}
		for row := range rows.Len() {
			if got := len(rows.Columns[0].Bytes(row)); got != each+read {
				t.Fatalf("row %d has %d bytes", read, got)
			}
			read++
		}
	}
	if !errors.Is(err, io.EOF) || read != count {
		t.Errorf("got %d rows, and then %v", read, err)
	}
}
