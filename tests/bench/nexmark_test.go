//go:build bench

package bench

import (
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

var auctionScale = flag.Float64("auction-scale", 1, "a factor for the length of each Nexmark job's input")

// Each job reads a start of the same stream, of about 240 bytes an event, that takes Flink about half a minute on two cores.
var nexmarkJobs = []struct {
	name   string
	events float64
}{{"filter", 16e6}, {"hottest", 10e6}, {"sessions", 10e6}, {"dedupe", 5e6}, {"join", 9e6}}

// TestNexmark charges Neap for the whole of each job, and Flink only for the part in which it is warm.
func TestNexmark(t *testing.T) {
	neap, table := twoSlots(t), againstFlink(t, "M records per CPU-second")
	for _, job := range nexmarkJobs {
		t.Run(job.name, func(t *testing.T) {
			events := writeEvents(t, int(job.events**auctionScale), appendAuctionEvent)
			var outputs agreement
			table.alternate(t, job.name, func(t *testing.T) float64 {
				c := neap.start(t, events.folder)
				output := filepath.Join(c.Dir, "results")
				whole := c.runToEnd(jobFile(t, job.name+".yaml"), harness.Params{"input": events.folder, "output": output}, events.records)
				outputs.require(t, digestOf(t, output))
				return whole.millionsPerCPUSecond()
			}, ifFlink(t, func(t *testing.T) float64 {
				output, readings := runSQL(t, "auctions.table.sql", job.name+".sql", events)
				outputs.require(t, output)
				return afterWarmUp(t, readings, events).millionsPerCPUSecond()
			}))
		})
	}
	if len(table.ratios) > 0 {
		table.rows = append(table.rows,
			tableRow(fmt.Sprintf("Geometric mean of %d", len(table.ratios)), "", "", threeDigits(geometricMean(table.ratios))),
			tableRow("Minimum", "", "", threeDigits(slices.Min(table.ratios))))
	}
}

func geometricMean(samples []float64) float64 {
	product := 1.0
	for _, sample := range samples {
		product *= sample
	}
	return math.Pow(product, 1/float64(len(samples)))
}
