package plan

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/suggest"
)

func (b *builder) checkLookup(n *node) {
	spec, columnsAt := n.spec.Lookup, n.field("lookup.columns")
	definitions := b.definitions(columnsAt, spec.Columns)
	n.Lookup = &Lookup{Artifact: spec.Artifact, OnMissing: spec.OnMissing, Table: Records{
		Format:     spec.Format,
		Dialect:    spec.Dialect,
		Zone:       b.zone(n.field("lookup.time-zone"), spec.TimeZone),
		Columns:    b.textColumns(columnsAt, definitions, spec.Format, nil),
		TimeColumn: noColumn,
	}}
	table := n.Lookup.Table.Schema()
	if !b.checkLookupKey(n, table) {
		return
	}
	output, clash := slices.Clone(n.Input), false
	for i, field := range table {
		switch {
		case slices.Contains(n.Lookup.TableKey, i):
		case indexOf(n.Input, field.Name) != noColumn:
			clash = true
			b.report(inClause(columnsAt, definitions[i].Name.Offset),
				"the input has a column %.80q too; give this one another name, with FROM '%.80[1]s' to say where it is read", field.Name)
		default:
			n.Lookup.Added = append(n.Lookup.Added, i)
			output = append(output, field)
		}
	}
	if !clash {
		n.Output = b.bounded(columnsAt, output)
	}
}

// checkLookupKey reports whether the key is known to be sound.
func (b *builder) checkLookupKey(n *node, table batch.Schema) bool {
	at, lookup := n.field("lookup.key-by"), n.Lookup
	pairs, err := expr.ParsePairs(n.spec.Lookup.KeyBy)
	if !b.sound(at, err) || n.Input == nil || table == nil {
		return false
	}
	for _, pair := range pairs {
		ours, theirs := b.keyColumn(at, pair.Left, "input", n.Input), b.keyColumn(at, pair.Right, "table", table)
		switch {
		case ours == noColumn || theirs == noColumn:
		case slices.Contains(lookup.TableKey, theirs):
			b.report(inClause(at, pair.Right.Offset), "the table's column %.80q is listed twice; list each once", pair.Right.Text)
		case n.Input[ours].Type != table[theirs].Type:
			b.report(inClause(at, pair.Left.Offset), "the input's %.80q is %s, but the table's %.80q is %s; give the table's column the input's type",
				pair.Left.Text, n.Input[ours].Type, pair.Right.Text, table[theirs].Type)
		default:
			lookup.InputKey, lookup.TableKey = append(lookup.InputKey, ours), append(lookup.TableKey, theirs)
		}
	}
	return len(lookup.TableKey) == len(pairs)
}

func (b *builder) keyColumn(at jobspec.Place, name expr.Name, side string, schema batch.Schema) int {
	index := indexOf(schema, name.Text)
	if index == noColumn && !b.problems.Full() {
		b.report(inClause(at, name.Offset), "the %s has no column %.80q; %s (if the two names differ, write input_column = table_column)",
			side, name.Text, suggest.Hint(name.Text, schema.Names()))
	}
	return index
}
