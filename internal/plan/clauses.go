package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/suggest"
)

// noColumn is the index of a column that is absent or was not found.
const noColumn = -1

func inClause(at jobspec.Place, offset int) jobspec.Place {
	at.Offset = offset
	return at
}

// sound reports the error of a clause, if any, at its offset.
func (b *builder) sound(at jobspec.Place, err error) bool {
	if placed, ok := errors.AsType[*expr.Error](err); ok {
		at.Offset = placed.Offset
	}
	if err != nil {
		b.report(at, "%v", err)
	}
	return err == nil
}

func scopeOf(schema batch.Schema) expr.Scope { return expr.Scope{{Schema: schema}} }

func schemaOf(items []expr.Item) (schema batch.Schema) {
	for _, item := range items {
		schema = append(schema, batch.Field{Name: item.Name.Text, Type: item.Expr.Type()})
	}
	return schema
}

// condition returns nil if the clause is wrong.
func (b *builder) condition(at jobspec.Place, clause string, scope expr.Scope) *expr.Expr {
	condition, err := expr.CheckCondition(clause, scope)
	if !b.sound(at, err) {
		return nil
	}
	return condition
}

// selection returns nils if the clause is wrong.
func (b *builder) selection(at jobspec.Place, clause string, scope expr.Scope) (exprs []*expr.Expr, output batch.Schema) {
	items, err := expr.CheckSelect(clause, scope)
	if !b.sound(at, err) {
		return nil, nil
	}
	for _, item := range items {
		exprs = append(exprs, item.Expr)
	}
	return exprs, schemaOf(items)
}

// checkKey makes a vertex keyed by its key-by, which may be empty, and reports whether that is known to be sound.
func (b *builder) checkKey(n *node, clause string) bool {
	n.Keyed = true
	if clause == "" || n.Input == nil {
		return clause == ""
	}
	at := n.field(n.spec.Operator() + ".key-by")
	items, err := expr.CheckList(clause, scopeOf(n.Input))
	seen := map[string]bool{}
	for _, item := range items {
		text := item.Expr.String()
		switch at := inClause(at, item.Name.Offset); {
		case seen[text]:
			b.report(at, "%.80q is listed twice; list each once", text)
		case readsNoColumn(item.Expr):
			b.report(at, "%.80s is the same in every row, so it tells no keys apart; name a column, in `backticks` if it needs quoting", text)
		}
		seen[text] = true
		n.Key = append(n.Key, item.Expr)
	}
	return b.sound(at, err)
}

func readsNoColumn(e *expr.Expr) bool {
	_, err := expr.CheckList(e.String(), scopeOf(nil))
	return err == nil
}

// column resolves a field that names one column. If kinds are given, it must be of one of them.
func (b *builder) column(at jobspec.Place, name string, schema batch.Schema, kinds ...batch.Kind) int {
	name, ok := b.name(at, name)
	if !ok {
		return noColumn
	}
	index := indexOf(schema, name)
	switch {
	case schema == nil || b.problems.Full():
	case index == noColumn && strings.ContainsAny(name, "(+*/"):
		b.report(at, "unknown column %.80q; this field takes a column's name, and no expression", name)
	case index == noColumn:
		b.report(at, "unknown column %.80q; %s", name, suggest.Hint(name, schema.Names()))
	case kinds != nil && !slices.Contains(kinds, schema[index].Type.Kind):
		wanted := make([]string, len(kinds))
		for i, kind := range kinds {
			wanted[i] = kind.String()
		}
		b.report(at, "column %.80q is %s; choose one of type %s", name, schema[index].Type, strings.Join(wanted, ", "))
	}
	return index
}

// name reads a field that holds one name, with or without backticks.
func (b *builder) name(at jobspec.Place, written string) (name string, ok bool) {
	if !strings.HasPrefix(written, "`") {
		return written, true
	}
	names, err := expr.ParseNames(written)
	if !b.sound(at, err) {
		return "", false
	}
	if len(names) > 1 {
		b.report(inClause(at, names[1].Offset), "this field takes one name; remove the others")
	}
	return names[0].Text, len(names) == 1
}

func indexOf(schema batch.Schema, name string) int {
	return slices.IndexFunc(schema, func(field batch.Field) bool { return field.Name == name })
}

// bounded returns an output to which columns were added, or nil if it has too many.
func (b *builder) bounded(at jobspec.Place, output batch.Schema) batch.Schema {
	if len(output) > expr.MaxColumns {
		b.report(at, "the output would have %d columns, and the limit is %d; drop some with a transform first", len(output), expr.MaxColumns)
		return nil
	}
	return output
}
