package exchange

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// oneLane returns an output whose only consumer is prompt.
func oneLane(t *testing.T, schema batch.Schema, deliver func(item)) *Output {
	output := &Output{ctx: t.Context(), pool: newBatchPool(schema), router: &router{selected: make([][]int32, 1)}, granted: make(chan struct{}, 1)}
	l := output.addLane()
	l.deliver = func(it item) {
		deliver(it)
		l.credit.acknowledge(time.Now())
	}
	return output
}

var bytesField = batch.Field{Type: batch.Type{Kind: batch.Bytes}}

func TestTheLargestRowFitsInAFrameAndALargerIsRefused(t *testing.T) {
	const columns, end = 128, 4 // A value takes its bytes and where they end.
	schema, framed := slices.Repeat(batch.Schema{bytesField}, columns), 0
	rowOf := func(size int) *batch.Batch {
		shared := batch.Column{Type: bytesField.Type}
		shared.AppendBytes(make([]byte, size/columns-end))
		return &batch.Batch{Columns: slices.Repeat([]batch.Column{shared}, columns), Times: []int64{1}}
	}
	output := oneLane(t, schema, func(it item) {
		for i := range it.rows.Columns { // A column at a time, to spare memory. Each repeats the batch's header.
			framed += len((&batch.Batch{Columns: it.rows.Columns[i : i+1], Times: it.rows.Times}).Marshal(nil))
		}
	})
	if err := errors.Join(output.Process(rowOf(maxBatchBytes-1024)), output.Process(rowOf(batch.MaxRowSize))); err != nil {
		t.Fatal(err)
	}
	if framed < batch.MaxRowSize+maxBatchBytes/2 || progressSize+framed > maxPayload {
		t.Errorf("the batch takes %d bytes, and a frame holds %d", framed, maxPayload)
	}
	larger := rowOf(batch.MaxRowSize + columns)
	memtest.AtMost(t, 2<<20, func() {
		if err := output.Process(larger); !connector.IsPermanent(err) || !strings.Contains(err.Error(), "128 MiB") {
			t.Errorf("got %v", err)
		}
	})
}

func TestALargeBatchLeavesAsSmallOnes(t *testing.T) {
	const count = 30
	schema, delivered := batch.Schema{bytesField}, 0
	output := oneLane(t, schema, func(it item) {
		if delivered += it.rows.Len(); it.rows.Size() > 2*maxBatchBytes {
			t.Errorf("a batch has %d bytes", it.rows.Size())
		}
	})
	rows := batch.New(schema)
	for range count {
		rows.Columns[0].AppendBytes(make([]byte, maxBatchBytes-1024))
	}
	if err := output.Process(rows); err != nil || delivered != count {
		t.Errorf("%d rows were delivered: %v", delivered, err)
	}
}

func TestKeysThatAreComputedInPiecesGoWhereOthersDo(t *testing.T) {
	schema := batch.Schema{{Name: "n", Type: batch.Type{Kind: batch.BigInt}}}
	rows := batch.New(schema)
	for n := range int64(36) {
		rows.Columns[0].AppendInt(n)
	}
	route := func(key string) [][]int32 {
		items, err := expr.CheckList(key, expr.Scope{{Schema: schema}})
		if err != nil {
			t.Fatal(err)
		}
		return newRouter(&plan.Edge{Key: []*expr.Expr{items[0].Expr}}, []int32{0, 1, 2}, 3, 0).route(rows)
	}
	if got, want := route("IF(REPEAT('x', 1000000 + n) = '', 0, n)"), route("n"); !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFrameTakesMemoryOnlyAsItArrives(t *testing.T) {
	for claimed, want := range map[uint32]error{maxPayload: io.ErrUnexpectedEOF, maxPayload + 1: errMalformedFrame} {
		stream := append(binary.LittleEndian.AppendUint32(make([]byte, frameHeaderSize-4), claimed), make([]byte, 100_000)...)
		memtest.AtMost(t, 2<<20, func() {
			if err := readFrames(bytes.NewReader(stream), nil); !errors.Is(err, want) {
				t.Errorf("a claim of %d bytes: got %v, want %v", claimed, err, want)
			}
		})
	}
}

func TestAnEndlessAnswerToAHandshakeIsCutOff(t *testing.T) {
	answer := strings.NewReader("HTTP/1.1 101 Switching Protocols\r\nPad: " + strings.Repeat("x", 4*maxHandshakeBytes))
	if _, err := handshake(scriptedConn{incoming: answer}, "a:1", &introduction{}, nil); err == nil || answer.Len() < maxHandshakeBytes {
		t.Errorf("got %v, with %d bytes unread", err, answer.Len())
	}
}
