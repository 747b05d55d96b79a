package expr

import "strings"

// MaxColumns bounds the items of a clause.
const MaxColumns = 1024

// Name is a column's name, without its backticks, and its offset in the clause.
type Name struct {
	Text   string
	Offset int
}

// ParseNames reads a list of column names, such as that of key-by.
func ParseNames(clause string) ([]Name, error) { return parseList(clause, (*parser).name) }

// parser is a cursor over tokens. It never moves past the endToken.
type parser struct{ tokens []token }

func (p *parser) peek() token { return p.tokens[0] }

// after returns a cursor that is so many tokens ahead.
func (p *parser) after(count int) *parser { return &parser{p.tokens[min(count, len(p.tokens)-1):]} }

func (p *parser) next() token {
	t := p.peek()
	if t.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return t
}

// at reports whether the next token is a keyword, in any letter case, or a symbol.
func (p *parser) at(text string) bool {
	t := p.peek()
	return (t.kind == wordToken || t.kind == symbolToken) && strings.EqualFold(t.text, text)
}

func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.next()
	}
	return found
}

func (p *parser) expected(what string) error {
	return errorAt(p.peek().offset, "expected %s, found %s", what, p.peek())
}

// parseList reads a whole clause of one or more items with commas between them.
func parseList[T any](clause string, item func(*parser) (T, error)) ([]T, error) {
	tokens, err := lex(clause)
	if err != nil {
		return nil, err
	}
	p := &parser{tokens}
	var items []T
	for {
		if len(items) == MaxColumns {
			return nil, errorAt(p.peek().offset, "there are more than %d columns", MaxColumns)
		}
		parsed, err := item(p)
		if err != nil {
			return nil, err
		}
		items = append(items, parsed)
		if p.peek().kind == endToken {
			return items, nil
		}
		if !p.accept(",") {
			return nil, p.expected("a comma or the end")
		}
	}
}

func (p *parser) name() (Name, error) {
	t := p.peek()
	switch {
	case t.kind == stringToken || t.kind == numberToken:
		return Name{}, errorAt(t.offset, "expected a column name, found %s; `backticks` quote a name", t)
	case t.kind != wordToken && t.kind != quotedNameToken:
		return Name{}, p.expected("a column name")
	case t.text == "":
		return Name{}, errorAt(t.offset, "a column's name must not be empty")
	}
	p.next()
	if p.at("-") || p.at(".") {
		return Name{}, errorAt(p.peek().offset, "unexpected %s; a name that holds it needs `backticks`", p.peek())
	}
	return Name{t.text, t.offset}, nil
}
