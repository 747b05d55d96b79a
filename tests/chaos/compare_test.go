package chaos

import "testing"

func TestTheComparisonFindsEachKindOfRowAmiss(t *testing.T) {
	want := []string{"a", "b", "c"}
	if d := compare([]string{"c", "a", "b"}, want); !d.isNone() {
		t.Errorf("in another order: %s", d)
	}
	for says, got := range map[string][]string{
		`1 lost such as ["b"], 0 repeated, 0 wrong`:               {"a", "c"},
		`0 lost, 1 repeated such as ["a"], 0 wrong`:               {"a", "b", "c", "a"},
		`0 lost, 0 repeated, 1 wrong such as ["d"]`:               {"a", "b", "c", "d"},
		`1 lost such as ["c"], 1 repeated such as ["b"], 0 wrong`: {"a", "b", "b"},
	} {
		if d := compare(got, want); d.isNone() || d.String() != says {
			t.Errorf("%q: got %s, want %s", got, d, says)
		}
	}
}
