package expr

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/batch"
)

func TestLex(t *testing.T) {
	got, err := lex("größe<>1.5e3 -- why\n|| 'it''s' /* not */ `a``b`.c[.5]<=''")
	want := []token{
		{wordToken, "größe", 0}, {symbolToken, "<>", 7}, {numberToken, "1.5e3", 9}, {symbolToken, "||", 22},
		{stringToken, "it's", 25}, {quotedNameToken, "a`b", 43}, {symbolToken, ".", 49}, {wordToken, "c", 50},
		{symbolToken, "[", 51}, {numberToken, ".5", 52}, {symbolToken, "]", 54}, {symbolToken, "<=", 55},
		{stringToken, "", 57}, {endToken, "", 59},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(token{})); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseNames(t *testing.T) {
	got, err := ParseNames("date, time,count,\n `car id`")
	if diff := cmp.Diff([]Name{{"date", 0}, {"time", 6}, {"count", 11}, {"car id", 19}}, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestParseColumns(t *testing.T) {
	got, err := ParseColumns("from string from 'it''s', format DECIMAL(12, 2)")
	want := []Column{
		{Name: Name{"from", 0}, Type: batch.Type{Kind: batch.String}, From: "it's", FromOffset: 17},
		{Name: Name{"format", 26}, Type: batch.Type{Kind: batch.Decimal, Precision: 12, Scale: 2}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestColumnOptionsComeInAnyOrder(t *testing.T) {
	got, err := ParseColumns("a INT metadata FORMAT 'f' FROM 'b'")
	want := []Column{{
		Name: Name{"a", 0}, Type: batch.Type{Kind: batch.BigInt},
		Metadata: true, MetadataOffset: 6, Format: "f", FormatOffset: 22, From: "b", FromOffset: 31,
	}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTypes(t *testing.T) {
	for written, want := range map[string]string{
		"boolean": "BOOLEAN", "BIGINT": "BIGINT", "INT": "BIGINT", "Integer": "BIGINT", "DOUBLE": "DOUBLE", "FLOAT": "DOUBLE",
		"STRING": "STRING", "VARCHAR": "STRING", "VARCHAR(20)": "STRING", "BYTES": "BYTES", "TIMESTAMP": "TIMESTAMP",
		"TIMESTAMP(3)": "TIMESTAMP", "DECIMAL(5)": "DECIMAL(5,0)", "DECIMAL(18,18)": "DECIMAL(18,18)",
	} {
		if got, err := ParseColumns("a " + written); err != nil || got[0].Type.String() != want {
			t.Errorf("%s: got %v, %v, want %s", written, got, err, want)
		}
	}
}

// expectError checks that parsing fails at the § of a clause.
func expectError[T any](t *testing.T, parse func(string) (T, error), marked, want string) {
	t.Helper()
	before, after, _ := strings.Cut(marked, "§")
	_, err := parse(before + after)
	if got, ok := errors.AsType[*Error](err); !ok || got.Offset != len(before) || !strings.Contains(got.Message, want) {
		t.Errorf("%.60s: got %#v, want %q at %d", marked, err, want, len(before))
	}
}

func TestNameErrors(t *testing.T) {
	for marked, want := range map[string]string{
		"§":           "expected a column name, found the end",
		"a,§ \n":      "expected a column name, found the end",
		"a §b":        `expected a comma or the end, found "b"`,
		"lower§(a)":   `found "("`,
		"§'a'":        "`backticks` quote a name",
		"car§-id":     "needs `backticks`",
		"a, §\"b\"":   "double quotes mean nothing",
		"a§;":         "unexpected character ';'",
		"§``":         "must not be empty",
		"a, §`b``":    "is not closed",
		"a §/* never": "no closing */",
	} {
		expectError(t, ParseNames, marked, want)
	}
	expectError(t, ParseNames, strings.Repeat("a,", MaxColumns)+"§a", "more than 1024 columns")
}

func TestColumnErrors(t *testing.T) {
	for marked, want := range map[string]string{
		"a§, b BIGINT":                `expected the type of "a", found ","`,
		"a §BIGNIT":                   `unknown type "BIGNIT"; did you mean "BIGINT"?`,
		"a §BLOB":                     `the choices are "BOOLEAN"`,
		"a BIGINT §b DOUBLE":          "expected a comma",
		"a BIGINT§(8)":                "BIGINT takes no size",
		"a TIMESTAMP§(6)":             "holds milliseconds",
		"a DECIMAL§(39,2)":            "1 to 38 digits, not 39",
		"a DECIMAL§(2,3)":             "must not exceed its precision",
		"a DECIMAL§(3,2,1)":           "a precision and a scale",
		"a DECIMAL(§1.5)":             "expected a whole number",
		"a DECIMAL(12§":               `expected ")"`,
		"a STRING FROM §b":            "in single quotes",
		"a STRING FROM §''":           "in single quotes",
		"a STRING FROM §'b":           "is not closed",
		"a TIMESTAMP FORMAT §yyyy-MM": "a pattern in single quotes",
		"a INT METADATA §metadata":    "this column has METADATA already",
	} {
		expectError(t, ParseColumns, marked, want)
	}
}
