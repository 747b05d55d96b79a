package expr

import (
	"errors"
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

// loopFunc overwrites every row of out, which is kept in Ints or Floats, without regard to NULLs.
// If out is a wide DECIMAL it is empty instead, and the loop appends every row, the NULL ones too.
// It reports false if some row needs a closer look.
type loopFunc func(out *batch.Column, args []operand) bool

// kernel says how to compute a call whose arguments are all evaluated.
type kernel struct {
	// row is shared by goroutines. A function that keeps state, such as the last pattern that it
	// compiled, sets newRow instead, which is called once for each Program.
	row    rowFunc
	newRow func() rowFunc
	// loop is an optional shortcut. If it never gives up, no row function is needed.
	loop loopFunc
	// absorbed has a bit for each argument that is a constant which loop knows, and so needs no column of.
	absorbed uint
	// seesNulls has rows with a NULL argument computed too. Otherwise they are NULL.
	seesNulls bool
}

func (k kernel) node(e *Expr) node {
	n := &callNode{kernel: k, expr: e, inputs: compileAll(e.args), result: batch.Column{Type: e.typ}}
	if k.newRow != nil {
		n.row = k.newRow()
	}
	n.cursor = row{args: make([]operand, len(e.args)), out: &n.result}
	return n
}

type callNode struct {
	kernel
	expr   *Expr
	inputs []node
	result batch.Column
	cursor row
}

func (n *callNode) eval(f *frame, live []bool) *batch.Column {
	args, nullable := n.cursor.args, false
	for i, input := range n.inputs {
		if n.loop != nil && n.absorbed>>i&1 == 0 {
			args[i] = operand{input.eval(f, live), everyRow}
		} else {
			args[i] = evalOperand(input, f, live)
		}
		nullable = nullable || !n.seesNulls && args[i].MayHaveNulls()
	}
	if n.loop == nil || !n.evalLoop(f, nullable) {
		n.evalRows(f, live, nullable)
	}
	return &n.result
}

func (n *callNode) evalLoop(f *frame, nullable bool) bool {
	args := n.cursor.args
	if n.result.Type.Wide() {
		n.result.Truncate(0)
		return n.loop(&n.result, args)
	}
	if n.result.Resize(f.length); !n.loop(&n.result, args) {
		return false
	}
	for i := 0; nullable && i < len(args); i++ {
		n.result.SetNullsOf(args[i].Column)
	}
	return true
}

func (n *callNode) evalRows(f *frame, live []bool, nullable bool) {
	n.result.Truncate(0)
	r := &n.cursor
	r.frame = f
	for r.at = 0; r.at < f.length; r.at++ {
		if live != nil && !live[r.at] || nullable && r.anyNull() {
			n.result.AppendNull()
			continue
		}
		r.scratch = r.scratch[:0]
		if err := n.row(r); err != nil {
			n.result.AppendNull()
			f.fail(r.at, n.explain(err))
		}
	}
}

func (r *row) anyNull() bool {
	for i := range r.args {
		if r.isNull(i) {
			return true
		}
	}
	return false
}

// explain adds the expression and the current row's values to a cause.
func (n *callNode) explain(cause error) error {
	if errors.Is(cause, errOverflow) {
		cause = fmt.Errorf("%w: the result does not fit %s", cause, typeName(n.expr.typ))
	}
	var values []string
	for i, arg := range n.cursor.args {
		if from := n.expr.args[i]; from.value == nil {
			values = append(values, brief(from.text)+" is "+brief(literalText(arg.Column, n.cursor.at&arg.mask)))
		}
	}
	if len(values) == 0 {
		return fmt.Errorf("cannot compute %s: %w", brief(n.expr.text), cause)
	}
	return fmt.Errorf("cannot compute %s where %s: %w", brief(n.expr.text), strings.Join(values, " and "), cause)
}
