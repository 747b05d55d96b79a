package expr

import "strings"

// The rules below go from the loosest operator to the tightest:
//
//	OR;  AND;  NOT;  comparisons and IS;  BETWEEN, IN and LIKE;  + -;  * / % ||;  a sign

func (p *checker) expression() *Expr {
	return p.nested(func() *Expr {
		return p.connected("OR", func() *Expr { return p.connected("AND", p.negation) })
	})
}

// expressions reads one or more, with commas between them.
func (p *checker) expressions() []*Expr { return p.several(",", p.expression) }

func (p *checker) connected(operator string, term func() *Expr) *Expr {
	return connect(operator, p.several(operator, term)...)
}

func (p *checker) several(separator string, read func() *Expr) []*Expr {
	list := []*Expr{read()}
	for size := 0; p.accept(separator); {
		e := read()
		if list = append(list, e); e.size > 1 { // The length of a clause is bound enough for a list of literals.
			size += e.size
			requireSize(e.offset, size)
		}
	}
	return list
}

func (p *checker) negation() *Expr {
	if offset := p.peek().offset; p.acceptKeyword("NOT") {
		return not(offset, p.nested(p.negation))
	}
	return p.comparison()
}

func (p *checker) comparison() *Expr {
	for e := p.predicate(); ; bounded(e) {
		offset := p.peek().offset
		switch operator := p.acceptOneOf("=", "<>", "!=", "<", "<=", ">", ">=", "IS"); {
		case operator == "":
			return e
		case operator == "IS":
			e = p.is(offset, e)
		case operator == "=" && p.at("="):
			reject(offset, "equality is written with a single =")
		default:
			right := p.predicate()
			rejectNullComparand(offset, e, right)
			rejectNullComparand(offset, right, e)
			e = compareWith(offset, strings.Replace(operator, "!=", "<>", 1), e, right)
		}
	}
}

// rejectNullComparand refuses the slip "column = NULL", with which a where drops every row.
func rejectNullComparand(offset int, e, other *Expr) {
	if e.value == nil && other.typ.Kind == untyped {
		reject(offset, "a comparison with NULL is never true; write %s IS NULL, or IS NOT NULL", brief(e.text))
	}
}

// is reads what follows IS.
func (p *checker) is(offset int, e *Expr) *Expr {
	negated := p.accept("NOT")
	switch word := p.acceptOneOf("NULL", "UNKNOWN", "TRUE", "FALSE", "DISTINCT", "JSON"); word {
	case "NULL":
		e = testNull(offset, e)
	case "UNKNOWN":
		e = testNull(offset, asCondition("IS UNKNOWN", e))
	case "TRUE", "FALSE":
		e = testTruth(offset, word, e)
	case "DISTINCT":
		p.require("FROM")
		e, negated = notDistinct(offset, e, p.predicate()), !negated
	case "JSON":
		e = p.isJSON(offset, e)
	default:
		panic(p.expected("NULL, TRUE, FALSE, UNKNOWN, DISTINCT FROM or JSON"))
	}
	if negated {
		return not(e.offset, e)
	}
	return e
}

func (p *checker) predicate() *Expr {
	e := p.sum()
	negated := p.accept("NOT")
	switch offset := p.peek().offset; p.acceptOneOf("BETWEEN", "IN", "LIKE") {
	case "BETWEEN":
		e = p.between(offset, e)
	case "IN":
		p.require("(")
		e = among(offset, e, p.expressions())
		p.require(")")
	case "LIKE":
		pattern, escape := p.sum(), (*Expr)(nil)
		if p.accept("ESCAPE") {
			escape = p.sum()
		}
		e = like(offset, e, pattern, escape)
	default:
		word := strings.ToUpper(p.peek().text)
		if remedy, ok := foreignOperators[word]; ok && p.peek().kind == wordToken && p.after(1).peek().kind == stringToken {
			reject(offset, "there is no %s; %s", word, remedy)
		}
		if negated {
			panic(p.expected("BETWEEN, IN or LIKE after NOT"))
		}
	}
	if negated {
		return not(e.offset, e)
	}
	return e
}

func (p *checker) between(offset int, e *Expr) *Expr {
	symmetric := !p.acceptKeyword("ASYMMETRIC") && p.acceptKeyword("SYMMETRIC")
	low := p.sum()
	p.require("AND")
	high := p.sum()
	if symmetric {
		return connect("OR", between(offset, e, low, high), between(offset, e, high, low))
	}
	return between(offset, e, low, high)
}

func (p *checker) sum() *Expr     { return p.chain(p.product, "+", "-") }
func (p *checker) product() *Expr { return p.chain(p.signed, "*", "/", "%", "||") }

func (p *checker) chain(operand func() *Expr, operators ...string) *Expr {
	for e := operand(); ; bounded(e) {
		offset := p.peek().offset
		operator := p.acceptOneOf(operators...)
		if operator == "" {
			return e
		}
		e = applyOperator(offset, operator, e, operand())
	}
}

func (p *checker) signed() *Expr {
	offset := p.peek().offset
	switch sign := p.acceptOneOf("-", "+"); {
	case sign == "":
		return p.primary()
	case sign == "+":
		c := &call{name: sign, args: []*Expr{p.nested(p.signed)}}
		if !isInterval(c.args[0].typ.Kind) {
			c.wantNumber(0)
		}
		return c.args[0]
	case p.peek().kind == numberToken: // The lowest BIGINT has no positive twin.
		return numberAt(offset, sign+p.number())
	}
	return negate(offset, p.nested(p.signed))
}
