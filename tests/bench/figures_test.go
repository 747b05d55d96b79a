//go:build bench

package bench

import (
	"fmt"
	"slices"
	"strings"
)

// runFigures is one repetition of KeyedCount. The names in JSON are those that Flink's harness prints.
type runFigures struct {
	exactness
	Steps []stepFigures `json:"steps"`
	// peakMegabytes is the highest RSS of any of Neap's taskmanagers.
	peakMegabytes float64
}

type exactness struct {
	// WrongCounts counts results, and Missing the records without one.
	WrongCounts int `json:"wrong_counts"`
	Missing     int `json:"missing"`
}

type stepFigures struct {
	Step string `json:"step"`
	// Running is from the action until every subtask of the new parallelism has sent a result.
	Running float64 `json:"running_s"`
	// Pause is the longest time without any result.
	Pause float64 `json:"pause_s"`
	// MaxDelay is the longest time from a record being due to its first result.
	MaxDelay float64 `json:"max_delay_s"`
	// Replayed counts the results that had come before.
	Replayed float64 `json:"replayed"`
}

func (f stepFigures) String() string {
	return fmt.Sprintf("%s: running_s %.2f, pause_s %.3f, max_delay_s %.3f, replayed %.0f", f.Step, f.Running, f.Pause, f.MaxDelay, f.Replayed)
}

func medianOf(steps []stepFigures, figure func(stepFigures) float64) float64 {
	var samples []float64
	for _, step := range steps {
		samples = append(samples, figure(step))
	}
	return median(samples)
}

var columns = []struct {
	name, format string
	figure       func(stepFigures) float64
}{
	{"running_s", "%.2f", func(f stepFigures) float64 { return f.Running }},
	{"pause_s", "%.3f", func(f stepFigures) float64 { return f.Pause }},
	{"max_delay_s", "%.3f", func(f stepFigures) float64 { return f.MaxDelay }},
	{"replayed", "%.0f", func(f stepFigures) float64 { return f.Replayed }},
}

// comparison is the rows of a Markdown table of medians.
type comparison []string

// add gives each kind of step a row. One that a run takes several times has as many more samples.
func (c *comparison) add(size string, steps []string, neap, flink []stepFigures) {
	for place, step := range steps {
		if slices.Index(steps, step) < place {
			continue
		}
		row := fmt.Sprintf("| %s | %s |", size, step)
		for _, column := range columns {
			for _, engine := range [][]stepFigures{neap, flink} {
				samples := slices.DeleteFunc(slices.Clone(engine), func(f stepFigures) bool { return f.Step != step })
				if len(samples) > 0 && (step != "steady" || column.name != "running_s") {
					row += " " + fmt.Sprintf(column.format, medianOf(samples, column.figure))
				}
				row += " |"
			}
		}
		*c = append(*c, row)
	}
}

func (c comparison) String() string {
	head := "| State | Step |"
	for _, column := range columns {
		head += fmt.Sprintf(" `%s`: Neap | Flink |", column.name)
	}
	return fmt.Sprintf("\n%s\n|%s\n%s\n\n", head, strings.Repeat("---|", 2+2*len(columns)), strings.Join(c, "\n"))
}
