package task

import (
	"sync/atomic"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

// stage is one vertex of a chain. When a call returns, its side outputs hold nothing, so a barrier may follow.
type stage struct {
	vertex   string
	operator operator.Operator
	sides    *operator.Sides
	task     *Gauge
	gauge    *vertexGauge
}

func (s *stage) Process(rows *batch.Batch) error {
	s.gauge.in.Add(int64(rows.Len()))
	caller := s.task.inside.Swap(s.gauge)
	err := s.operator.Process(rows)
	s.task.inside.Store(caller)
	return s.settle(err)
}

// take is for the head.
func (s *stage) take(input exchange.Input) error {
	s.gauge.in.Add(int64(input.Records()))
	switch {
	case input.Right:
		return s.settle(s.operator.(operator.TwoInputs).ProcessRight(input.Rows))
	case input.Partial:
		return s.settle(s.operator.(operator.PartialInput).ProcessPartials(input.Rows))
	}
	return s.settle(s.operator.Process(input.Rows))
}

// Advance ends the side outputs only once the operator has acted on the last watermark, which may yield bad rows.
func (s *stage) Advance(watermark int64) error {
	err := s.operator.Advance(watermark)
	if err == nil && watermark == batch.EndOfTime {
		err = s.sides.End()
	}
	return s.settle(err)
}

// settle takes the outcome of every call into the vertex.
func (s *stage) settle(err error) error {
	if err == nil {
		err = s.sides.Flush()
	}
	return Blame(s.vertex, err)
}

// showAmiss reads the gauge without its lock, since only the task changes it.
func (s *stage) showAmiss() {
	if s.sides.Counts != s.gauge.amiss {
		s.task.change(func() { s.gauge.amiss = s.sides.Counts })
	}
}

// prepare returns nil unless the vertex is a sink with output that awaits a commit.
func (s *stage) prepare() (*connector.Prepared, error) {
	writer, ok := s.operator.(sink)
	if !ok {
		return nil, nil
	}
	s.task.inside.Store(s.gauge)
	defer s.task.inside.Store(nil)
	prepared, err := writer.Prepare()
	return prepared, Blame(s.vertex, err)
}

// sink makes an operator of a connector's writer.
type sink struct {
	connector.Writer
	written *atomic.Int64
}

func (s sink) Process(rows *batch.Batch) error {
	err := s.Write(rows)
	if err == nil {
		s.written.Add(int64(rows.Len()))
	}
	return err
}

func (sink) Advance(int64) error { return nil }

// defers reports whether a sink's rows become visible only after a checkpoint.
func defers(spec *jobspec.Sink, made connector.Sink) bool {
	if custom, decides := made.(connector.Deciding); decides {
		return custom.Defers()
	}
	return spec.Delivery == jobspec.ExactlyOnce && spec.Print == nil && spec.Discard == nil
}

// counted counts the rows of a vertex's main output on their way to its consumers.
type counted struct {
	operator.Fanout
	given *atomic.Int64
}

func (o counted) Process(rows *batch.Batch) error {
	o.given.Add(int64(rows.Len()))
	return o.Fanout.Process(rows)
}
