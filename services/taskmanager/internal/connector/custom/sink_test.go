package custom_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/custom"
)

type number struct{ N int8 }

func newSink(sink sdk.Sink[number]) connector.Sink {
	attempt := connector.Attempt{Run: protocol.Run{Job: "j", Token: "r"}, Vertex: "out", Deployment: 7, Parallelism: 3}
	return must(custom.NewSink(vertices()[1], attempt, []sdk.Registration{sdk.NewSink("c", func(*sdk.Setup) (sdk.Sink[number], error) { return sink, nil })}))
}

func numbers(ns ...int64) *batch.Batch {
	rows := batch.New(vertices()[1].Input)
	for _, n := range ns {
		rows.Columns[0].AppendInt(n)
		rows.Columns[1].AppendNull()
		rows.Columns[2].AppendInt(n)
	}
	return rows
}

func TestATwoPhaseSinkIsCalledInOrder(t *testing.T) {
	var calls []string
	note := func(call ...any) error { //nolint:unparam // It stands in for functions that may fail.
		calls = append(calls, fmt.Sprint(call...))
		return nil
	}
	sink := newSink(sdk.Sink[number]{
		Open: func(subtask sdk.Subtask) (sdk.Writer[number], error) {
			var held []byte
			return sdk.Writer[number]{
				Write:   func(r number) error { held = append(held, byte(r.N)); return nil },
				Flush:   func() error { return note("flush") },
				Prepare: func() ([]byte, error) { commit := held; held = held[:0]; return commit, nil },
				Close:   func() error { return note("close writer") },
			}, note("open ", subtask.Attempt, subtask.Index, " of ", subtask.Parallelism)
		},
		Commit:  func(commit []byte) error { return note("commit ", commit) },
		Discard: func(current sdk.Attempt) error { return note("discard ", current.Number) },
		Close:   func() error { return note("close") },
	})
	writer := must(sink.Open(2))
	err := writer.Write(numbers(1, 2))
	first := must(writer.Prepare())
	err = errors.Join(err, first.Sync(), writer.Write(numbers(3)))
	second := must(writer.Prepare())
	if idle := must(writer.Prepare()); idle != nil {
		t.Errorf("with no rows it prepared %q", idle.Commit)
	}
	err = errors.Join(err, sink.Recover([][]byte{first.Commit, second.Commit}), writer.Close(), sink.(io.Closer).Close())
	want := []string{"open {j r out 7} 2 of 3", "flush", "flush", "flush", "commit [1 2]", "commit [3]", "discard 7", "close writer", "close"}
	if err != nil || !slices.Equal(calls, want) {
		t.Errorf("got %q and %v, want %q", calls, err, want)
	}
	wantFailure(t, sink.Commit([][]byte{[]byte("\x01/a/file")}), true, "no custom sink wrote")
	wantFailure(t, newSink(plain(sdk.Writer[number]{})).Recover([][]byte{first.Commit}), true, "has no Commit")
}

func plain(writer sdk.Writer[number]) sdk.Sink[number] {
	return sdk.Sink[number]{Open: func(sdk.Subtask) (sdk.Writer[number], error) { return writer, nil }}
}

func TestEachBatchWithRowsIsEnded(t *testing.T) {
	var calls []string
	writer := must(newSink(plain(sdk.Writer[number]{
		Write:    func(r number) error { calls = append(calls, fmt.Sprint(r.N)); return nil },
		EndBatch: func() error { calls = append(calls, "end"); return nil },
	})).Open(0))
	err := errors.Join(writer.Write(numbers(1, 2)), writer.Write(numbers()), writer.Write(numbers(3)))
	if want := []string{"1", "2", "end", "3", "end"}; err != nil || !slices.Equal(calls, want) {
		t.Errorf("got %q and %v, want %q", calls, err, want)
	}

	writer = must(newSink(plain(sdk.Writer[number]{Write: func(number) error { return nil }, EndBatch: func() error { panic("end") }})).Open(0))
	wantFailure(t, writer.Write(numbers(1)), true, `sink "c" panicked: end`)
}

func TestASinksFailures(t *testing.T) {
	writer := must(newSink(plain(sdk.Writer[number]{
		Write: func(number) error { return io.ErrClosedPipe }, Flush: func() error { return io.ErrShortWrite }, Close: func() error { panic("close") },
	})).Open(0))
	wantFailure(t, writer.Write(numbers(1)), false, `sink "c": io: read/write on closed pipe`)
	wantFailure(t, writer.Write(numbers(300)), true, "column n is 300, which field number.N cannot hold")
	_, err := writer.Prepare()
	wantFailure(t, err, false, "short write")
	wantFailure(t, writer.Close(), true, `sink "c" panicked: close`)

	_, err = newSink(plain(sdk.Writer[number]{Write: func(number) error { return nil }, Prepare: func() ([]byte, error) { return nil, nil }})).Open(0)
	wantFailure(t, err, true, "both or neither")
}

func TestACommitIsAStoredFormat(t *testing.T) {
	var committed string
	spec := plain(sdk.Writer[number]{})
	spec.Commit = func(commit []byte) error {
		committed += string(commit)
		return nil
	}
	sink := newSink(spec)
	if err := sink.Commit([][]byte{[]byte("sdk\x01own")}); err != nil || committed != "own" {
		t.Errorf("committed %q: %v", committed, err)
	}
	wantFailure(t, sink.Commit([][]byte{[]byte("sdk\x02own")}), true, "has format version 2")
}
