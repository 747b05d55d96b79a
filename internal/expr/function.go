package expr

import (
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

type function struct {
	name  string
	check func(*call) *Expr
}

// functions is filled by init functions, and only read afterwards.
var functions = map[string]function{}

// define adds a function under one or more names with spaces between them. The first is canonical.
//
// Its check runs at submission. It tests the arguments with [call.takes] or [call.arity], may prepare
// whatever their constant values allow, reports a mistake with [reject], and ends in [call.strict] or
// [call.build]. A call whose arguments are all constant is computed there and then.
func define(names string, check func(*call) *Expr) {
	aliases := strings.Fields(names)
	for _, name := range aliases {
		if _, taken := functions[name]; taken {
			panic("expr: " + name + " is defined twice")
		}
		functions[name] = function{aliases[0], check}
	}
}

// defineStrict adds a function with fixed types that is NULL where an argument is.
func defineStrict(names string, result batch.Type, compute rowFunc, params ...batch.Kind) {
	define(names, func(c *call) *Expr {
		c.takes(len(params), params...)
		return c.strict(result, compute)
	})
}

// call is one use of a function or an operator, while it is checked. keywords.go says how the
// functions with a syntax of their own fill it.
type call struct {
	name   string
	offset int
	args   []*Expr
	// keyword is a time unit, the side of a TRIM or the kind of an IS JSON, in upper case; or empty.
	keyword Name
	// returning is the type after RETURNING, or nil.
	returning *target
	// wrapper is CONDITIONAL, UNCONDITIONAL or empty.
	wrapper          string
	onEmpty, onError fallback
	// text and operator are those of the result. Without them it is spelled as a function call.
	text, operator string
}

// fallback is an ON EMPTY or ON ERROR clause.
type fallback struct {
	// action is NULL, ERROR, DEFAULT, TRUE, FALSE, UNKNOWN, EMPTY ARRAY or EMPTY OBJECT; or empty without the clause.
	action Name
	// value is what follows DEFAULT. It is not among the call's arguments.
	value *Expr
}

// unbounded is the most arguments of a function that takes any number.
const unbounded = maxSize

// arity rejects too few or too many arguments.
func (c *call) arity(least, most int) {
	if len(c.args) >= least && len(c.args) <= most {
		return
	}
	wanted, last := fmt.Sprintf("%d to %d", least, most), most
	switch most {
	case least:
		wanted = fmt.Sprint(least)
	case unbounded:
		wanted, last = fmt.Sprint("at least ", least), least
	}
	if wanted += " argument"; last != 1 {
		wanted += "s"
	}
	reject(c.offset, "%s takes %s, not %d", c.name, wanted, len(c.args))
}

// takes wants arguments of these kinds, of which the first required must be there.
func (c *call) takes(required int, params ...batch.Kind) {
	c.arity(required, len(params))
	for i := range c.args {
		c.want(i, params[i])
	}
}

// want makes an argument have a kind other than DECIMAL, or rejects it. NULL becomes anything, and any number a DOUBLE.
func (c *call) want(i int, kind batch.Kind) {
	arg := c.args[i]
	if has := arg.typ.Kind; has != kind && has != untyped && (kind != batch.Double || !isNumeric(has)) {
		reject(arg.offset, "%s needs a %s here, not %s; convert it with CAST", c.name, kind, arg.described())
	}
	c.args[i] = convert(arg, batch.Type{Kind: kind})
}

// wantNumber rejects an argument that is not a BIGINT, a DOUBLE or a DECIMAL, and returns its type.
func (c *call) wantNumber(i int) batch.Type {
	switch arg := c.args[i]; {
	case arg.typ.Kind == untyped:
		c.args[i] = convert(arg, bigIntType).flavoured(intFlavour)
	case !isNumeric(arg.typ.Kind):
		reject(arg.offset, "%s needs a number here, not %s; convert it with CAST", c.name, arg.described())
	}
	return c.args[i].typ
}

// unify converts the arguments from the first on to their common type, and returns it.
func (c *call) unify(first int) batch.Type {
	common := commonType(c.name, c.args[first:]...)
	for i := first; i < len(c.args); i++ {
		c.args[i] = convert(c.args[i], common)
	}
	return common
}

// constant returns an argument's value, in row 0, if it is there, is constant and is not NULL; or else nil.
func (c *call) constant(i int) *batch.Column {
	if i >= len(c.args) || c.args[i].isNull() {
		return nil
	}
	return c.args[i].value
}

// strict returns the call as an expression that is NULL where an argument is, and computed elsewhere.
func (c *call) strict(result batch.Type, compute rowFunc) *Expr {
	return c.build(result, kernel{row: compute})
}

// build returns the call as an expression.
func (c *call) build(result batch.Type, k kernel) *Expr {
	return c.expr(result, k.node).finish(len(c.args))
}

// expr returns the call as an expression that is still to be finished.
func (c *call) expr(result batch.Type, build func(*Expr) node) *Expr {
	e := &Expr{typ: result, text: c.spelling(), operator: c.operator, offset: c.offset, args: c.args, build: build}
	if len(c.args) > 0 {
		e.offset = min(e.offset, c.args[0].offset)
	}
	return e
}

func (c *call) spelling() string {
	if c.text != "" {
		return c.text
	}
	inside := joinTexts(c.args)
	if c.keyword.Text != "" {
		inside = c.keyword.Text + ", " + inside
	}
	if c.returning != nil {
		inside += " RETURNING " + c.returning.String()
	}
	if c.wrapper != "" {
		inside += " WITH " + c.wrapper + " WRAPPER"
	}
	return c.name + "(" + inside + c.onEmpty.spelling("EMPTY") + c.onError.spelling("ERROR") + ")"
}

func (f fallback) spelling(event string) string {
	switch {
	case f.value != nil:
		return " DEFAULT " + f.value.text + " ON " + event
	case f.action.Text != "":
		return " " + f.action.Text + " ON " + event
	}
	return ""
}

// infix returns the call of an operator between two operands.
func infix(offset int, operator string, left, right *Expr) *call {
	text := left.operand() + " " + operator + " " + right.operand()
	return &call{name: operator, offset: offset, args: []*Expr{left, right}, text: text, operator: operator}
}

// postfix returns the call of an operator that follows its operand.
func postfix(offset int, operator string, operand *Expr) *call {
	return &call{name: operator, offset: offset, args: []*Expr{operand}, text: operand.operand() + " " + operator, operator: operator}
}
