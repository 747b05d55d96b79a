// Package operatortest runs one vertex as its tasks would, at any parallelism and across restores.
package operatortest

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

const keyGroups = 5

// Vertex plans an operator, given as YAML on one line, that reads some columns. A join reads them as a and b.
// If timed is set, the column ts has the event time.
func Vertex(t rapid.TB, columns string, timed bool, operatorYAML string) *plan.Vertex {
	t.Helper()
	source, input := "file: {path: in, format: json}, columns: \""+columns+"\"", "input: in"
	if timed {
		source += ", event-time: {column: ts}"
	}
	if strings.HasPrefix(operatorYAML, "join:") {
		input = "inputs: {a: in, b: in}"
	}
	job := fmt.Sprintf("name: test\nvertices:\n- {id: in, source: {%s}}\n- {id: op, %s, %s}\n- {id: out, input: op, sink: {discard: {}}}\n", source, input, operatorYAML)
	if strings.Contains(operatorYAML, "on-error: route") {
		job += "- {id: errors, input: op.errors, sink: {discard: {}}}\n"
	}
	_, planned, err := plan.Compile([]byte(job), jobspec.Options{})
	if err != nil {
		t.Fatalf("%v, in:\n%s", err, job)
	}
	vertex := planned.Vertices[1]
	for _, late := range vertex.Late {
		late.Out = []*plan.Edge{{From: late}}
	}
	return vertex
}

// Rig is all the subtasks of a keyed vertex. It fails the test if one emits a row that is behind its own watermark.
type Rig struct {
	// Now is the processing time.
	Now int64
	// Output, Errors and Late hold what was emitted, as [Text]. Late has a list for each input.
	Output, Errors []string
	Late           [2][]string
	// LargestBatch is in bytes. While Discard is set, the output is only counted.
	LargestBatch, Emitted int
	Discard               bool
	// Passed and Partials count what a combiner has sent.
	Passed, Partials int

	t        rapid.TB
	vertex   *plan.Vertex
	build    func(operator.Setup) operator.Operator
	subtasks []*subtask
	owners   []int32
	keys     [2]*expr.Program
	counts   protocol.RowCounts
	// combiner is nil unless Combine was called.
	combiner Combiner
}

type subtask struct {
	operator.Operator
	operator.Setup
}

// New starts a vertex with one subtask.
func New[T operator.Operator](t rapid.TB, vertex *plan.Vertex, build func(operator.Setup) T) *Rig {
	r := &Rig{t: t, vertex: vertex, build: func(setup operator.Setup) operator.Operator { return build(setup) }}
	if r.keys[0] = expr.Compile(vertex.Key...); vertex.Join != nil {
		r.keys[1] = expr.Compile(vertex.Join.RightKey...)
	}
	r.Restore(1)
	return r
}

// Seal does what a barrier does to the state.
func (r *Rig) Seal() (logs []snapshot.KeyGroup) {
	if r.combiner != nil {
		r.must(r.combiner.Release())
	}
	for _, s := range r.subtasks {
		if saver, saves := s.Operator.(operator.Saver); saves {
			saver.Save()
		}
		logs = append(logs, s.State.Seal()...)
	}
	return logs
}

// Restore replaces the subtasks with new ones, which know only what a checkpoint holds.
func (r *Rig) Restore(parallelism int) {
	sealed, watermark, arrivals := r.Seal(), batch.BeginningOfTime, int64(0)
	for _, s := range r.subtasks {
		watermark, arrivals = max(watermark, s.State.Watermark), max(arrivals, s.State.Arrivals)
	}
	table := keygroup.Spread(keyGroups, parallelism)
	r.counts, r.subtasks = r.Counts(), nil
	r.owners, _ = table.Owners(keyGroups)
	for _, owned := range table {
		var logs []snapshot.KeyGroup
		for _, group := range owned.Groups() {
			log := snapshot.KeyGroup{Group: group}
			if i := slices.IndexFunc(sealed, func(l snapshot.KeyGroup) bool { return l.Group == group }); i >= 0 {
				log = sealed[i]
			}
			logs = append(logs, log)
		}
		store, err := state.Restore(keyGroups, logs)
		r.must(err)
		store.Watermark, store.Arrivals = watermark, arrivals
		setup := operator.Setup{
			Vertex: r.vertex, State: store, Sides: operator.NewSides(r.vertex, r.side), Now: func() int64 { return r.Now },
			Next: &collector{rig: r, into: &r.Output, watermark: batch.BeginningOfTime}, Log: slog.Default(),
		}
		r.subtasks = append(r.subtasks, &subtask{Operator: r.build(setup), Setup: setup})
	}
}

func (r *Rig) side(outlet *plan.Outlet) operator.Operator {
	if input := slices.Index(r.vertex.Late, outlet); input >= 0 {
		return &collector{rig: r, into: &r.Late[input]}
	}
	return &collector{rig: r, into: &r.Errors}
}

// Feed gives the rows of an input, counted from 0, to the owners of their keys.
func (r *Rig) Feed(input int, rows *batch.Batch) { r.must(r.TryFeed(input, rows)) }

// TryFeed is Feed for rows that may fail the job.
func (r *Rig) TryFeed(input int, rows *batch.Batch) error {
	if r.combiner != nil {
		return r.combiner.Process(rows)
	}
	return r.deal(input, rows)
}

func (r *Rig) deal(input int, rows *batch.Batch) error {
	for i, s := range r.subtasks {
		own, process := r.share(i, input, rows), s.Process
		if input == 1 {
			process = s.Operator.(operator.TwoInputs).ProcessRight
		}
		if own.Len() == 0 {
			continue
		}
		if err := process(own); err != nil {
			return err
		}
		r.settle(s, nil)
	}
	return nil
}

func (r *Rig) share(subtask, input int, rows *batch.Batch) *batch.Batch {
	if len(r.subtasks) == 1 {
		return rows
	}
	own := batch.New(r.vertex.Input)
	piece, keys, _ := r.keys[input].Eval(rows, 0)
	if piece != rows {
		r.must(errors.New("the keys of the batch are too large for the rig"))
	}
	for row := range rows.Len() {
		if r.ownerOf(batch.EncodeKey(nil, keys, row)) == subtask {
			own.AppendRows(rows, []int32{int32(row)})
		}
	}
	return own
}

func (r *Rig) ownerOf(key []byte) int {
	return int(r.owners[keygroup.Of(keygroup.Hash(key), keyGroups)])
}

// Advance raises every subtask's watermark.
func (r *Rig) Advance(watermark int64) {
	if r.combiner != nil {
		r.must(r.combiner.Advance(watermark))
	} else {
		r.must(shuffle{r}.Advance(watermark))
	}
}

// Tick sets the processing time, and wakes the subtasks that have asked for it.
func (r *Rig) Tick(now int64) {
	r.Now = now
	for _, s := range r.subtasks {
		if due, has := s.State.NextDue(state.ProcessingTime); has && due <= now {
			r.settle(s, s.Operator.(operator.Clocked).Tick())
		}
	}
}

func (r *Rig) settle(s *subtask, err error) {
	r.must(err)
	r.must(s.Sides.Flush())
	s.State.Tidy()
}

// Watermark returns the lowest that a subtask has passed on.
func (r *Rig) Watermark() int64 {
	lowest := batch.EndOfTime
	for _, s := range r.subtasks {
		lowest = min(lowest, s.Next.(*collector).watermark)
	}
	return lowest
}

// StateSize returns the records and the bytes of all the state.
func (r *Rig) StateSize() (records, bytes int) {
	for _, s := range r.subtasks {
		ownRecords, ownBytes := s.State.Size()
		records, bytes = records+ownRecords, bytes+ownBytes
	}
	return records, bytes
}

// Counts returns how many rows were late or bad.
func (r *Rig) Counts() protocol.RowCounts {
	counts := r.counts
	for _, s := range r.subtasks {
		counts = counts.Plus(s.Sides.Counts)
	}
	return counts
}

func (r *Rig) must(err error) {
	if err != nil {
		r.t.Fatal(err)
	}
}

type collector struct {
	rig       *Rig
	into      *[]string
	watermark int64
}

func (c *collector) Process(rows *batch.Batch) error {
	r := c.rig
	r.LargestBatch, r.Emitted = max(r.LargestBatch, rows.Size()), r.Emitted+rows.Len()
	if wantTimes := c.into == &r.Output && r.vertex.Timed; rows.Len() == 0 || wantTimes != (len(rows.Times) == rows.Len()) {
		r.t.Fatalf("a batch has %d rows and %d times", rows.Len(), len(rows.Times))
	}
	for row, at := range rows.Times {
		if at <= c.watermark && at > rows.Mark(row) {
			r.t.Fatalf("%s follows watermark %d", Text(rows, row), c.watermark)
		}
	}
	for row := 0; row < rows.Len() && !r.Discard; row++ {
		*c.into = append(*c.into, Text(rows, row))
	}
	return nil
}

func (c *collector) Advance(watermark int64) error {
	c.watermark = watermark
	return nil
}

// Text shows a row's values with spaces between them, and then its event time after an @.
func Text(rows *batch.Batch, row int) string {
	var words []string
	for i := range rows.Columns {
		switch c := &rows.Columns[i]; {
		case c.IsNull(row):
			words = append(words, null)
		case c.Type.Kind == batch.Double:
			words = append(words, fmt.Sprint(c.Floats[row]))
		case c.Type.Kind == batch.String || c.Type.Kind == batch.Bytes:
			words = append(words, string(c.Bytes(row)))
		default:
			words = append(words, string(c.Decimal(row).Append(nil, c.Type.Scale)))
		}
	}
	if len(rows.Times) > 0 {
		words = append(words, fmt.Sprint("@", rows.Times[row]))
	}
	return strings.Join(words, " ")
}
