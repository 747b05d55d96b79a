package expr

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/batch"
)

func readReference() string {
	return strings.ReplaceAll(string(must(os.ReadFile("../../docs/functions.md"))), `\|`, "|")
}

// firstCells returns the first cell of each row of the tables in a text.
func firstCells(text string) (cells []string) {
	for _, match := range regexp.MustCompile("(?m)^\\| (`.*?`|[^|`]+) \\|").FindAllStringSubmatch(text, -1) {
		cells = append(cells, match[1])
	}
	return cells
}

func TestTheExamplesInTheReferenceAreTrue(t *testing.T) {
	reference := readReference()
	examples := regexp.MustCompile("`([^`]+)` → (?:`([^`]+)`|error)").FindAllStringSubmatch(reference, -1)
	if len(examples) == 0 || len(examples) != strings.Count(reference, "→") {
		t.Fatalf("read %d examples at %d arrows", len(examples), strings.Count(reference, "→"))
	}
	for _, example := range examples {
		clause, want := example[1], example[2]
		e, err := checkOne(clause, nil)
		switch {
		case err != nil && (want != "" || !strings.Contains(err.Error(), "cannot compute")):
			t.Errorf("%s: %v", clause, err)
		case err == nil && literalText(e.value, 0) != want:
			t.Errorf("%s is %s, not %s", clause, literalText(e.value, 0), want)
		}
	}
}

func TestTheReferenceHasARowForEachFunctionAndNoOther(t *testing.T) {
	rows := strings.ReplaceAll(strings.Join(firstCells(readReference()), "\n"), "[NOT] ", "")
	names := slices.Collect(maps.Keys(functions))
	for _, aggregator := range aggregators {
		names = append(names, string(aggregator))
	}
	for _, name := range names {
		if !mentions(rows, name) {
			t.Errorf("%s has no row", name)
		}
	}
	for _, match := range regexp.MustCompile(`\b([A-Z][A-Z0-9_]*)\(`).FindAllStringSubmatch(rows, -1) {
		if name := match[1]; !slices.Contains(names, name) && name != batch.Decimal.String() {
			t.Errorf("%s has a row but does not exist", name)
		}
	}
}

func TestTheReferenceListsEachDifferenceFromFlink(t *testing.T) {
	var marked []string
	for _, c := range loadFlinkCases(t) {
		marked = append(marked, c.marks...)
	}
	slices.Sort(marked)
	_, section, _ := strings.Cut(readReference(), "\n| Difference |")
	if diff := cmp.Diff(slices.Compact(marked), slices.Sorted(slices.Values(firstCells(section)))); diff != "" {
		t.Errorf("-marked in the cases +listed in the reference:\n%s", diff)
	}
}
