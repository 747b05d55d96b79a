package catalog_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/catalog"
)

func TestSourcesAreChosenByTheirVertex(t *testing.T) {
	path := t.TempDir() + "/in.csv"
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	for want, spec := range map[string]*plan.Source{
		"in.csv":     {File: &jobspec.FileInput{File: jobspec.File{Path: path, Format: jobspec.CSV}}},
		"sequence-0": {Sequence: &plan.Sequence{Splits: 1}},
		"car-1":      {Cars: &jobspec.Cars{Count: 1}},
	} {
		source, err := catalog.Source(&plan.Vertex{Source: spec}, nil, nil)
		if err != nil {
			t.Fatal(err)
		}
		if splits, err := source.Discover(); err != nil || !slices.Equal(splits, []string{want}) {
			t.Errorf("got %q (%v), want %s", splits, err, want)
		}
	}
}

func TestSinksAreChosenByTheirVertex(t *testing.T) {
	schema := batch.Schema{{Name: "n", Type: batch.Type{Kind: batch.BigInt}}}
	rows := batch.New(schema)
	rows.Columns[0].AppendInt(1)
	for name, c := range map[string]struct {
		spec     jobspec.Sink
		printed  string
		prepares bool
	}{
		"file":    {jobspec.Sink{File: &jobspec.File{Path: t.TempDir(), Format: jobspec.JSON}}, "", true},
		"print":   {jobspec.Sink{Print: &struct{}{}}, "{\"n\":1}\n", false},
		"discard": {jobspec.Sink{Discard: &struct{}{}}, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			var stdout strings.Builder
			sink, err := catalog.Sink(&plan.Vertex{Input: schema, Sink: &c.spec}, connector.Attempt{Vertex: "out", Deployment: 1}, nil, nil, &stdout)
			if err != nil {
				t.Fatal(err)
			}
			w, err := sink.Open(0)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(sink.Recover(nil), w.Write(rows)); err != nil {
				t.Fatal(err)
			}
			prepared, err := w.Prepare()
			if err != nil || (prepared != nil) != c.prepares || stdout.String() != c.printed {
				t.Fatalf("prepared %v (%v) and printed %q", prepared, err, stdout.String())
			}
			if prepared != nil {
				err = errors.Join(prepared.Sync(), sink.Commit([][]byte{prepared.Commit}))
			}
			if err := errors.Join(err, w.Close()); err != nil {
				t.Fatal(err)
			}
		})
	}
}
