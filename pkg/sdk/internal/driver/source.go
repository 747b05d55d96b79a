package driver

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// ErrNothingYet is sdk.ErrNothingYet.
var ErrNothingYet = errors.New("the split has no record yet")

// BadRowError is a record that a reader has passed over.
type BadRowError struct {
	Raw   []byte
	Where string
	Err   error
}

func (b *BadRowError) Error() string { return fmt.Sprintf("%s: %v", b.Where, b.Err) }
func (b *BadRowError) Unwrap() error { return b.Err }

// Source is a custom source without its type. Splits and Close may be nil.
type Source struct {
	// NewRow returns a pointer to a new row.
	NewRow     func() any
	Splits     func() ([]string, error)
	Rediscover time.Duration
	Bounded    bool
	// Open's reader leaves each record in row.
	Open  func(split string, position []byte, row any) (Reader, error)
	Close func() error
}

// Reader is a source's reader without its type. Close may be nil.
type Reader struct {
	Next     func() error
	Position func() []byte
	Close    func() error
}

// StartedSource is safe for concurrent use if the user's source is.
type StartedSource struct {
	source Source
	setup  *Setup
}

// StartSource calls the source's constructor, and checks its type against the vertex.
func (s *Setup) StartSource() (*StartedSource, error) {
	var source Source
	err := s.construct(func() (err error) {
		if source, err = s.entry.NewSource(s); err != nil {
			return err
		}
		if _, err := record.Writing(source.NewRow(), s.Output); err != nil {
			return fmt.Errorf("its rows do not suit the vertex's columns: %w", err)
		}
		if source.Rediscover < 0 || (source.Rediscover > 0 && source.Bounded) {
			return errors.New("its Rediscover must be zero if it is Bounded, and never negative")
		}
		return nil
	})
	started := &StartedSource{source: source, setup: s}
	if err != nil {
		return nil, errors.Join(err, started.Close())
	}
	return started, nil
}

// Close calls the source's own.
func (s *StartedSource) Close() error { return s.setup.entry.guardIfSet(s.source.Close) }

// Bounded reports whether the source ends.
func (s *StartedSource) Bounded() bool { return s.source.Bounded }

// DiscoveryInterval is zero if the splits are fixed.
func (s *StartedSource) DiscoveryInterval() time.Duration { return s.source.Rediscover }

// Discover lists the splits.
func (s *StartedSource) Discover() (splits []string, err error) {
	if s.source.Splits == nil {
		return []string{"0"}, nil
	}
	err = s.setup.entry.guard(func() (err error) {
		if splits, err = s.source.Splits(); err != nil {
			return err
		}
		splits = slices.Sorted(slices.Values(splits))
		for i, split := range splits {
			if split == "" || !utf8.ValidString(split) || (i > 0 && split == splits[i-1]) {
				return Judge(fmt.Errorf("it lists the split %.100q; each needs a name of its own, in UTF-8", split), true)
			}
		}
		return nil
	})
	return splits, err
}

// OpenReader is a reader of one split.
type OpenReader struct {
	entry   *Entry
	split   string
	reader  Reader
	row     any
	binding *record.Binding
	encoded []byte
}

// Open reads from a position, which is nil at the start.
func (s *StartedSource) Open(split string, position []byte) (*OpenReader, error) {
	r := &OpenReader{entry: s.setup.entry, split: split, row: s.source.NewRow()}
	err := r.entry.guard(func() (err error) {
		if r.binding, err = record.Writing(r.row, s.setup.Output); err == nil {
			r.reader, err = s.source.Open(split, position, r.row)
		}
		return r.inSplit(err)
	})
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return r, nil
}

func (r *OpenReader) inSplit(err error) error {
	if err != nil {
		return fmt.Errorf("split %q: %w", r.split, err)
	}
	return nil
}

// Next returns an encoded row, or nil if it has caught up or has passed a bad record to reject. It returns io.EOF
// at the end of the split, and reject's error as it is.
func (r *OpenReader) Next(reject func(raw []byte, where string, cause error) error) (row []byte, caughtUp bool, err error) {
	var bad *BadRowError
	var ended bool
	err = r.entry.guard(func() error {
		err := r.reader.Next()
		if err == nil {
			if r.encoded, err = r.binding.Append(r.encoded[:0]); err != nil {
				bad = &BadRowError{Raw: r.Describe(), Err: err}
			}
			return nil
		}
		ended, caughtUp = err == io.EOF, errors.Is(err, ErrNothingYet) //nolint:errorlint // A wrapped EOF is a broken connection.
		if bad, _ = errors.AsType[*BadRowError](err); isJudged(err) || (bad == nil && !ended && !caughtUp) {
			return r.inSplit(err)
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, false, err
	case bad != nil:
		where := fmt.Sprintf("split %q", r.split)
		if bad.Where != "" {
			where += ", " + bad.Where
		}
		return nil, false, reject(bad.Raw, where, fmt.Errorf("%s: %w", r.entry, bad.Err))
	case ended:
		return nil, false, io.EOF
	case caughtUp:
		return nil, true, nil
	}
	return r.encoded, false, nil
}

// Describe stands in for the raw form of the last record, which only the reader saw.
func (r *OpenReader) Describe() []byte { return fmt.Appendf(nil, "%+v", r.row)[len("&"):] }

// AppendPosition appends where the next record is.
func (r *OpenReader) AppendPosition(dst []byte) ([]byte, error) {
	err := r.entry.guard(func() error {
		dst = append(dst, r.reader.Position()...)
		return nil
	})
	return dst, err
}

// Close calls the reader's own.
func (r *OpenReader) Close() error { return r.entry.guardIfSet(r.reader.Close) }
