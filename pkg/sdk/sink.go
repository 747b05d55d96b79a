package sdk

import (
	"errors"

	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
)

// Sink is an output. Row has fields for some of the input's columns.
//
// With Open alone, it gets each row at least once. With Commit and its writers' Prepare, it has
// two phases, and each row is committed exactly once.
//
// Its functions may be called at the same time. An error of theirs or of a writer restarts the job, unless it is [Permanent].
type Sink[Row any] struct {
	// Open returns the writer of a subtask. It is required.
	Open func(Subtask) (Writer[Row], error)
	// Commit publishes what a writer prepared, once a checkpoint that lists it is stored. A subtask's commits
	// come in order. Any may come again, in another process or a later run, and must then do no harm.
	Commit func(commit []byte) error
	// Discard, if set, removes the uncommitted output of the run's earlier attempts at this vertex. It is called once
	// for each attempt, after the restored checkpoint's commits, and perhaps after the attempt's writers have begun.
	Discard func(current Attempt) error
	// Close, if set, is called after the writers have been closed, and after the last Commit.
	Close func() error
}

// Writer takes the rows of one subtask. Its calls come one at a time.
type Writer[Row any] struct {
	// Write is required.
	Write func(Row) error
	// EndBatch, if set, follows the rows that arrived together. A writer that gathers rows can send them here without a timer.
	// A slow task gets smaller batches, so a send that takes 50 ms or more belongs on another goroutine, for Flush to wait for.
	EndBatch func() error
	// Flush, if set, is called at each checkpoint, and returns when the rows so far are safe.
	Flush func() error
	// Prepare follows Flush. It makes the rows since the last call durable but unpublished, and returns what Commit
	// needs to publish them, or nothing if there are none. That is kept in checkpoints and savepoints.
	Prepare func() (commit []byte, err error)
	// Close, if set, is called when the subtask stops. Rows since the last checkpoint will come again.
	Close func() error
}

// Attempt is one deployment of a sink. No two have the same Run, Vertex and Number.
type Attempt struct {
	// Job is the job's id. Run differs each time that a job is submitted, even from a savepoint.
	Job, Run, Vertex string
	// Number rises with each restart and rescale of the run.
	Number int64
}

// Subtask is one of an attempt's parallel parts.
type Subtask struct {
	Attempt Attempt
	// Index counts from 0. Nothing durable should belong to it, since a rescale changes how many there are.
	Index int
	// Parallelism is how many subtasks the attempt has.
	Parallelism int
}

// NewSink names a sink. Whenever the job is deployed, the constructor is called on each taskmanager that runs a part of it.
func NewSink[Row any](name string, constructor func(*Setup) (Sink[Row], error)) Registration {
	return Registration{&driver.Entry{Kind: "sink", Name: name, NewSink: func(setup *driver.Setup) (driver.Sink, error) {
		s, err := constructor(&Setup{setup})
		if err != nil {
			return driver.Sink{}, err
		}
		if s.Open == nil {
			err = errors.New("its Open is nil; set it")
		}
		sink := driver.Sink{NewRow: newRow[Row], Open: s.open, Commit: s.Commit, Close: s.Close}
		if s.Discard != nil {
			sink.Discard = func(current driver.Attempt) error { return s.Discard(current) }
		}
		return sink, err
	}}}
}

func (s Sink[Row]) open(attempt driver.Attempt, subtask, parallelism int, from any) (driver.Writer, error) {
	w, err := s.Open(Subtask{Attempt: attempt, Index: subtask, Parallelism: parallelism})
	if err != nil {
		return driver.Writer{}, err
	}
	if w.Write == nil {
		err = Permanent(errors.New("its writer's Write is nil; set it"))
	}
	row := from.(*Row)
	return driver.Writer{
		Write: func() error { return w.Write(*row) }, EndBatch: w.EndBatch, Flush: w.Flush, Prepare: w.Prepare, Close: w.Close,
	}, err
}
