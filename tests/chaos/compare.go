package chaos

import (
	"fmt"
	"maps"
	"slices"
)

// difference sorts the rows that are amiss. A wrong row is one that should not exist at all.
type difference struct{ lost, repeated, wrong []string }

// compare ignores order. No row is wanted twice.
func compare(got, want []string) difference {
	var d difference
	seen := make(map[string]int, len(want))
	for _, row := range got {
		seen[row]++
	}
	for _, row := range want {
		if seen[row] == 0 {
			d.lost = append(d.lost, row)
		}
		for range seen[row] - 1 {
			d.repeated = append(d.repeated, row)
		}
		delete(seen, row)
	}
	d.wrong = slices.Sorted(maps.Keys(seen))
	return d
}

func (d difference) isNone() bool { return len(d.lost)+len(d.repeated)+len(d.wrong) == 0 }

func (d difference) String() string {
	describe := func(rows []string, how string) string {
		if len(rows) == 0 {
			return "0 " + how
		}
		return fmt.Sprintf("%d %s such as %q", len(rows), how, rows[:min(5, len(rows))])
	}
	return describe(d.lost, "lost") + ", " + describe(d.repeated, "repeated") + ", " + describe(d.wrong, "wrong")
}
