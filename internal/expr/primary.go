package expr

// number reads a number's text, and rejects a word that touches it, which could pass for an alias.
func (p *checker) number() string {
	t := p.next()
	if next := p.peek(); next.kind == wordToken && next.offset == t.offset+len(t.text) {
		reject(t.offset, "%s is not a number; a span of time is written INTERVAL '5' MINUTE, and such a name needs `backticks`", brief(t.text+next.text))
	}
	return t.text
}

func (p *checker) primary() *Expr {
	t, next := p.peek(), p.after(1)
	switch {
	case t.kind == numberToken:
		return numberAt(t.offset, p.number())
	case t.kind == stringToken:
		return textAt(t.offset, stringType, p.next().text)
	case p.accept("("):
		e := p.expression()
		p.require(")")
		return e
	case t.kind != wordToken && t.kind != quotedNameToken:
		panic(p.expected("an expression"))
	case p.accept("NULL"):
		return nullAt(t.offset)
	case p.at("TRUE"), p.at("FALSE"):
		return booleanAt(t.offset, p.acceptOneOf("TRUE", "FALSE") == "TRUE")
	case p.at("UNKNOWN") && !p.knows(t.text):
		return convert(nullAt(p.next().offset), booleanType)
	case p.acceptKeyword("CASE"):
		return p.cases(t.offset)
	case next.peek().kind == stringToken && (p.at("X") || p.at("TIMESTAMP") || p.at("DATE")):
		return typedLiteral(p.next(), p.next())
	case p.at("INTERVAL") && (next.peek().kind == stringToken || next.peek().kind == numberToken ||
		(next.at("-") || next.at("+")) && p.after(2).peek().kind == stringToken):
		return p.interval(p.next().offset)
	case next.at("("):
		return p.call()
	}
	return p.reference()
}

// cases reads what follows CASE.
func (p *checker) cases(offset int) *Expr {
	var subject *Expr
	if !p.at("WHEN") {
		subject = p.expression()
	}
	var conditions, results []*Expr
	for size := 0; len(conditions) == 0 || p.at("WHEN"); {
		p.require("WHEN")
		condition := p.when(subject)
		p.require("THEN")
		result := p.expression()
		conditions, results, size = append(conditions, condition), append(results, result), size+condition.size+result.size
		requireSize(offset, size)
	}
	if p.accept("ELSE") {
		results = append(results, p.expression())
	}
	p.require("END")
	return choose("CASE", offset, conditions, results)
}

// when reads a condition or, if the CASE has a subject, the values that it may equal.
func (p *checker) when(subject *Expr) *Expr {
	if subject == nil {
		return asCondition("WHEN", p.expression())
	}
	values := p.expressions()
	if len(values) == 1 {
		return compareWith(values[0].offset, "=", subject, values[0])
	}
	return among(values[0].offset, subject, values)
}
