package expr

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

var aggregators = []Aggregator{Count, Sum, Min, Max, Avg, FirstValue, LastValue}

// grouping collects the aggregate calls of a select clause.
type grouping struct {
	calls []Call
	texts []string // of the calls
	// bounds are the columns that only the outside of a call sees.
	bounds                batch.Schema
	firstBound, firstCall int
	inCall                bool
}

func (g *grouping) visibleBounds() batch.Schema {
	if g == nil || g.inCall {
		return nil
	}
	return g.bounds
}

// CheckWindowSelect reads the select clause of a window. The result's Select reads the key's columns,
// then the bounds, then the calls' results.
func CheckWindowSelect(clause string, input batch.Schema, key []*Expr, bounds batch.Schema) (*Aggregation, error) {
	return checkClause(clause, Scope{{Schema: input}}, afterItem, func(p *checker) *Aggregation {
		p.grouping = &grouping{bounds: bounds, firstBound: len(key), firstCall: len(key) + len(bounds)}
		items := p.selection()
		for i := range items {
			items[i].Expr = overKey(items[i].Expr, key)
		}
		return &Aggregation{Calls: p.grouping.calls, Select: items}
	})
}

// CheckRunningSelect reads a select clause that gives a row for each row. The result's Select reads
// the input's columns, then the calls' results.
func CheckRunningSelect(clause string, input batch.Schema) (*Aggregation, error) {
	return checkClause(clause, Scope{{Schema: input}}, afterItem, func(p *checker) *Aggregation {
		p.grouping = &grouping{firstCall: len(input)}
		items := p.selection()
		return &Aggregation{Calls: p.grouping.calls, Select: items}
	})
}

// overKey makes an expression read the key's columns in place of the input's.
func overKey(e *Expr, key []*Expr) *Expr {
	return e.rewrite(func(part *Expr) *Expr {
		if part.reads != fromInput {
			return nil
		}
		if i := slices.IndexFunc(key, func(k *Expr) bool { return k.text == part.text && k.typ == part.typ }); i >= 0 {
			return columnAt(part.offset, fromInput, i, part.typ, part.text)
		}
		if _, bare := part.Column(); bare {
			reject(part.offset, "%[1]s may differ between the rows of a window; add it to key-by, or aggregate it, as in MAX(%[1]s) or LAST_VALUE(%[1]s)",
				brief(part.text))
		}
		return nil
	})
}

// aggregate reads what follows the opening parenthesis of a call, and returns the column of its result.
func (p *checker) aggregate(offset int, function Aggregator) *Expr {
	g := p.grouping
	switch {
	case g == nil:
		reject(offset, "%s combines rows, so it belongs in the select of a window or an aggregate; name it there, and use that name in a later vertex", function)
	case g.inCall:
		reject(offset, "%s cannot be inside another aggregate function; compute it in an earlier vertex", function)
	}
	g.inCall = true
	c := p.aggregateArgument(function)
	if p.at("FILTER") && p.after(1).at("(") {
		c.Argument = p.filtered(c.Argument)
	}
	if g.inCall = false; p.at("OVER") && p.after(1).at("(") {
		reject(p.peek().offset, "OVER is not written in a clause; give an aggregate vertex its key-by and over")
	}
	text, resultFlavour := "*", plain
	if c.Argument != nil {
		if text = c.Argument.text; c.Distinct {
			text = "DISTINCT " + text
		}
		if function != Count {
			resultFlavour = c.Argument.flavour
		}
	}
	text = string(function) + "(" + text + ")"
	i := slices.Index(g.texts, text)
	if i < 0 || g.calls[i].Type != c.Type {
		if c.Argument != nil {
			p.complete(c.Argument)
		}
		i, g.calls, g.texts = len(g.calls), append(g.calls, c), append(g.texts, text)
	}
	return columnAt(offset, fromCalls, g.firstCall+i, c.Type, text).flavoured(resultFlavour)
}

// aggregateArgument reads up to the closing parenthesis.
func (p *checker) aggregateArgument(function Aggregator) Call {
	c, offset := Call{Function: function, Type: bigIntType}, p.peek().offset
	if function == Count && p.accept("*") {
		p.require(")")
		return c
	}
	c.Distinct = !p.acceptKeyword("ALL") && p.acceptKeyword("DISTINCT")
	if c.Argument = p.expression(); p.at(",") {
		reject(p.peek().offset, "%s takes one argument; to count distinct pairs, join them with ||", function)
	}
	p.require(")")
	switch function {
	case Count:
		if !c.Distinct && c.Argument.value != nil && !c.Argument.isNull() {
			c.Argument = nil
		}
	case Sum, Avg:
		c.Type = totalType(function, c.Argument)
	default:
		if c.Distinct && function != Min && function != Max {
			reject(offset, "%s takes no DISTINCT; remove it", function)
		}
		c.Type, c.Distinct = c.Argument.typ, false
	}
	return c
}

func totalType(function Aggregator, argument *Expr) batch.Type {
	switch t := argument.typ; {
	case !isNumeric(t.Kind):
		panic(errorAt(argument.offset, "%s needs a number, not %s; convert it with CAST", function, argument.described()))
	case t.Kind != batch.Decimal:
		return t
	case function == Avg:
		return decimalOf(batch.MaxDecimalPrecision, max(minDecimalScale, t.Scale))
	default:
		return decimalOf(batch.MaxDecimalPrecision, t.Scale)
	}
}

// filtered reads FILTER (WHERE condition), and makes an argument, which is nil for *, NULL where that is not true.
func (p *checker) filtered(argument *Expr) *Expr {
	offset := p.next().offset
	p.require("(")
	p.require("WHERE")
	condition := p.expression()
	p.require(")")
	if argument == nil {
		argument = booleanAt(offset, true)
	}
	return choose("FILTER", argument.offset, []*Expr{condition}, []*Expr{argument})
}
