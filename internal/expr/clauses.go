package expr

import "slices"

const afterItem = "an operator, a comma or the end"

// CheckCondition reads one BOOLEAN expression.
func CheckCondition(clause string, scope Scope) (*Expr, error) {
	return checkClause(clause, scope, "an operator such as AND, or the end", func(p *checker) *Expr {
		return p.complete(asCondition("a condition", p.expression()))
	})
}

// CheckList reads expressions without aliases, such as those of key-by. Only a bare column has a name's text.
func CheckList(clause string, scope Scope) ([]Item, error) {
	return checkClause(clause, scope, afterItem, func(p *checker) (items []Item) {
		p.list(func() int {
			if items = append(items, p.item()); p.at("AS") {
				reject(p.peek().offset, "this clause takes no names; remove the AS, and name the expression in select")
			}
			return len(items)
		})
		return items
	})
}

// CheckSelect reads named expressions, * and table.*.
func CheckSelect(clause string, scope Scope) ([]Item, error) {
	return checkClause(clause, scope, afterItem, (*checker).selection)
}

// CheckOrder reads the terms of an order-by. Unless one says otherwise, NULL is its lowest value.
func CheckOrder(clause string, scope Scope) ([]Order, error) {
	return checkClause(clause, scope, "ASC, DESC, NULLS FIRST, NULLS LAST, a comma or the end", func(p *checker) (terms []Order) {
		p.list(func() int {
			terms = append(terms, p.order())
			return len(terms)
		})
		return terms
	})
}

// list calls read, which returns how many columns there are so far, for each item between commas.
func (p *checker) list(read func() int) {
	for more := true; more; more = p.accept(",") {
		if offset := p.peek().offset; read() > MaxColumns {
			reject(offset, "there are more than %d columns", MaxColumns)
		}
	}
}

// item reads an expression, and names it if it is written as a column.
func (p *checker) item() Item {
	tokens := p.tokens
	item := Item{Name{Offset: p.peek().offset}, p.complete(p.expression())}
	read := tokens[:len(tokens)-len(p.tokens)]
	for read[0].kind == symbolToken && read[0].text == "(" && read[len(read)-1].kind == symbolToken {
		read = read[1 : len(read)-1]
	}
	if _, bare := item.Expr.Column(); bare && (len(read) == 1 || len(read) == 3 && read[1].text == ".") {
		item.Name.Text = read[len(read)-1].text
	}
	return item
}

func (p *checker) order() Order {
	term := Order{Expr: p.complete(p.expression())}
	if term.Expr.value != nil {
		reject(term.Expr.offset, "%s is the same in every row, so it orders nothing; name a column", brief(term.Expr.text))
	}
	term.Descending = p.acceptOneOf("ASC", "DESC") == "DESC"
	term.NullsFirst = !term.Descending
	if p.accept("NULLS") {
		if term.NullsFirst = p.accept("FIRST"); !term.NullsFirst && !p.accept("LAST") {
			panic(p.expected("FIRST or LAST"))
		}
	}
	return term
}

func (p *checker) selection() (items []Item) {
	p.list(func() int {
		for _, item := range p.selected() {
			if slices.ContainsFunc(items, func(earlier Item) bool { return earlier.Name.Text == item.Name.Text }) {
				reject(item.Name.Offset, "two columns are named %q; list the columns, and rename one: %s AS another_name",
					brief(item.Name.Text), brief(item.Expr.text))
			}
			items = append(items, item)
		}
		return len(items)
	})
	return items
}

// selected reads one item of a select clause, which a star makes several.
func (p *checker) selected() []Item {
	if offset := p.peek().offset; p.at("*") || p.after(1).at(".") && p.after(2).at("*") {
		table := p.table()
		p.require("*")
		return p.columns(offset, table, "")
	}
	if p.atKeyword("DISTINCT") {
		reject(p.peek().offset, "select takes no DISTINCT; a dedupe vertex drops repeated rows")
	}
	item := p.item()
	next := p.peek()
	isLastWord := (next.kind == wordToken || next.kind == quotedNameToken) && (p.after(1).at(",") || p.after(1).peek().kind == endToken)
	switch {
	case p.accept("AS"), isLastWord && item.Name.Text == "":
		item.Name = p.identifier("a name")
	case isLastWord: // SQL would take it for an alias, and so hide a missing comma.
		reject(next.offset, "write a comma before %s to select it, or AS to give %s that name", next, brief(item.Expr.text))
	case item.Name.Text != "":
	case p.at(",") || next.kind == endToken:
		reject(item.Name.Offset, "a computed column needs a name; write %s AS some_name", brief(item.Expr.text))
	default:
		panic(p.expected("an operator, or AS and a name"))
	}
	return []Item{item}
}
