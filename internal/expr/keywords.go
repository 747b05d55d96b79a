package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

// call reads a function's name and its arguments in parentheses.
func (p *checker) call() *Expr {
	word := p.next()
	p.require("(")
	name := strings.ToUpper(word.text)
	if name == "CAST" || name == "TRY_CAST" {
		e := p.expression()
		p.require("AS")
		to := p.target()
		p.require(")")
		return castTo(name, word.offset, e, to)
	}
	if slices.Contains(aggregators, Aggregator(name)) {
		return p.aggregate(word.offset, Aggregator(name))
	}
	f := functionNamed(Name{name, word.offset})
	c := &call{name: f.name, offset: word.offset}
	if !p.at(")") {
		p.arguments(c)
	}
	if !p.accept(")") {
		panic(p.expected(`a comma or ")"`))
	}
	return f.check(c)
}

func functionNamed(name Name) function {
	f, ok := functions[name.Text]
	if ok {
		return f
	}
	rejectUnrepeatable(name, "NOW", "PROCTIME", "CURRENT_TIMESTAMP", "RAND", "RAND_INTEGER", "UUID")
	if remedy, ok := foreignFunctions[name.Text]; ok {
		reject(name.Offset, "unknown function %s; %s", name.Text, remedy)
	}
	names := append(slices.Sorted(maps.Keys(functions)), "CAST", "TRY_CAST")
	for _, aggregator := range aggregators {
		names = append(names, string(aggregator))
	}
	if near, ok := suggest.Closest(name.Text, names); ok {
		reject(name.Offset, "unknown function %s; did you mean %s?", name.Text, near)
	}
	panic(errorAt(name.Offset, "unknown function %s; docs/functions.md lists those that exist", brief(name.Text)))
}

// arguments reads what is between a call's parentheses. Each form leaves the arguments in the order
// in which they are written, except that of TRIM:
//
//	EXTRACT(unit FROM t)                        keyword: unit
//	TIMESTAMPADD(unit, n, t), TIMESTAMPDIFF     keyword: unit
//	FLOOR(x [TO unit]), CEIL                    keyword: unit, or empty
//	SUBSTRING(s FROM a [FOR b])                 or with commas
//	POSITION(a IN b [FROM n])
//	OVERLAY(s PLACING r FROM a [FOR b])
//	TRIM([side] [c] FROM s), TRIM(s)            keyword: BOTH, LEADING or TRAILING; arguments: s, c (by default a space)
//	JSON_VALUE, JSON_QUERY, JSON_EXISTS         returning, wrapper, onEmpty, onError
//
// A function checks its own unit, and how many arguments it has.
func (p *checker) arguments(c *call) {
	switch c.name {
	case "EXTRACT":
		c.keyword = p.unit()
		p.require("FROM")
		c.args = p.expressions()
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		c.keyword = p.unit()
		p.require(",")
		c.args = p.expressions()
	case "FLOOR", "CEIL", "CEILING":
		if c.args = p.expressions(); p.accept("TO") {
			c.keyword = p.unit()
		}
	case "SUBSTRING", "SUBSTR":
		if c.args = p.expressions(); len(c.args) == 1 && p.argumentAfter(c, "FROM") {
			p.argumentAfter(c, "FOR")
		}
	case "POSITION":
		c.args = []*Expr{p.nested(p.sum)}
		p.requireArgumentAfter(c, "IN")
		p.argumentAfter(c, "FROM")
	case "OVERLAY":
		c.args = []*Expr{p.expression()}
		p.requireArgumentAfter(c, "PLACING")
		p.requireArgumentAfter(c, "FROM")
		p.argumentAfter(c, "FOR")
	case "TRIM":
		p.trimArguments(c)
	case "JSON_VALUE", "JSON_QUERY", "JSON_EXISTS":
		c.args = p.expressions()
		p.jsonClauses(c)
	default:
		c.args = p.expressions()
	}
}

func (p *checker) argumentAfter(c *call, keyword string) bool {
	found := p.at(keyword)
	if found {
		p.requireArgumentAfter(c, keyword)
	}
	return found
}

func (p *checker) requireArgumentAfter(c *call, keyword string) {
	p.require(keyword)
	c.args = append(c.args, p.expression())
}

func (p *checker) unit() Name {
	t := p.peek()
	if t.kind != wordToken {
		panic(p.expected("a unit of time without quotes, such as HOUR"))
	}
	return Name{strings.ToUpper(p.next().text), t.offset}
}

func (p *checker) trimArguments(c *call) {
	c.keyword = Name{"BOTH", p.peek().offset}
	sides := []string{"BOTH", "LEADING", "TRAILING"}
	if i := slices.IndexFunc(sides, p.acceptKeyword); i >= 0 {
		c.keyword.Text = sides[i]
	}
	space := textAt(c.offset, stringType, " ")
	if p.acceptKeyword("FROM") {
		c.args = []*Expr{p.expression(), space}
	} else if first := p.expression(); p.accept("FROM") {
		c.args = []*Expr{p.expression(), first}
	} else {
		c.args = []*Expr{first, space}
	}
}

// isJSON reads what follows IS [NOT] JSON. It calls the function IS_JSON, with the keyword VALUE, SCALAR, ARRAY or OBJECT.
func (p *checker) isJSON(offset int, e *Expr) *Expr {
	kind := Name{"VALUE", p.peek().offset}
	if word := p.acceptOneOf("VALUE", "SCALAR", "ARRAY", "OBJECT"); word != "" {
		kind.Text = word
	}
	c := postfix(offset, "IS JSON "+kind.Text, e)
	c.keyword = kind
	return functionNamed(Name{"IS_JSON", offset}).check(c)
}

func (p *checker) jsonClauses(c *call) {
	if p.accept("RETURNING") {
		c.returning = new(p.target())
	}
	if with := p.acceptOneOf("WITH", "WITHOUT"); with != "" {
		if with == "WITH" {
			if c.wrapper = p.acceptOneOf("CONDITIONAL", "UNCONDITIONAL"); c.wrapper == "" {
				c.wrapper = "UNCONDITIONAL"
			}
		}
		p.accept("ARRAY")
		p.require("WRAPPER")
	}
	for {
		f := fallback{action: Name{Offset: p.peek().offset}}
		switch f.action.Text = p.acceptOneOf("NULL", "ERROR", "DEFAULT", "TRUE", "FALSE", "UNKNOWN", "EMPTY"); f.action.Text {
		case "":
			return
		case "DEFAULT":
			f.value = p.expression()
		case "EMPTY":
			if f.action.Text += " " + p.acceptOneOf("ARRAY", "OBJECT"); f.action.Text == "EMPTY " {
				panic(p.expected("ARRAY or OBJECT"))
			}
		}
		p.require("ON")
		switch {
		case c.onEmpty.action.Text == "" && p.accept("EMPTY"):
			c.onEmpty = f
		case c.onError.action.Text == "" && p.accept("ERROR"):
			c.onError = f
		default:
			panic(p.expected("EMPTY or ERROR, once each"))
		}
	}
}
