package catalog_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/catalog"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
)

// TestOperatorsGiveTheSameInPieces has each condition or argument read a column, and then make it so long that the batch is cut up.
func TestOperatorsGiveTheSameInPieces(t *testing.T) {
	const count = 36
	for _, job := range []string{
		"transform: {where: 'SIZE(n) > 3', select: 'SIZE(n) AS size'}",
		"aggregate: {key-by: k, select: 'SUM(SIZE(n)) AS total'}",
		"aggregate: {key-by: k, over: 5ms, select: 'SUM(SIZE(n)) AS total'}",
		"window: {key-by: k, tumble: 10ms, select: 'SUM(SIZE(n)) AS total'}",
		"join: {type: left, condition: 'a.k = b.k AND SIZE(a.n) > b.k + 20', within: {from: 0ms, to: 0ms}, select: 'a.n, b.n AS m'}",
	} {
		run := func(size *strings.Replacer) []string {
			vertex := operatortest.Vertex(t, "k BIGINT, n BIGINT, ts TIMESTAMP", true, size.Replace(job))
			rig := operatortest.New(t, vertex, func(setup operator.Setup) operator.Operator {
				made, err := catalog.Library{}.New(setup)
				if err != nil {
					t.Fatal(err)
				}
				return made
			})
			rows := batch.New(vertex.Input)
			for n := range int64(count) {
				rows.Columns[0].AppendInt(n % 2)
				rows.Columns[1].AppendInt(n)
				rows.Columns[2].AppendInt(n)
				rows.Times = append(rows.Times, n)
			}
			if rig.Feed(0, rows); vertex.Join != nil {
				rig.Feed(1, rows)
			}
			rig.Advance(batch.EndOfTime)
			return rig.Output
		}
		want := run(strings.NewReplacer("SIZE", ""))
		const large = "IF(REPEAT(''x'', 1000000 + %[1]s) IS NULL, 0, %[1]s)"
		got := run(strings.NewReplacer("SIZE(n)", fmt.Sprintf(large, "n"), "SIZE(a.n)", fmt.Sprintf(large, "a.n")))
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", job, got, want)
		}
	}
}
