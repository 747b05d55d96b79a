package operatortest

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
)

// Aggregates selects every aggregate function over the EventColumns, in each way that it can be kept.
const Aggregates = "COUNT(*) AS c1, COUNT(n) AS c2, COUNT(DISTINCT word) AS c3, COUNT(DISTINCT n) AS c4, COUNT(*) FILTER (WHERE n > 0) AS c5, " +
	"SUM(60 / n) FILTER (WHERE n <> 0) AS s1, SUM(n) AS s2, SUM(DISTINCT n) AS s3, SUM(price) AS s4, SUM(ratio) AS s5, " +
	"AVG(n) AS a1, AVG(price) AS a2, AVG(ratio) AS a3, MIN(n) AS m1, MAX(n) AS m2, MIN(word) AS m3, MAX(word) AS m4, " +
	"MIN(price) AS m5, MAX(ratio) AS m6, FIRST_VALUE(word) AS f1, LAST_VALUE(n) AS f2"

// Aggregate computes the Aggregates of some events from scratch, as [Text].
func Aggregate(events []Event) string {
	valued := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return e.N == Null })
	var numbers []int64
	var words []string
	var positive, sum, distinctSum, cents, quotients int64
	for _, e := range valued {
		if !slices.Contains(numbers, e.N) {
			numbers, distinctSum = append(numbers, e.N), distinctSum+e.N
		}
		if !slices.Contains(words, e.Word()) {
			words = append(words, e.Word())
		}
		if e.N > 0 {
			positive++
		}
		if e.N != 0 {
			quotients += 60 / e.N
		}
		sum, cents = sum+e.N, cents+e.Cents()
	}
	counts := fmt.Sprint(len(events), len(valued), len(words), len(numbers), positive)
	if len(valued) == 0 {
		return counts + strings.Repeat(" "+null, 16)
	}
	filtered := fmt.Sprint(quotients)
	if slices.Equal(numbers, []int64{0}) {
		filtered = null
	}
	count, least, most := int64(len(valued)), Event{N: slices.Min(numbers)}, Event{N: slices.Max(numbers)}
	return fmt.Sprintf("%s %s %d %d %s %v %d %s %v %d %d %s %s %s %v %s %d", counts, filtered,
		sum, distinctSum, big.NewRat(cents, 100).FloatString(2), float64(sum)/4,
		sum/count, big.NewRat(cents, 100*count).FloatString(6), float64(sum)/4/float64(count),
		least.N, most.N, slices.Min(words), slices.Max(words), big.NewRat(least.Cents(), 100).FloatString(2), most.Ratio(),
		valued[0].Word(), valued[count-1].N)
}
