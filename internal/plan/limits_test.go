package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/plan"
)

// TestAJobMayReachEachLimitButNotPassIt also asks for far more than the limit, where a short job can.
func TestAJobMayReachEachLimitButNotPassIt(t *testing.T) {
	const source = "- {id: v0, source: {generator: {sequence: {select: 'TO_TIMESTAMP_LTZ(i, 3) AS ts'}}, event-time: {column: ts}}}\n"
	job := func(operators ...string) string {
		text := "name: j\nvertices:\n" + source
		for i, operator := range append(operators, "sink: {discard: {}}") {
			text += fmt.Sprintf("- {id: v%d, input: v%d, %s}\n", i+1, i, operator)
		}
		return text
	}
	times := func(count int, operator string) []string { return slices.Repeat([]string{operator}, count) }
	long := "ts IS NOT NULL" + strings.Repeat(" ", 10_300) + "OR TRUE" // 25 of them fit in 256 KiB.
	for _, c := range []struct {
		want      string
		most, far int
		job       func(int) string
	}{
		{"limit of 256 KiB", jobspec.MaxSize, 4 << 20, func(n int) string { return job() + strings.Repeat("#", n-len(job())) }},
		{"the limit is 256", 256, 1000, func(n int) string { return job(times(n-2, "transform: {select: ts}")...) }},
		{"limit of 256 KiB", 25, 250, func(n int) string {
			return job(append([]string{"transform: &t {where: " + long + "}"}, times(n-1, "transform: *t")...)...)
		}},
		{"limit of 256 KiB", 25, 250, func(n int) string {
			return "params: {p: " + long + "}\n" + job(times(n, "transform: {where: '${p}'}")...)
		}},
		{"more than 16 columns read this value", 16, 1000, func(n int) string {
			columns := "whole STRING FROM '$.a'"
			for i := range n - 1 {
				columns += fmt.Sprintf(", c%d STRING FROM '$.a.b'", i)
			}
			return strings.Replace(job(), source, `- {id: v0, source: {file: {path: in, format: json}, columns: "`+columns+"\"}}\n", 1)
		}},
		{"the limit is 10000", 10_000, 1 << 40, func(n int) string {
			return job(fmt.Sprintf("window: {hop: {size: %dms, slide: 1ms}, select: COUNT(*) AS n}", n))
		}},
	} {
		if _, _, err := plan.Compile([]byte(c.job(c.most)), jobspec.Options{}); err != nil {
			t.Errorf("at %d: %v", c.most, err)
		}
		for _, n := range []int{c.most + 1, c.far} {
			text := []byte(c.job(n))
			memtest.AtMost(t, 256<<20, func() {
				if _, _, err := plan.Compile(text, jobspec.Options{}); err == nil || !strings.Contains(err.Error(), c.want) {
					t.Errorf("at %d: got %v, want %q", n, err, c.want)
				}
			})
		}
	}
}
