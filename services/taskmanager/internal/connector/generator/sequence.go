package generator

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const sequencePrefix = "sequence-"

var numberSchema = batch.Schema{{Name: "i", Type: batch.Type{Kind: batch.BigInt}}}

type sequence struct {
	spec       *plan.Sequence
	output     batch.Schema
	timeColumn int

	// A reader borrows a workspace for each Read, so that memory follows the subtasks and not the splits.
	mu    sync.Mutex
	spare []*workspace
}

type workspace struct {
	numbers *batch.Batch
	// program is nil if the numbers are the output.
	program *expr.Program
	kept    []int32
}

// NewSequence returns the source of a vertex with a Sequence. Of n splits, split s has i = s, s+n, s+2n and so on.
func NewSequence(vertex *plan.Vertex) connector.Source {
	return &sequence{spec: vertex.Source.Sequence, output: vertex.Output, timeColumn: vertex.Source.TimeColumn}
}

func (s *sequence) Bounded() bool { return s.spec.Count > 0 }

func (s *sequence) Discover() ([]string, error) {
	splits := make([]string, s.spec.Splits)
	for i := range splits {
		splits[i] = sequencePrefix + strconv.Itoa(i)
	}
	return splits, nil
}

// Size implements [connector.Sized]. The splits differ by one number at most.
func (*sequence) Size(string) (float64, error) { return 1, nil }

func (s *sequence) Open(split string, stored []byte, reject connector.Reject) (connector.Reader, error) {
	digits, isOurs := strings.CutPrefix(split, sequencePrefix)
	first, err := strconv.ParseInt(digits, 10, 64)
	stride := int64(s.spec.Splits)
	if !isOurs || err != nil || first < 0 || first >= stride {
		return nil, connector.Permanent(fmt.Errorf(
			"the job was reading %q, which is not one of the sequence's %d splits; restore the source, or start the job afresh", split, stride))
	}
	r := &sequenceReader{sequence: s, reject: reject, first: first, at: sequencePosition{Version: positionVersion, Stride: stride}}
	end := int64(math.MaxInt64)
	if s.Bounded() {
		end = s.spec.Count
	}
	if first < end {
		r.length = (end-1-first)/stride + 1
	}
	if stored == nil {
		return r, nil
	}
	if err := connector.RefuseNewer("the saved position of "+split, connector.VersionAfter("", stored), positionVersion); err != nil {
		return nil, err
	}
	n, err := binary.Decode(stored, binary.LittleEndian, &r.at)
	if err != nil || n != len(stored) || r.at.Version != positionVersion || r.at.Stride != stride || r.at.Taken < 0 {
		return nil, connector.Permanent(fmt.Errorf("the saved position of %s is not that of a sequence with %d splits; "+
			"resume with the version and the source that saved it, or start the job afresh", split, stride))
	}
	return r, nil
}

func (s *sequence) borrow() *workspace {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.spare) - 1; last >= 0 {
		w := s.spare[last]
		s.spare = s.spare[:last]
		return w
	}
	w := &workspace{numbers: batch.New(numberSchema)}
	if len(s.spec.Select) > 0 {
		w.program = expr.Compile(s.spec.Select...)
	}
	return w
}

func (s *sequence) giveBack(w *workspace) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spare = append(s.spare, w)
}

// sequencePosition is a stored format: these fields in order, little-endian.
type sequencePosition struct {
	Version       uint8
	Stride, Taken int64
}

type sequenceReader struct {
	*sequence
	reject        connector.Reject
	first, length int64
	at            sequencePosition
}

func (r *sequenceReader) Read(into *batch.Batch, limit int) error {
	count := min(int64(limit), r.length-r.at.Taken)
	if count <= 0 {
		return io.EOF
	}
	w := r.borrow()
	defer r.giveBack(w)
	w.numbers.Columns[0].Resize(int(count))
	countFrom(w.numbers.Columns[0].Ints, r.first+r.at.Taken*r.at.Stride, r.at.Stride)

	columns, failures := w.numbers.Columns, []expr.Failure(nil)
	if w.program != nil {
		var piece *batch.Batch
		piece, columns, failures = w.program.Eval(w.numbers, 0)
		w.numbers.Truncate(piece.Len())
	}
	taken, err := r.appendGood(into, w, columns, failures)
	if r.at.Taken += int64(taken); r.at.Taken == r.length {
		return io.EOF
	}
	return err
}

func countFrom(numbers []int64, next, stride int64) {
	for i := range numbers {
		numbers[i], next = next, next+stride
	}
}

// appendGood returns how many records it got past, which is all unless one is refused.
func (r *sequenceReader) appendGood(into *batch.Batch, w *workspace, columns []batch.Column, failures []expr.Failure) (taken int, err error) {
	numbers, kept := w.numbers.Columns[0].Ints, w.kept[:0]
	mayLackTime := r.timeColumn >= 0 && columns[r.timeColumn].MayHaveNulls()
	if len(failures) == 0 && !mayLackTime {
		for i := range columns {
			into.Columns[i].Concat(&columns[i])
		}
		return len(numbers), nil
	}
	for ; taken < len(numbers); taken++ {
		var cause error
		switch {
		case len(failures) > 0 && failures[0].Row == taken:
			cause, failures = failures[0].Err, failures[1:]
		case mayLackTime && columns[r.timeColumn].IsNull(taken):
			cause = fmt.Errorf("column %q is NULL, but it holds the event time", r.output[r.timeColumn].Name)
		default:
			kept = append(kept, int32(taken))
			continue
		}
		i := numbers[taken]
		if err = r.reject(connector.BadRow{Raw: fmt.Appendf(nil, `{"i":%d}`, i), Position: fmt.Sprintf("sequence, i = %d", i), Err: cause}); err != nil {
			break
		}
	}
	for i := range columns {
		into.Columns[i].AppendRows(&columns[i], kept)
	}
	w.kept = kept
	return taken, err
}

func (r *sequenceReader) Position() []byte {
	stored, _ := binary.Append(nil, binary.LittleEndian, r.at) // fails only on types without a fixed size
	return stored
}

func (r *sequenceReader) Share() float64 { return float64(r.at.Taken) / float64(max(1, r.length)) }

func (*sequenceReader) Close() error { return nil }
