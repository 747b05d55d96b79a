package expr

import (
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

func init() {
	define("COALESCE", func(c *call) *Expr {
		c.arity(1, unbounded)
		return coalesce(c)
	})
	define("IFNULL", func(c *call) *Expr {
		c.arity(2, 2)
		return coalesce(c)
	})
	define("IF", func(c *call) *Expr {
		c.arity(3, 3)
		return choose("IF", c.offset, c.args[:1], c.args[1:])
	})
	define("NULLIF", func(c *call) *Expr {
		c.arity(2, 2)
		equal := compareWith(c.offset, "=", c.args[0], c.args[1])
		return choose("NULLIF", c.offset, []*Expr{equal}, []*Expr{nullAt(c.offset), c.args[0]}).spelled(c.offset, c.spelling())
	})
}

// choose is CASE. It has a result for each condition, and may have one more for ELSE.
func choose(what string, offset int, conditions, results []*Expr) *Expr {
	if last := len(results) - 1; last == len(conditions) && results[last].typ.Kind == untyped && results[last].isNull() {
		results = results[:last]
	}
	c, common := &call{offset: offset}, commonType(what, results...)
	words := []string{"CASE"}
	for i, result := range results {
		if i < len(conditions) {
			c.args = append(c.args, asCondition(what, conditions[i]))
			words = append(words, "WHEN", conditions[i].text, "THEN", result.text)
		} else {
			words = append(words, "ELSE", result.text)
		}
		c.args = append(c.args, convert(result, common))
	}
	c.text = strings.Join(append(words, "END"), " ")
	return c.expr(common, func(e *Expr) node {
		n := &choiceNode{result: batch.Column{Type: e.typ}}
		for pair := range slices.Chunk(compileAll(e.args), 2) {
			if len(pair) == 2 {
				n.branches = append(n.branches, branch{condition: pair[0], value: pair[1]})
			} else {
				n.branches = append(n.branches, branch{value: pair[0]})
			}
		}
		return n
	}).finish(1).flavoured(sharedFlavour(results...))
}

func coalesce(c *call) *Expr {
	shared := sharedFlavour(c.args...)
	common := c.unify(0)
	c.name = "COALESCE"
	return c.expr(common, func(e *Expr) node {
		n := &choiceNode{result: batch.Column{Type: e.typ}}
		for _, value := range compileAll(e.args) {
			n.branches = append(n.branches, branch{value: value})
		}
		return n
	}).finish(1).flavoured(shared)
}

// branch takes the open rows in which its condition is true or, without one, in which its value is not NULL.
type branch struct {
	condition, value node
	computed         operand
}

// choiceNode gives each row the value of the first branch that takes it, or NULL.
type choiceNode struct {
	branches    []branch
	result      batch.Column
	open, taken []bool
	chosen      []int32
}

const noBranch = -1

func (n *choiceNode) eval(f *frame, live []bool) *batch.Column {
	n.open, n.chosen = liveRows(n.open, f, live), filled(n.chosen, f.length, noBranch)
	for i := 0; i < len(n.branches) && slices.Contains(n.open, true); i++ {
		n.take(f, i)
	}
	n.result.Truncate(0)
	for row, i := range n.chosen {
		if i == noBranch {
			n.result.AppendNull()
			continue
		}
		from := n.branches[i].computed
		f.spendOn(from.Column, row&from.mask, 1)
		n.result.AppendFrom(from.Column, row&from.mask)
	}
	return &n.result
}

func (n *choiceNode) take(f *frame, i int) {
	b := &n.branches[i]
	n.taken = append(n.taken[:0], n.open...)
	if b.condition != nil {
		for row, truth := range b.condition.eval(f, n.open).Ints {
			n.taken[row] = bit(n.taken[row])&truth != 0
		}
	}
	b.computed = evalOperand(b.value, f, n.taken)
	for row, taken := range n.taken {
		if taken && (b.condition != nil || !b.computed.IsNull(row&b.computed.mask)) {
			n.chosen[row], n.open[row] = int32(i), false
		}
	}
}
