package format_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
)

func TestADecimalMarkIsNeverGuessed(t *testing.T) {
	const inDoubt, contrary, noNumber = "either decimals or thousands", "decimal mark is taken to be", "not a number"
	for _, c := range []struct {
		delimiter, mark string
		// cells are separated by slashes. Want has the values of the good ones, and refusal what is wrong with the others.
		cells, want, refusal string
	}{
		{",", "", "1.234", "1.234", ""},
		{",", "", "1,234/1.5", "1.5", inDoubt},
		{",", "", "1,234/1,234.5", "1234.0 1234.5", ""},
		{",", "", "1,234/1,234,567", "1234.0 1234567.0", ""},
		{",", "", "1,234/1,5/1.234", "1.234 1.5", inDoubt},
		{",", "", "1.234/1.5/1,5", "1.234 1.5", contrary},
		{";", "", "1.234/1,234/7", "7.0", inDoubt},
		{"\t", "", "1.234/0.123", "1.234 0.123", ""},
		{";", "", "1,234/1234,567/-,5/1,5E2", "1.234 1234.567 -0.5 150.0", ""},
		{";", "", "1.234/1.234,5", "1234.0 1234.5", ""},
		{";", "", "1.234/1,234/1,5/2.5", "1.5 2.5", inDoubt},
		{";", "", "1 234/1'234.5/\u22127/NaN", `1234.0 1234.5 -7.0 "NaN"`, ""},
		{";", "", "1,23,4/12 34/1.234,5.6/1 234.567,8/,", "", noNumber},
		{";", ".", "1.234/1,234/1,5", "1.234 1234.0", contrary},
		{",", ",", "1.234/1,234/0.123", "1234.0 1.234", contrary},
	} {
		spec := source(jobspec.CSV, "v DOUBLE")
		spec.Dialect.DecimalMark = c.mark
		input := "z" + c.delimiter + "v\n"
		for cell := range strings.SplitSeq(c.cells, "/") {
			input += c.delimiter + `"` + cell + "\"\n"
		}
		got := wantSameInPieces(t, spec, input)
		if values := replace(got.Rows, `{"v":`, "", "}", ""); values != c.want || (c.refusal == "") != (got.Bad == nil) {
			t.Errorf("%q: got %s and refused %q, want %s", input, values, got.Bad, c.want)
		}
		for _, reason := range got.Reasons {
			if !strings.Contains(reason, c.refusal) {
				t.Errorf("%q: error lacks %q: %s", input, c.refusal, reason)
			}
		}
	}
}

func TestADecimalMarkLeavesTheNumbersOfJSONAlone(t *testing.T) {
	spec := source(jobspec.JSON, "a DOUBLE, b DECIMAL(9,3), c BIGINT")
	spec.Dialect.DecimalMark = ","
	wantRows(t, spec, `{"a":1.234,"b":"1.234,5","c":1E+12}`, `{"a":1.234,"b":1234.500,"c":1000000000000}`)
}

func TestOneColumnWithDecimalCommas(t *testing.T) {
	spec := source(jobspec.CSV, "v DOUBLE")
	wantRefusal(t, spec, "v\n1,5\n", `set decimal-mark: ","`)
	spec.Dialect.DecimalMark = ","
	wantRows(t, spec, "v\n1,5\n", `{"v":1.5}`)
}
