package console_test

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/console"
)

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func printTexts(out io.Writer, texts ...string) error {
	schema := batch.Schema{{Name: "s", Type: batch.Type{Kind: batch.String}}}
	rows := batch.New(schema)
	for _, text := range texts {
		rows.Columns[0].AppendBytes([]byte(text))
	}
	w, err := console.NewSink(out, schema).Open(0)
	if err != nil {
		return err
	}
	return w.Write(rows)
}

func TestEachWriteIsWholeLinesThatAPipeTakesAtOnce(t *testing.T) {
	var texts []string
	var got, want strings.Builder
	for _, length := range []int{1, 2000, 2000, 2000, 4087, 0, 4088, 10_000, 1, 1} {
		texts = append(texts, strings.Repeat("x", length))
		want.WriteString(`{"s":"` + strings.Repeat("x", length) + "\"}\n")
	}
	err := printTexts(writerFunc(func(p []byte) (int, error) {
		if lines := strings.Count(string(p), "\n"); p[len(p)-1] != '\n' || (len(p) > 4096 && lines > 1) {
			t.Errorf("a write of %d bytes holds %d line ends, and ends in %q", len(p), lines, p[len(p)-1])
		}
		return got.Write(p)
	}), texts...)
	if err != nil || got.String() != want.String() {
		t.Errorf("printed %d bytes, want %d (%v)", got.Len(), want.Len(), err)
	}
}

func TestAFailedWriteIsReported(t *testing.T) {
	closed := writerFunc(func([]byte) (int, error) { return 0, io.ErrClosedPipe })
	if err := printTexts(closed, "x"); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
