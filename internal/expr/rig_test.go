package expr

import (
	"flag"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
)

// The properties see the same cases on every run; -rapid.seed=0 draws new ones.
func init() { _ = flag.Set("rapid.seed", "1") }

// sampleSchema has a column or two of every type.
var sampleSchema = schemaOf("i BIGINT, j BIGINT, f DOUBLE, d DECIMAL(12,2), w DECIMAL(38,10), s STRING, b BYTES, p BOOLEAN, q BOOLEAN, ts TIMESTAMP")

var sampleScope = Scope{{Schema: sampleSchema}}

func schemaOf(columns string) (schema batch.Schema) {
	for _, column := range must(ParseColumns(columns)) {
		schema = append(schema, batch.Field{Name: column.Name.Text, Type: column.Type})
	}
	return schema
}

func checkOne(clause string, scope Scope) (*Expr, error) {
	items, err := CheckList(clause, scope)
	if err != nil {
		return nil, err
	}
	return items[0].Expr, nil
}

func mustCheck(t testing.TB, clause string) *Expr {
	t.Helper()
	e, err := checkOne(clause, sampleScope)
	if err != nil {
		t.Fatalf("%s: %v", clause, err)
	}
	return e
}

// rowsOf builds a batch from rows such as "i=1; s='a'". A column that a row leaves out is NULL.
func rowsOf(schema batch.Schema, rows ...string) *batch.Batch {
	b := batch.New(schema)
	for _, row := range rows {
		values := map[string]string{}
		for assignment := range strings.SplitSeq(row, "; ") {
			name, value, _ := strings.Cut(assignment, "=")
			values[name] = value
		}
		for i, field := range schema {
			if value, ok := values[field.Name]; ok {
				b.Columns[i].AppendFrom(must(checkOne("CAST("+value+" AS "+field.Type.String()+")", nil)).value, 0)
			} else {
				b.Columns[i].AppendNull()
			}
		}
	}
	return b
}

// outcomes returns each row's value as a literal, or its failure after an exclamation mark.
func outcomes(program *Program, rows *batch.Batch) []string {
	_, columns, failures := program.Eval(rows, 0)
	texts := make([]string, columns[0].Len())
	for row := range texts {
		texts[row] = literalText(&columns[0], row)
	}
	for _, failure := range failures {
		texts[failure.Row] = "!" + failure.Err.Error()
	}
	return texts
}

// example is an expression, a row, and its value there or a part of its failure after an exclamation mark.
type example struct{ clause, row, want string }

func checkExamples(t *testing.T, examples []example) {
	t.Helper()
	for _, e := range examples {
		got := outcomes(Compile(mustCheck(t, e.clause)), rowsOf(sampleSchema, e.row))[0]
		if cause, fails := strings.CutPrefix(e.want, "!"); got != e.want && (!fails || got[0] != '!' || !strings.Contains(got, cause)) {
			t.Errorf("%s with %s: got %s, want %s", e.clause, e.row, got, e.want)
		}
	}
}

func selectTexts(items []Item) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.Name.Text + ": " + item.Expr.String()
	}
	return strings.Join(texts, "; ")
}
