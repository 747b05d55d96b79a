package execution

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/protocol"
)

// NewAmissCounter returns the metric for Host.Amiss, which the caller registers.
func NewAmissCounter() *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "neap_task_rows_amiss_total",
		Help: "Rows that a vertex found late, bad or too far ahead on this taskmanager, since the job last restarted.",
	}, []string{"job", "vertex", "kind"})
}

func (e *Execution) countAmiss(vertex string, added protocol.RowCounts) {
	add := func(kind string, rows int64) {
		if rows > 0 {
			e.host.Amiss.WithLabelValues(string(e.run.Job), vertex, kind).Add(float64(rows))
		}
	}
	add("late", added.Late)
	add("bad", added.Bad)
	add("ahead", added.Ahead)
}

func (e *Execution) dropMetrics() {
	job := prometheus.Labels{"job": string(e.run.Job)}
	e.host.Records.DeletePartialMatch(job)
	e.host.Amiss.DeletePartialMatch(job)
}
