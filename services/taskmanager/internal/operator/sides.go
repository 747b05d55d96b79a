package operator

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// Sides takes the rows that one subtask of a vertex finds bad or late. It counts them, and passes
// them to the vertex's side outputs. Its task calls Flush after each call of the operator.
type Sides struct {
	Counts protocol.RowCounts

	vertex *plan.Vertex
	errors *Buffer
	// late has nil for an input whose late rows nothing reads.
	late []*Buffer
	raw  []byte
}

// NewSides calls consumers once for each side output that has any.
func NewSides(vertex *plan.Vertex, consumers func(*plan.Outlet) Operator) *Sides {
	buffer := func(outlet *plan.Outlet) *Buffer {
		if outlet == nil || len(outlet.Chained)+len(outlet.Out) == 0 {
			return nil
		}
		return NewBuffer(outlet.Schema, consumers(outlet))
	}
	s := &Sides{vertex: vertex, errors: buffer(vertex.Errors)}
	for _, outlet := range vertex.Late {
		s.late = append(s.late, buffer(outlet))
	}
	return s
}

// Reject is the vertex's connector.Reject.
func (s *Sides) Reject(bad connector.BadRow) error {
	if s.vertex.OnError == jobspec.FailOnError {
		return fmt.Errorf("%w%s", connector.FailOnBadRow(bad), remedy)
	}
	if s.Counts.Bad++; s.errors == nil {
		return nil
	}
	columns := s.errors.Columns
	columns[0].AppendBytes(bytes.ToValidUTF8(bad.Raw, []byte(replacement)))
	columns[1].AppendBytes([]byte(strings.ToValidUTF8(bad.Err.Error(), replacement)))
	columns[2].AppendBytes([]byte(strings.ToValidUTF8(bad.Position, replacement)))
	return s.errors.FlushIfFull()
}

const (
	remedy      = " (to pass over such rows, set on-error to skip or route)"
	replacement = "\uFFFD"
)

// RejectRow applies on-error to a row for which something cannot be computed.
func (s *Sides) RejectRow(schema batch.Schema, rows *batch.Batch, row int, cause error) error {
	if s.vertex.OnError != jobspec.FailOnError && s.errors == nil {
		s.Counts.Bad++
		return nil
	}
	alone := batch.New(schema)
	alone.AppendRows(rows, []int32{int32(row)})
	s.raw = bytes.TrimSpace(format.NewEncoder(jobspec.JSON, schema).AppendRows(s.raw[:0], alone))
	position := fmt.Sprintf("vertex %q", s.vertex.ID)
	if s.vertex.OnError == jobspec.FailOnError { // The failure names the vertex already.
		position = fmt.Sprintf("row %.1000s", s.raw)
	}
	return s.Reject(connector.BadRow{Raw: s.raw, Position: position, Err: cause})
}

// Late takes a row of an input, counted from 0, that has come too late to count.
func (s *Sides) Late(input int, rows *batch.Batch, row int) {
	if s.Counts.Late++; s.late[input] == nil {
		return
	}
	for i := range rows.Columns {
		s.late[input].Columns[i].AppendFrom(&rows.Columns[i], row)
	}
}

// Flush passes on the rows that are held.
func (s *Sides) Flush() error { return s.each((*Buffer).Flush) }

// End flushes the side outputs and ends their streams, which have no other watermark.
func (s *Sides) End() error {
	return s.each(func(side *Buffer) error { return side.Advance(batch.EndOfTime) })
}

func (s *Sides) each(do func(*Buffer) error) (err error) {
	if s.errors != nil {
		err = do(s.errors)
	}
	for _, side := range s.late {
		if side != nil && err == nil {
			err = do(side)
		}
	}
	return err
}
