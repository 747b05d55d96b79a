package runner

import (
	"fmt"
	"log/slog"
	"strings"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// warnOfRows follows the job's end, since its output alone does not show that rows are missing from it.
func (r *Runner) warnOfRows() {
	latest := r.coordinator.Latest()
	if latest == nil {
		return
	}
	counts := protocol.SumCounts(latest.Parts)
	for _, vertex := range r.plan.Vertices {
		if text := describeRows(vertex, counts[vertex.ID]); text != "" {
			r.turn.Warn(text, r.jobAttr(), slog.String("vertex", vertex.ID))
		}
	}
}

func describeRows(vertex *plan.Vertex, counts protocol.RowCounts) string {
	var clauses []string
	if counts.Late > 0 {
		clauses = append(clauses, rowsWere(counts.Late)+" late"+fateOfLateRows(vertex))
	}
	switch {
	case counts.Bad > 0 && vertex.Errors != nil:
		clauses = append(clauses, rowsWere(counts.Bad)+" bad, and went to "+vertex.Errors.Name)
	case counts.Bad > 0:
		clauses = append(clauses, rowsWere(counts.Bad)+" bad, and skipped (to see such rows, set on-error: route)")
	}
	if counts.Ahead > 0 {
		clauses = append(clauses, rowsWere(counts.Ahead)+" too far in the future to move time on (see max-jump)")
	}
	return strings.Join(clauses, "; ")
}

func fateOfLateRows(vertex *plan.Vertex) string {
	var read, unread []string
	for _, outlet := range vertex.Late {
		if len(outlet.Chained)+len(outlet.Out) > 0 {
			read = append(read, outlet.Name)
		} else {
			unread = append(unread, outlet.Name)
		}
	}
	switch {
	case len(unread) > 0:
		return ", and left out (raise the source's max-delay, or read such rows from " + strings.Join(unread, " and ") + ")"
	case len(read) > 0:
		return ", and went to " + strings.Join(read, " and ")
	}
	return " (raise the source's max-delay)"
}

func rowsWere(count int64) string {
	if count == 1 {
		return "1 row was"
	}
	return fmt.Sprintf("%d rows were", count)
}
