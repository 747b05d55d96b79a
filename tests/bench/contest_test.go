//go:build bench

package bench

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// contender gives one sample of a figure. A nil one takes no part.
type contender func(*testing.T) float64

// contest is a Markdown table of the medians of two contenders, and their ratio.
type contest struct {
	names  [2]string
	rows   []string
	ratios []float64
}

// newContest prints the table when the test ends.
func newContest(t *testing.T, figure, first, second string) *contest {
	c := &contest{names: [2]string{first, second}}
	t.Cleanup(func() { printTable([]string{figure, first, second, "Ratio"}, c.rows) })
	return c
}

func againstFlink(t *testing.T, figure string) *contest {
	return newContest(t, figure, "Neap", "Flink")
}

// run is [contest.alternate] in a subtest.
func (c *contest) run(t *testing.T, name string, first, second contender) {
	t.Run(name, func(t *testing.T) { c.alternate(t, name, first, second) })
}

// alternate lets a drift of the machine fall on both contenders. It adds a row, unless a run fails.
func (c *contest) alternate(t *testing.T, name string, first, second contender) {
	var samples [2][]float64
	for repetition := range *repetitions {
		for side, sample := range []contender{first, second} {
			if sample == nil {
				continue
			}
			t.Run(c.names[side]+" "+strconv.Itoa(repetition+1), func(t *testing.T) {
				logOtherWork(t)
				samples[side] = append(samples[side], sample(t))
			})
		}
	}
	if !t.Failed() {
		c.add(name, samples)
	}
}

func (c *contest) add(name string, samples [2][]float64) {
	cells := []string{name, "", "", ""}
	for side, taken := range samples {
		if len(taken) > 0 {
			cells[1+side] = threeDigits(median(taken))
		}
	}
	if len(samples[0]) > 0 && len(samples[1]) > 0 {
		ratio := median(samples[0]) / median(samples[1])
		c.ratios, cells[3] = append(c.ratios, ratio), threeDigits(ratio)
	}
	c.rows = append(c.rows, tableRow(cells...))
}

// logOtherWork reports on the rest of a test. It must come before any process starts, since a child counts as the test's own only once it has ended.
func logOtherWork(t *testing.T) {
	began, others := time.Now(), othersCPUSeconds(t)
	t.Cleanup(func() {
		t.Logf("other work took %.2f cores; distrust the figures above 0.2", (othersCPUSeconds(t)-others)/time.Since(began).Seconds())
	})
}

func threeDigits(figure float64) string {
	if figure >= 100 {
		return fmt.Sprintf("%.0f", figure)
	}
	return fmt.Sprintf("%#.3g", figure)
}

func tableRow(cells ...string) string { return "| " + strings.Join(cells, " | ") + " |" }

func printTable(head, rows []string) {
	if len(rows) > 0 {
		fmt.Printf("\n%s\n|%s\n%s\n\n", tableRow(head...), strings.Repeat("---|", len(head)), strings.Join(rows, "\n"))
	}
}
