package driver

import (
	"errors"
	"fmt"

	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// Attempt has the fields of sdk.Attempt.
type Attempt = struct {
	Job, Run, Vertex string
	Number           int64
}

// Sink is a custom sink without its type. Commit, Discard and Close may be nil.
type Sink struct {
	// NewRow returns a pointer to a new row.
	NewRow func() any
	// Open's writer takes each record from row.
	Open    func(attempt Attempt, subtask, parallelism int, row any) (Writer, error)
	Commit  func(commit []byte) error
	Discard func(current Attempt) error
	Close   func() error
}

// Writer is a sink's writer without its type. All but Write may be nil.
type Writer struct {
	Write    func() error
	EndBatch func() error
	Flush    func() error
	Prepare  func() ([]byte, error)
	Close    func() error
}

// StartedSink is safe for concurrent use if the user's sink is.
type StartedSink struct {
	sink    Sink
	setup   *Setup
	attempt Attempt
}

// StartSink calls the sink's constructor, and checks its type against the vertex.
func (s *Setup) StartSink(attempt Attempt) (*StartedSink, error) {
	var sink Sink
	err := s.construct(func() (err error) {
		if sink, err = s.entry.NewSink(s); err != nil {
			return err
		}
		if _, err := record.Reading(sink.NewRow(), s.Input); err != nil {
			return fmt.Errorf("its input does not suit it: %w", err)
		}
		return nil
	})
	started := &StartedSink{sink: sink, setup: s, attempt: attempt}
	if err != nil {
		return nil, errors.Join(err, started.Close())
	}
	return started, nil
}

// Close calls the sink's own.
func (s *StartedSink) Close() error { return s.setup.entry.guardIfSet(s.sink.Close) }

// Commit passes on what a writer prepared.
func (s *StartedSink) Commit(commit []byte) error {
	return s.setup.entry.guard(func() error {
		if s.sink.Commit == nil {
			return Judge(errors.New("the checkpoint lists output that awaits its commit, and it has no Commit; "+
				"resume with the sink that prepared the output"), true)
		}
		return s.sink.Commit(commit)
	})
}

// Discard follows the commits of a restored checkpoint.
func (s *StartedSink) Discard() error {
	if s.sink.Discard == nil {
		return nil
	}
	return s.setup.entry.guard(func() error { return s.sink.Discard(s.attempt) })
}

// TwoPhase reports whether rows are published by Commit.
func (s *StartedSink) TwoPhase() bool { return s.sink.Commit != nil }

// OpenWriter is the writer of one subtask.
type OpenWriter struct {
	entry   *Entry
	writer  Writer
	binding *record.Binding
}

// Open returns a subtask's writer.
func (s *StartedSink) Open(subtask, parallelism int) (*OpenWriter, error) {
	w, row := &OpenWriter{entry: s.setup.entry}, s.sink.NewRow()
	err := w.entry.guard(func() (err error) {
		if w.binding, err = record.Reading(row, s.setup.Input); err == nil {
			w.writer, err = s.sink.Open(s.attempt, subtask, parallelism, row)
		}
		if err == nil && (w.writer.Prepare == nil) != (s.sink.Commit == nil) {
			err = Judge(errors.New("it has only one of Writer.Prepare and Sink.Commit; give it both or neither"), true)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

// Reads lists the columns of the input that Write takes, in order.
func (w *OpenWriter) Reads() []int { return w.binding.Columns }

// Write takes an encoded row.
func (w *OpenWriter) Write(row []byte) error {
	return w.entry.guard(func() error {
		if err := w.binding.Decode(row); err != nil {
			return Judge(err, true)
		}
		return w.writer.Write()
	})
}

// EndBatch calls the writer's own.
func (w *OpenWriter) EndBatch() error { return w.entry.guardIfSet(w.writer.EndBatch) }

// Prepare flushes, and returns what is to be committed, if anything.
func (w *OpenWriter) Prepare() (commit []byte, err error) {
	if err := w.entry.guardIfSet(w.writer.Flush); err != nil || w.writer.Prepare == nil {
		return nil, err
	}
	err = w.entry.guard(func() (err error) {
		commit, err = w.writer.Prepare()
		return err
	})
	return commit, err
}

// Close calls the writer's own.
func (w *OpenWriter) Close() error { return w.entry.guardIfSet(w.writer.Close) }
