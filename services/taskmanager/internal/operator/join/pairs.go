package join

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// pairs gathers rows that agree in key and time, so that the rest of the condition is computed a batch at a time.
type pairs struct {
	store     *state.Store
	leftWidth int
	// candidates flushes into the pairs themselves. Both buffers have the left columns, then the right.
	candidates, unmatched *operator.Buffer
	// condition is nil if the keys are all of it.
	condition *operator.Evaluator
	matches   *operator.Selection
	next      operator.Operator

	// In a left join, these name each candidate's record of being unmatched.
	leftJoin bool
	owners   batch.Column
	arrivals []int64
}

func newPairs(setup operator.Setup) *pairs {
	spec := setup.Vertex.Join
	var schema batch.Schema
	for _, field := range setup.Vertex.Input {
		schema = append(schema, batch.Field{Name: "left." + field.Name, Type: field.Type})
	}
	for _, field := range spec.RightInput {
		schema = append(schema, batch.Field{Name: "right." + field.Name, Type: field.Type})
	}
	p := &pairs{
		store: setup.State, leftWidth: len(setup.Vertex.Input), leftJoin: spec.Left, owners: batch.Column{Type: batch.Type{Kind: batch.Bytes}},
		matches: operator.NewSelection(schema), next: operator.Project(schema, spec.Select, setup.Sides, setup.Next),
	}
	if spec.Rest != nil {
		p.condition = operator.NewEvaluator(schema, []*expr.Expr{spec.Rest}, setup.Sides)
	}
	p.candidates, p.unmatched = operator.NewBuffer(schema, p), operator.NewBuffer(schema, p.next)
	return p
}

func (p *pairs) add(key state.Key, left, right stored) error {
	batch.AppendEncoded(p.candidates.Columns[:p.leftWidth], left.encoded)
	batch.AppendEncoded(p.candidates.Columns[p.leftWidth:], right.encoded)
	p.candidates.Times = append(p.candidates.Times, max(left.at, right.at))
	if p.leftJoin {
		p.owners.AppendBytes(key.Owner())
		p.arrivals = append(p.arrivals, left.arrival)
	}
	return p.candidates.FlushIfFull()
}

func (p *pairs) flush() error { return p.candidates.Flush() }

// Process takes the candidates.
func (p *pairs) Process(rows *batch.Batch) (err error) {
	if p.condition == nil {
		err = p.match(rows, nil)
	} else {
		err = p.condition.Eval(rows, p.match)
	}
	p.owners.Truncate(0)
	p.arrivals = p.arrivals[:0]
	return err
}

func (p *pairs) match(rows *batch.Batch, truth []batch.Column) error {
	for row := range rows.Len() {
		candidate := row
		if p.condition != nil {
			if candidate = p.condition.Origin(row); truth[0].Ints[row] == 0 {
				continue
			}
		}
		if p.matches.Keep(row); p.leftJoin {
			p.store.Find(state.KeyOf(p.owners.Bytes(candidate)).At(unmatchedTag, p.arrivals[candidate])).Delete()
		}
	}
	return p.matches.Pass(rows, p.next)
}

func (p *pairs) Advance(watermark int64) error { return p.next.Advance(watermark) }

func (p *pairs) addUnmatched(left []byte, at int64) error {
	columns := p.unmatched.Columns
	batch.AppendEncoded(columns[:p.leftWidth], left)
	for i := p.leftWidth; i < len(columns); i++ {
		columns[i].AppendNull()
	}
	p.unmatched.Times = append(p.unmatched.Times, at)
	return p.unmatched.FlushIfFull()
}
