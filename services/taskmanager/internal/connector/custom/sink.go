package custom

import (
	"bytes"
	"errors"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
)

type startedSink interface {
	Commit(commit []byte) error
	Discard() error
	TwoPhase() bool
	Close() error
}

type openWriter interface {
	Reads() []int
	Write(row []byte) error
	EndBatch() error
	Prepare() (commit []byte, err error)
	Close() error
}

type sink struct {
	started startedSink
	open    func(subtask int) (openWriter, error)
}

// NewSink starts a vertex's custom sink, which is an io.Closer.
func NewSink(vertex *plan.Vertex, attempt connector.Attempt, functions []sdk.Registration) (connector.Sink, error) {
	registration, err := function.Find(functions, "sink", vertex.Sink.Custom.Name)
	if err != nil {
		return nil, err
	}
	setup := registration.Driver().Setup()
	setup.Options, setup.Input = vertex.Sink.Custom.Options, function.Columns(vertex.Input)
	started, err := setup.StartSink(sdk.Attempt{
		Job: string(attempt.Run.Job), Run: attempt.Run.Token, Vertex: attempt.Vertex, Number: int64(attempt.Deployment),
	})
	if err != nil {
		return nil, failure(err)
	}
	open := func(subtask int) (openWriter, error) { return started.Open(subtask, attempt.Parallelism) }
	return &sink{started: started, open: open}, nil
}

func (s *sink) Recover(commits [][]byte) error {
	if err := s.Commit(commits); err != nil {
		return err
	}
	return failure(s.started.Discard())
}

func (s *sink) Commit(commits [][]byte) error {
	for _, commit := range commits {
		if err := refuseNewer("the checkpoint's output", commit); err != nil {
			return err
		}
		own, ours := bytes.CutPrefix(commit, []byte(envelope))
		if !ours {
			return connector.Permanent(errors.New("the checkpoint lists output that no custom sink wrote; " +
				"resume with the kind of sink that saved it, or give the vertex a new id"))
		}
		if err := s.started.Commit(bytes.Clone(own)); err != nil {
			return failure(err)
		}
	}
	return nil
}

func (s *sink) Open(subtask int) (connector.Writer, error) {
	opened, err := s.open(subtask)
	if err != nil {
		return nil, failure(err)
	}
	return &writer{opened: opened}, nil
}

func (s *sink) Defers() bool { return s.started.TwoPhase() }

func (s *sink) Close() error { return failure(s.started.Close()) }

type writer struct {
	opened  openWriter
	encoded []byte
}

func (w *writer) Write(rows *batch.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	reads := w.opened.Reads()
	for row := range rows.Len() {
		w.encoded = function.EncodeColumns(w.encoded[:0], rows, row, reads)
		if err := w.opened.Write(w.encoded); err != nil {
			return failure(err)
		}
	}
	return failure(w.opened.EndBatch())
}

// Prepare waits for the user's flush. Leaving that to Sync would have it run during a Write, and every writer would need locks.
func (w *writer) Prepare() (*connector.Prepared, error) {
	commit, err := w.opened.Prepare()
	if err != nil || len(commit) == 0 {
		return nil, failure(err)
	}
	return &connector.Prepared{Commit: append([]byte(envelope), commit...), Sync: func() error { return nil }}, nil
}

func (w *writer) Close() error { return failure(w.opened.Close()) }
