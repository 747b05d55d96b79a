// Package custom makes connectors of the sources and sinks that users write with pkg/sdk.
package custom

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/function"
)

const (
	// envelope begins every position and commit, so that users' code never sees another connector's.
	envelope     = "sdk\x01"
	maxBatchSize = 1 << 20
)

// failure keeps only the text and the verdict of a user's error. A task would take an io.EOF inside it for the end of a split.
func failure(err error) error {
	switch {
	case err == nil:
		return nil
	case connector.IsPermanent(function.Error(err)):
		return connector.Permanent(errors.New(err.Error()))
	}
	return errors.New(err.Error())
}

type startedSource interface {
	Discover() ([]string, error)
	DiscoveryInterval() time.Duration
	Bounded() bool
	Close() error
}

type openReader interface {
	Next(reject func(raw []byte, where string, cause error) error) (row []byte, caughtUp bool, err error)
	Describe() []byte
	AppendPosition(dst []byte) ([]byte, error)
	Close() error
}

type source struct {
	startedSource
	vertex *plan.Vertex
	open   func(split string, position []byte) (openReader, error)
}

// NewSource starts a vertex's custom source, which is a [connector.Growing] and an io.Closer.
func NewSource(vertex *plan.Vertex, functions []sdk.Registration) (connector.Source, error) {
	registration, err := function.Find(functions, "source", vertex.Source.Custom.Name)
	if err != nil {
		return nil, err
	}
	setup := registration.Driver().Setup()
	setup.Options, setup.Output = vertex.Source.Custom.Options, function.Columns(vertex.Output)
	started, err := setup.StartSource()
	if err != nil {
		return nil, failure(err)
	}
	open := func(split string, position []byte) (openReader, error) { return started.Open(split, position) }
	return &source{startedSource: started, vertex: vertex, open: open}, nil
}

func (s *source) Discover() ([]string, error) {
	splits, err := s.startedSource.Discover()
	if err == nil && len(splits) == 0 && s.DiscoveryInterval() == 0 {
		return nil, connector.Absent(connector.Permanent(fmt.Errorf(
			"source %q lists no splits; check its options, or have it set Rediscover to wait for some", s.vertex.Source.Custom.Name)))
	}
	return splits, failure(err)
}

func (s *source) Open(split string, position []byte, reject connector.Reject) (connector.Reader, error) {
	if err := refuseNewer(fmt.Sprintf("the saved position of split %q", split), position); err != nil {
		return nil, err
	}
	own, ours := bytes.CutPrefix(position, []byte(envelope))
	if !ours && len(position) > 0 {
		return nil, connector.Permanent(fmt.Errorf("the position of split %q was not saved by a custom source; "+
			"resume with the kind of source that saved it, or give the vertex a new id", split))
	}
	if own = bytes.Clone(own); len(own) == 0 {
		own = nil
	}
	opened, err := s.open(split, own)
	if err != nil {
		return nil, failure(err)
	}
	r := &reader{opened: opened, vertex: s.vertex, split: split, reject: reject}
	if err := r.notePosition(); err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

type reader struct {
	opened openReader
	vertex *plan.Vertex
	split  string
	reject connector.Reject
	// position is asked for after each Read, since Position has no way to report a panic.
	position []byte
}

func (r *reader) Read(into *batch.Batch, limit int) error {
	var rejected error
	reject := func(raw []byte, where string, cause error) error {
		rejected = r.reject(connector.BadRow{Raw: raw, Position: where, Err: failure(cause)})
		return rejected
	}
	var end error
	for size := 0; limit > 0 && size < maxBatchSize && end == nil && rejected == nil; limit-- {
		switch row, caughtUp, err := r.opened.Next(reject); {
		case rejected != nil:
		case err == io.EOF: //nolint:errorlint // Only the driver's own means the end.
			end = io.EOF
		case err != nil:
			return failure(err)
		case caughtUp:
			end = connector.ErrNothingYet
		case row != nil:
			size += len(row)
			rejected = r.add(into, row)
		}
	}
	if rejected != nil {
		return rejected
	}
	if err := r.notePosition(); err != nil {
		return err
	}
	return end
}

func (r *reader) add(into *batch.Batch, row []byte) error {
	place, timeColumn := into.Len(), r.vertex.Source.TimeColumn
	if batch.AppendEncoded(into.Columns, row); timeColumn < 0 || !into.Columns[timeColumn].IsNull(place) {
		return nil
	}
	into.Truncate(place)
	return r.reject(connector.BadRow{
		Raw: r.opened.Describe(), Position: fmt.Sprintf("split %q", r.split),
		Err: fmt.Errorf("column %s is NULL, and holds the event time", r.vertex.Output[timeColumn].Name),
	})
}

func (r *reader) notePosition() (err error) {
	r.position, err = r.opened.AppendPosition(append(r.position[:0], envelope...))
	return failure(err)
}

func (r *reader) Position() []byte { return bytes.Clone(r.position) }

func (r *reader) Close() error { return failure(r.opened.Close()) }

// refuseNewer reads the envelope's last byte, which is its version.
func refuseNewer(what string, stored []byte) error {
	const last = len(envelope) - 1
	return connector.RefuseNewer(what, connector.VersionAfter(envelope[:last], stored), int(envelope[last]))
}
