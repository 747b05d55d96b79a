package expr

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

const (
	maxDepth = 200
	// maxSize bounds the nodes of a clause, each of which keeps a column while it runs.
	maxSize = 10_000
	// bytesPerNode is how much of a name or a constant counts as one node.
	bytesPerNode = 64
)

// origins is a set of the places that an expression reads.
type origins uint8

const (
	fromInput origins = 1 << iota
	fromBounds
	fromCalls
)

// Expr is a type-checked expression. It never changes, so goroutines may share it.
type Expr struct {
	typ     batch.Type
	flavour flavour
	// text is the canonical spelling. It needs parentheses as an operand if there is an operator.
	text, operator string
	// offset is where the expression starts in its clause.
	offset int

	// An expression is a constant if it has a value, of one row; or else a computation if it has build;
	// or else the column at index.
	value *batch.Column
	build func(*Expr) node
	index int
	args  []*Expr

	reads       origins
	size, depth int
	// doom is the failure of a constant part that every row would compute.
	doom *Error
	// tooLong says that a constant part did not fit in constantRoom.
	tooLong bool
}

// ColumnOf returns the expression that reads one column.
func ColumnOf(index int, field batch.Field) *Expr {
	return columnAt(0, fromInput, index, field.Type, quoteName(field.Name))
}

func columnAt(offset int, origin origins, index int, typ batch.Type, text string) *Expr {
	return &Expr{typ: typ, text: text, offset: offset, index: index, reads: origin, size: 1 + len(text)/bytesPerNode}
}

// Type returns the type of the column that the expression gives.
func (e *Expr) Type() batch.Type { return e.typ }

// Column returns the index of the column that the expression is, if it is nothing more.
func (e *Expr) Column() (index int, ok bool) { return e.index, e.value == nil && e.build == nil }

// String returns the same text however the expression was spelled. It is part of the stored format.
func (e *Expr) String() string { return e.text }

// operand returns the text for use beside an operator.
func (e *Expr) operand() string {
	if e.operator != "" {
		return "(" + e.text + ")"
	}
	return e.text
}

// isNull reports whether the expression is the constant NULL, of any type.
func (e *Expr) isNull() bool { return e.value != nil && e.value.IsNull(0) }

// spelled returns a copy that reads as one function call, whatever it is made of.
func (e *Expr) spelled(offset int, text string) *Expr {
	copied := *e
	copied.offset, copied.text, copied.operator = offset, text, ""
	return &copied
}

// rewrite returns a copy in which each outermost part for which replace is not nil has been replaced.
func (e *Expr) rewrite(replace func(*Expr) *Expr) *Expr {
	if replaced := replace(e); replaced != nil {
		return replaced
	}
	copied := *e
	copied.args = slices.Clone(e.args)
	for i, arg := range e.args {
		copied.args[i] = arg.rewrite(replace)
	}
	return &copied
}

// finish completes a new computation, of which every row computes the first eager arguments.
// One that reads no column becomes a constant, unless it fails or is too long.
func (e *Expr) finish(eager int) *Expr {
	e.size = 1
	for i, arg := range e.args {
		e.reads, e.tooLong = e.reads|arg.reads, e.tooLong || arg.tooLong
		e.size, e.depth = e.size+arg.size, max(e.depth, arg.depth+1)
		if i < eager {
			e.doom = cmp.Or(e.doom, arg.doom)
		}
	}
	if e.reads != 0 || e.doom != nil || e.tooLong {
		return e
	}
	var value *batch.Column
	f := frame{length: 1, room: constantRoom + len(e.text)}
	switch {
	case !fits(func() { value = compile(e).eval(&f, nil) }):
		e.tooLong = true
	case len(f.failures) > 0:
		e.doom = &Error{e.offset, f.failures[0].Err.Error()}
	default:
		e.value, e.build, e.args = value, nil, nil
		e.size = 1 + (len(e.text)+value.Size())/bytesPerNode
	}
	return e
}

var plainName = regexp.MustCompile(`^[\pL_][\pL\pM\pN_$]*$`)

// quoteName spells a column's name so that it cannot be taken for anything else.
func quoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains([]string{"NULL", "TRUE", "FALSE"}, strings.ToUpper(name)) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// brief shortens text for a message.
func brief(text string) string {
	const most = 100
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "..."
	}
	return text
}

func joinTexts(exprs []*Expr) string {
	texts := make([]string, len(exprs))
	for i, e := range exprs {
		texts[i] = e.text
	}
	return strings.Join(texts, ", ")
}
