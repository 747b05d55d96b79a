package operatortest

import (
	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
)

// Combiner is what may run ahead of the shuffle into a vertex.
type Combiner interface {
	operator.Operator
	Release() error
}

// Combine puts a combiner in front of a rig, which has then nothing to read its late rows.
func Combine[C Combiner](r *Rig, build func(*plan.Edge, operator.PartialInput) C) C {
	r.vertex.Late[0].Out = nil
	r.Restore(1)
	combiner := build(r.vertex.Chain.In[0], shuffle{r})
	r.combiner = combiner
	return combiner
}

// shuffle leads to a rig's subtasks.
type shuffle struct{ rig *Rig }

func (s shuffle) Process(rows *batch.Batch) error {
	s.rig.Passed += rows.Len()
	return s.rig.deal(0, rows)
}

func (s shuffle) ProcessPartials(partials *batch.Batch) error {
	r := s.rig
	r.Partials += partials.Len()
	for i, to := range r.subtasks {
		own := partials
		if len(r.subtasks) > 1 {
			own = batch.New(plan.PartialColumns)
			for row := range partials.Len() {
				if r.ownerOf(partials.Columns[plan.PartialKey].Bytes(row)) == i {
					own.AppendRows(partials, []int32{int32(row)})
				}
			}
		}
		if own.Len() > 0 {
			r.settle(to, to.Operator.(operator.PartialInput).ProcessPartials(own))
		}
	}
	return nil
}

func (s shuffle) Advance(watermark int64) error {
	for _, to := range s.rig.subtasks {
		s.rig.settle(to, to.Advance(watermark))
	}
	return nil
}
