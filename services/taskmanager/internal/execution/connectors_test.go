package execution

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/pkg/sdk"
)

// customJob has no use for the folders.
const customJob = `name: custom # %s %d %s
vertices:
  - {id: cars, source: {custom: {function: once}, columns: n BIGINT}}
  - {id: out, input: cars, sink: {custom: {function: ledger}}}
`

type number struct{ N int64 }

// journal lists what a custom source and sink were asked to do.
type journal struct {
	mu          sync.Mutex
	calls       []string
	sinkError   error
	exitAt      string
	parallelism atomic.Int64
}

func (j *journal) note(call string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.calls = append(j.calls, call); call == j.exitAt {
		runtime.Goexit()
	}
	return nil
}

func (j *journal) functions() []sdk.Registration {
	openReader := func(string, []byte) (sdk.Reader[number], error) {
		read := 0
		return sdk.Reader[number]{Position: func() []byte { return nil }, Next: func() (number, error) {
			if read++; read > 1 {
				return number{}, io.EOF
			}
			return number{7}, nil
		}}, nil
	}
	openWriter := func(subtask sdk.Subtask) (sdk.Writer[number], error) {
		j.parallelism.Store(int64(subtask.Parallelism))
		var written []byte
		return sdk.Writer[number]{
			Write: func(row number) error {
				written = append(written, '0'+byte(row.N))
				return nil
			},
			Prepare: func() ([]byte, error) { return written, nil },
		}, j.sinkError
	}
	return []sdk.Registration{
		sdk.NewSource("once", func(*sdk.Setup) (sdk.Source[number], error) {
			return sdk.Source[number]{Bounded: true, Open: openReader, Close: func() error {
				return errors.Join(j.note("close source"), errors.New("the line is busy"))
			}}, j.note("start source")
		}),
		sdk.NewSink("ledger", func(*sdk.Setup) (sdk.Sink[number], error) {
			return sdk.Sink[number]{
				Open: openWriter, Commit: func(commit []byte) error { return j.note("commit " + string(commit)) },
				Close: func() error { return j.note("close sink") },
			}, errors.Join(j.note("start sink"), j.sinkError)
		}),
	}
}

func TestCustomConnectorsStartOnceAndCloseAfterTheLastCommit(t *testing.T) {
	r, j := newRig(t), &journal{}
	r.job, r.functions = customJob, j.functions()
	r.deploy("aaa")
	r.exhaust()
	r.orders.Stored = r.checkpoint().Checkpoint
	r.stop()
	if want := []string{"start source", "start sink", "commit 7", "close source", "close sink"}; !slices.Equal(j.calls, want) {
		t.Errorf("got %q, want %q", j.calls, want)
	}
	if got := j.parallelism.Load(); got != 3 {
		t.Errorf("the sink was told of %d subtasks", got)
	}
	if log := r.log.String(); !strings.Contains(log, "the line is busy") || r.hosts[0].progress().Failure != nil {
		t.Errorf("the log says %q, and the failure is %+v", log, r.hosts[0].progress().Failure)
	}
}

func TestAConnectorThatCannotStartIsNamedAndTheOthersAreClosed(t *testing.T) {
	r, j := newRig(t), &journal{sinkError: errors.New("no such table")}
	r.job, r.functions = customJob, j.functions()
	r.start("a")
	got := r.awaitFailure()
	r.stop()
	if got.Vertex != "out" || !strings.Contains(got.Message, "no such table") || !slices.Contains(j.calls, "close source") {
		t.Errorf("got %+v after %q", got, j.calls)
	}
}

func TestAConnectorThatExitsItsGoroutineFailsTheJob(t *testing.T) {
	r, j := newRig(t), &journal{exitAt: "start sink"}
	r.job, r.functions = customJob, j.functions()
	r.start("a")
	got := r.awaitFailure()
	if r.stop(); !strings.Contains(got.Message, "runtime.Goexit") {
		t.Errorf("got %+v", got)
	}
}
