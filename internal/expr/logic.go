package expr

import (
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

// connect joins one or more conditions with AND or OR. Each is computed only in the rows that those
// before it have left open.
func connect(operator string, terms ...*Expr) *Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	c := &call{offset: terms[0].offset, operator: operator}
	texts := make([]string, len(terms))
	for i, term := range terms {
		if texts[i] = term.operand(); term.operator == operator {
			texts[i] = term.text
		}
		c.args = append(c.args, asCondition(operator, term))
	}
	c.text = strings.Join(texts, " "+operator+" ")
	return c.expr(booleanType, func(e *Expr) node {
		return &connectiveNode{terms: compileAll(e.args), decisive: bit(operator == "OR"), result: batch.Column{Type: booleanType}}
	}).finish(1)
}

type connectiveNode struct {
	terms []node
	// decisive is the value of a term that settles the result.
	decisive      int64
	result        batch.Column
	open, unknown []bool
}

func (n *connectiveNode) eval(f *frame, live []bool) *batch.Column {
	n.open, n.unknown = liveRows(n.open, f, live), n.unknown[:0]
	for _, term := range n.terms {
		column := term.eval(f, n.open)
		if !column.MayHaveNulls() {
			open, decisive := n.open[:len(column.Ints)], n.decisive
			for row, truth := range column.Ints {
				open[row] = bit(open[row])&(truth^decisive) != 0
			}
			continue
		}
		if len(n.unknown) == 0 {
			n.unknown = filled(n.unknown, f.length, false)
		}
		for row, truth := range column.Ints {
			if column.IsNull(row) {
				n.unknown[row] = true
			} else if truth == n.decisive {
				n.open[row] = false
			}
		}
	}
	n.result.Resize(f.length)
	results, decisive := n.result.Ints[:len(n.open)], n.decisive
	for row, open := range n.open {
		results[row] = decisive ^ bit(open)
	}
	for row, unknown := range n.unknown {
		if unknown && n.open[row] {
			n.result.SetNull(row)
		}
	}
	return &n.result
}

// liveRows returns a copy of live that is never nil for a batch with rows, in the memory of an old one.
func liveRows(old []bool, f *frame, live []bool) []bool {
	if live == nil {
		return filled(old, f.length, true)
	}
	return append(old[:0], live...)
}

func not(offset int, e *Expr) *Expr {
	c := &call{offset: offset, args: []*Expr{asCondition("NOT", e)}, text: "NOT " + e.operand(), operator: "NOT"}
	return c.build(booleanType, kernel{loop: func(out *batch.Column, args []operand) bool {
		for row, truth := range args[0].Ints {
			out.Ints[row] = truth ^ 1
		}
		return true
	}})
}

func testNull(offset int, e *Expr) *Expr {
	return postfix(offset, "IS NULL", e).build(booleanType, kernel{seesNulls: true, loop: func(out *batch.Column, args []operand) bool {
		for row := range out.Ints {
			out.Ints[row] = bit(args[0].IsNull(row))
		}
		return true
	}})
}

// testTruth is IS TRUE or IS FALSE.
func testTruth(offset int, word string, e *Expr) *Expr {
	wanted := bit(word == "TRUE")
	c := postfix(offset, "IS "+word, asCondition("IS "+word, e))
	return c.build(booleanType, kernel{seesNulls: true, loop: func(out *batch.Column, args []operand) bool {
		for row, truth := range args[0].Ints {
			out.Ints[row] = bit(truth == wanted && !args[0].IsNull(row))
		}
		return true
	}})
}
