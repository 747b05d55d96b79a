package postgres

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
)

func textTable(names ...string) *table {
	t := &table{name: "public.t"}
	for _, name := range names {
		t.columns = append(t.columns, &column{
			Name: name, Quoted: `"` + name + `"`, Type: "text", Declared: "text", Modifier: -1, MayInsert: true, MayUpdate: true, MaySelect: true,
		})
	}
	return t
}

func textInput(names ...string) (input batch.Schema) {
	for _, name := range names {
		input = append(input, batch.Field{Name: name, Type: batch.Type{Kind: batch.String}})
	}
	return input
}

func TestLetterCaseCountsOnlyWhereItTellsColumnsApart(t *testing.T) {
	to, problems := match(textTable("userid", "a", "A"), textInput("userId", "A"), nil)
	if want := `COPY public.t ("userid", "A") FROM STDIN`; len(problems) > 0 || to.statement.sql != want {
		t.Errorf("got %s and %q, want %s", to.statement.sql, problems, want)
	}
	_, problems = match(textTable("ab", "AB", "c"), textInput("Ab", "c", "C"), nil)
	if len(problems) != 2 || !strings.Contains(problems[0], `no column "Ab"`) || !strings.Contains(problems[1], `"c" and "C" both go to`) {
		t.Errorf("got %q", problems)
	}
}

func TestANullKeyNeedsAnIndexThatTakesNullsForEqual(t *testing.T) {
	for _, equal := range []bool{false, true} {
		keyed := textTable("k")
		keyed.indexes = []uniqueIndex{{Columns: []string{"k"}, NullsAreEqual: equal}}
		to, problems := match(keyed, textInput("k"), []int{0})
		err := to.admit(&batch.Batch{Columns: []batch.Column{null(batch.String)}})
		if len(problems) > 0 || (err == nil) != equal {
			t.Errorf("with NullsAreEqual %t, got %q and %v", equal, problems, err)
		}
	}
}
