// Package console is the sink that prints rows as JSON lines.
//
// It does not wait for checkpoints, so a recovery prints some rows again.
package console

import (
	"bytes"
	"fmt"
	"io"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// atomicWriteSize is Linux's PIPE_BUF: the most that a pipe takes without mixing in another process's bytes.
const atomicWriteSize = 4096

type sink struct {
	out     io.Writer
	encoder format.Encoder
}

// NewSink returns a sink that hands whole lines to out, which must be safe for concurrent use.
func NewSink(out io.Writer, schema batch.Schema) connector.Sink {
	return sink{out: out, encoder: format.NewEncoder(jobspec.JSON, schema)}
}

func (sink) Recover([][]byte) error               { return nil }
func (s sink) Open(int) (connector.Writer, error) { return &writer{sink: s}, nil }
func (sink) Commit([][]byte) error                { return nil }

type writer struct {
	sink   sink
	buffer []byte
}

func (w *writer) Write(rows *batch.Batch) error {
	w.buffer = w.sink.encoder.AppendRows(w.buffer[:0], rows)
	for rest := w.buffer; len(rest) > 0; {
		end := bytes.LastIndexByte(rest[:min(len(rest), atomicWriteSize)], '\n')
		if end < 0 {
			end = bytes.IndexByte(rest, '\n')
		}
		if _, err := w.sink.out.Write(rest[:end+1]); err != nil {
			return fmt.Errorf("printing rows: %w", err)
		}
		rest = rest[end+1:]
	}
	return nil
}

func (*writer) Prepare() (*connector.Prepared, error) { return nil, nil }
func (*writer) Close() error                          { return nil }
