package expr

import (
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

// knows reports whether a name is that of a table or a column.
func (p *checker) knows(name string) bool {
	return slices.ContainsFunc(p.scope, func(t Table) bool { return t.Name == name || slices.Contains(t.Schema.Names(), name) })
}

// identifier reads the name of a column or a table.
func (p *checker) identifier(what string) Name {
	t := p.peek()
	switch {
	case t.kind == stringToken:
		reject(t.offset, "expected %s, found %s; `backticks` quote a name", what, t)
	case t.kind != wordToken && t.kind != quotedNameToken:
		panic(p.expected(what))
	case t.text == "":
		reject(t.offset, "a name must not be empty")
	}
	return Name{p.next().text, t.offset}
}

// columns returns as items the columns of one table, or of all if table is empty, that have a name, or any if that is empty.
func (p *checker) columns(offset int, table, name string) (items []Item) {
	first := 0
	for _, t := range p.scope {
		for i, field := range t.Schema {
			if (table == "" || table == t.Name) && (name == "" || name == field.Name) {
				text := quoteName(field.Name)
				if t.Name != "" {
					text = quoteName(t.Name) + "." + text
				}
				items = append(items, Item{Name{field.Name, offset}, columnAt(offset, fromInput, first+i, field.Type, text)})
			}
		}
		first += len(t.Schema)
	}
	return items
}

// table reads a table's name and the dot after it, if they are next.
func (p *checker) table() string {
	if !p.after(1).at(".") {
		return ""
	}
	name := p.identifier("a name")
	var names []string
	for _, t := range p.scope {
		if t.Name != "" {
			names = append(names, t.Name)
		}
	}
	switch {
	case len(names) == 0:
		reject(name.Offset, "this clause has one input, so remove %q before the column; a name with a dot needs `backticks`", brief(name.Text)+".")
	case !slices.Contains(names, name.Text):
		reject(name.Offset, "unknown input %q; %s", brief(name.Text), suggest.Hint(name.Text, names))
	}
	p.next()
	return name.Text
}

// reference reads a column's name, which may follow a table's.
func (p *checker) reference() *Expr {
	start := p.peek().offset
	table := p.table()
	name := p.identifier("a column name")
	bounds := p.grouping.visibleBounds()
	if i := slices.Index(bounds.Names(), name.Text); i >= 0 {
		return columnAt(start, fromBounds, p.grouping.firstBound+i, bounds[i].Type, quoteName(name.Text))
	}
	found := p.columns(start, table, name.Text)
	switch {
	case len(found) > 1:
		reject(start, "%q is in more than one input; write %s or %s", name.Text, found[0].Expr, found[1].Expr)
	case len(found) == 1:
		return found[0].Expr
	case table == "" && strings.EqualFold(name.Text, "PI"):
		return functions["PI"].check(&call{name: "PI", offset: start})
	}
	names := bounds.Names()
	for _, item := range p.columns(start, table, "") {
		if !slices.Contains(names, item.Name.Text) {
			names = append(names, item.Name.Text)
		}
	}
	if joined := name.Text + "-" + p.after(1).peek().text; p.at("-") && slices.Contains(names, joined) {
		reject(name.Offset, "unknown column %q; a name with a hyphen needs backticks: %s", name.Text, quoteName(joined))
	}
	rejectUnrepeatable(name, "CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "LOCALTIMESTAMP", "LOCALTIME")
	panic(errorAt(name.Offset, "unknown column %q; %s", brief(name.Text), suggest.Hint(name.Text, names)))
}

// rejectUnrepeatable explains the lack of some of Flink's functions of the clock and of chance.
func rejectUnrepeatable(name Name, unrepeatable ...string) {
	if upper := strings.ToUpper(name.Text); slices.Contains(unrepeatable, upper) {
		reject(name.Offset, "there is no %s, since a row must give the same result when it is replayed; use a column, or a process function", upper)
	}
}
