package sdk

import (
	"errors"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
)

// Source is a replayable input, divided into splits that are spread over the subtasks. Row has a field for each of the vertex's columns.
//
// Splits and Open may be called at the same time. An error of theirs or of a reader restarts the job, unless it is [Permanent].
type Source[Row any] struct {
	// Splits lists names that mean the same on every taskmanager. If it is nil there is one split, "0".
	Splits func() ([]string, error)
	// Rediscover, if set, is how often Splits is asked again for new ones.
	Rediscover time.Duration
	// Bounded says that every split ends, and that no more will come.
	Bounded bool
	// Open reads a split from a position that one of its readers returned, or from its start if that is empty. It is required.
	Open func(split string, position []byte) (Reader[Row], error)
	// Close, if set, is called after the readers have been closed.
	Close func() error
}

// Reader reads one split. Its calls come one at a time. It may be closed at any record, and the split opened again elsewhere.
type Reader[Row any] struct {
	// Next returns the next record, and must not wait for one, since that holds up checkpoints. Its error is
	// [ErrNothingYet] if there is none for now, [io.EOF] itself if the split has ended, or a [BadRow]. It is required.
	Next func() (Row, error)
	// Position says where Next will go on. It is kept in checkpoints and savepoints. It is required.
	Position func() []byte
	// Close may be nil.
	Close func() error
}

// ErrNothingYet says that a split has no record now, and is to be asked again soon.
var ErrNothingYet = driver.ErrNothingYet

// BadRow returns the error for a record that a reader cannot make a row of, and has moved past.
// The record goes to the source's on-error. where is its place in the split, as in "offset 17".
func BadRow(raw []byte, where string, cause error) error {
	if cause == nil {
		cause = errors.New("the record is bad")
	}
	return &driver.BadRowError{Raw: raw, Where: where, Err: cause}
}

// NewSource names a source. Whenever the job is deployed, the constructor is called on each taskmanager that runs a part of it.
func NewSource[Row any](name string, constructor func(*Setup) (Source[Row], error)) Registration {
	return Registration{&driver.Entry{Kind: "source", Name: name, NewSource: func(setup *driver.Setup) (driver.Source, error) {
		s, err := constructor(&Setup{setup})
		if err != nil {
			return driver.Source{}, err
		}
		if s.Open == nil {
			err = errors.New("its Open is nil; set it")
		}
		return driver.Source{NewRow: newRow[Row], Splits: s.Splits, Rediscover: s.Rediscover, Bounded: s.Bounded, Open: s.open, Close: s.Close}, err
	}}}
}

func newRow[Row any]() any { return new(Row) }

func (s Source[Row]) open(split string, position []byte, into any) (driver.Reader, error) {
	r, err := s.Open(split, position)
	if err != nil {
		return driver.Reader{}, err
	}
	if r.Next == nil || r.Position == nil {
		err = Permanent(errors.New("its reader's Next or Position is nil; set both"))
	}
	row := into.(*Row)
	return driver.Reader{Position: r.Position, Close: r.Close, Next: func() (err error) {
		*row, err = r.Next()
		return err
	}}, err
}
