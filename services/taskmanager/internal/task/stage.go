package task

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

// stage is one vertex of a chain. When a call returns, its side outputs hold nothing, so a barrier may follow.
type stage struct {
	vertex   string
	operator operator.Operator
	sides    *operator.Sides
	reported protocol.RowCounts
}

func (s *stage) Process(rows *batch.Batch) error { return s.settle(s.operator.Process(rows)) }

func (s *stage) take(input exchange.Input) error {
	switch {
	case input.Right:
		return s.settle(s.operator.(operator.TwoInputs).ProcessRight(input.Rows))
	case input.Partial:
		return s.settle(s.operator.(operator.PartialInput).ProcessPartials(input.Rows))
	}
	return s.Process(input.Rows)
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

func (s *stage) report(to func(vertex string, added protocol.RowCounts)) {
	if now, was := s.sides.Counts, s.reported; now != was {
		s.reported = now
		to(s.vertex, protocol.RowCounts{Late: now.Late - was.Late, Bad: now.Bad - was.Bad, Ahead: now.Ahead - was.Ahead})
	}
}

// prepare returns nil unless the vertex is a sink with output that awaits a commit.
func (s *stage) prepare() (*connector.Prepared, error) {
	writer, ok := s.operator.(sink)
	if !ok {
		return nil, nil
	}
	prepared, err := writer.Prepare()
	return prepared, Blame(s.vertex, err)
}

// sink makes an operator of a connector's writer.
type sink struct{ connector.Writer }

func (s sink) Process(rows *batch.Batch) error { return s.Write(rows) }
func (sink) Advance(int64) error               { return nil }
