package file_test

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const batchRows = 1024

// wideLines returns a source of one file with so many batches of lines, each of some 220 bytes.
func wideLines(t testing.TB, batches int) connector.Source {
	var lines strings.Builder
	for n := range batches * batchRows {
		fmt.Fprintf(&lines, `{"n":%d,"extra":"%200s"}`+"\n", n, "")
	}
	path := filepath.Join(t.TempDir(), "in.jsonl")
	put(t, path, lines.String())
	return newSource(path, jobspec.JSON)
}

func TestABatchIsReadAndWrittenWithoutAllocating(t *testing.T) {
	const runs = 20
	r, err := wideLines(t, runs+2).Open("in.jsonl", nil, connector.FailOnBadRow)
	must(t, err)
	defer r.Close()
	w, rows := openWriter(t, newSink(t.TempDir(), "token", "out", 1), 0), batch.New(schema)
	defer w.Close()
	allocations := testing.AllocsPerRun(runs, func() {
		rows.Reset()
		if err := errors.Join(r.Read(rows, batchRows), w.Write(rows)); err != nil || rows.Len() != batchRows {
			t.Fatalf("read %d rows: %v", rows.Len(), err)
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations per batch", allocations)
	}
}

func BenchmarkReadFile(b *testing.B) {
	const batches = 100
	source, rows := wideLines(b, batches), batch.New(schema)
	for b.Loop() {
		r, err := source.Open("in.jsonl", nil, connector.FailOnBadRow)
		must(b, err)
		for ; err == nil; rows.Reset() {
			err = r.Read(rows, batchRows)
		}
		if must(b, r.Close()); !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batches*batchRows), "ns/row")
}
