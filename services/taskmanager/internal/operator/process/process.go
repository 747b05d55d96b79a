// Package process runs a user's Go function on each row.
//
// What a call means is up to the SDK's driver, which sdktest shares. This package lends
// it the rows, the keyed state and the clock, and takes its results.
package process

import (
	"bytes"
	"fmt"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

type runner interface {
	Reads() []int
	Row(key, row []byte, time, mark int64) error
	Advance(watermark int64) error
	Tick() error
	Close() error
}

type process struct {
	runner runner
	host   host
	input  *operator.KeyedInput
	// store is nil without key-by.
	store   *store
	encoded []byte
}

// New starts the vertex's function. The operator is an [operator.Clocked] and an io.Closer.
func New(setup operator.Setup, functions []sdk.Registration) (operator.Operator, error) {
	vertex := setup.Vertex
	registration, err := function.Find(functions, "process", vertex.Process.Name)
	if err != nil {
		return nil, err
	}
	p := &process{
		host:  host{setup: setup, out: operator.NewBuffer(vertex.Output, setup.Next)},
		input: operator.NewKeyedInput(vertex.Input, vertex.Key, nil, setup.Sides),
	}
	for i, part := range vertex.Key {
		p.host.key = append(p.host.key, batch.Field{Name: fmt.Sprintf("key%d", i+1), Type: part.Type()})
	}
	s := registration.Driver().Setup()
	s.Options, s.Timed, s.SurvivesErrors = vertex.Process.Options, vertex.Timed, vertex.OnError != jobspec.FailOnError
	s.Input, s.Output, s.Key = function.Columns(vertex.Input), function.Columns(vertex.Output), function.Columns(p.host.key)
	if s.Watermark = batch.BeginningOfTime; vertex.Keyed {
		p.store = &store{records: setup.State}
		s.Store, s.Watermark = p.store, setup.State.Watermark
	}
	if p.runner, err = s.StartFunction(&p.host); err != nil {
		return nil, function.Error(err)
	}
	return p, nil
}

func (p *process) Process(rows *batch.Batch) error { return p.input.Load(rows, p.take) }

func (p *process) take(rows *batch.Batch, _ []batch.Column) error {
	reads := p.runner.Reads()
	for row := range rows.Len() {
		var key []byte
		if p.store != nil {
			p.store.key = p.input.Key(row)
			key = p.store.key.Owner()
		}
		time := batch.BeginningOfTime
		if len(rows.Times) > 0 {
			time = rows.Times[row]
		}
		p.host.rows, p.host.row = rows, row
		p.encoded = function.EncodeColumns(p.encoded[:0], rows, row, reads)
		if err := p.runner.Row(key, p.encoded, time, rows.Mark(row)); err != nil {
			return function.Error(err)
		}
	}
	return p.host.out.Flush()
}

func (p *process) Advance(watermark int64) error {
	if p.store != nil && watermark != batch.EndOfTime {
		p.store.records.Watermark = max(p.store.records.Watermark, watermark)
	}
	if err := p.runner.Advance(watermark); err != nil {
		return function.Error(err)
	}
	return p.host.out.Advance(watermark)
}

func (p *process) Tick() error {
	if err := p.runner.Tick(); err != nil {
		return function.Error(err)
	}
	return p.host.out.Flush()
}

func (p *process) Close() error { return function.Error(p.runner.Close()) }

// host is the driver's Host.
type host struct {
	setup operator.Setup
	key   batch.Schema
	out   *operator.Buffer
	// row of rows is the one that the function was last given.
	rows *batch.Batch
	row  int
}

func (h *host) Emit(row []byte, time, mark int64) error {
	if batch.AppendEncoded(h.out.Columns, row); h.setup.Vertex.Timed {
		h.out.SetMark(len(h.out.Times), mark)
		h.out.Times = append(h.out.Times, time)
	}
	return h.out.FlushIfFull()
}

func (h *host) RejectRow(cause error) error {
	return h.setup.Sides.RejectRow(h.setup.Vertex.Input, h.rows, h.row, cause)
}

func (h *host) RejectTimer(key []byte, timer string, cause error) error {
	parts := batch.New(h.key)
	batch.AppendEncoded(parts.Columns, key)
	raw := bytes.TrimSpace(format.NewEncoder(jobspec.JSON, h.key).AppendRows(nil, parts))
	position := fmt.Sprintf("vertex %q, %s", h.setup.Vertex.ID, timer)
	if h.setup.Vertex.OnError == jobspec.FailOnError { // The failure names the vertex already.
		position = fmt.Sprintf("%s for %.1000s", timer, raw)
	}
	return h.setup.Sides.Reject(connector.BadRow{Raw: raw, Position: position, Err: cause})
}

func (h *host) Warn(message string) { h.setup.Log.Warn(message, "vertex", h.setup.Vertex.ID) }

func (h *host) Now() int64 { return h.setup.Now() }
