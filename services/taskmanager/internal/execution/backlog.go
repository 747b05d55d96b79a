package execution

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const backlogInterval = time.Second

// NewBacklogGauge returns the metric for Host.Backlog, which the caller registers.
func NewBacklogGauge() *prometheus.GaugeVec {
	return prometheus.NewGaugeVec(prometheus.GaugeOpts{
		Name: "neap_source_backlog_records",
		Help: "Messages that wait to be read in the splits of a source that are on this taskmanager.",
	}, []string{"job", "vertex"})
}

// backlogOf is by vertex, and nil if no source knows its own.
func backlogOf(sources map[string]connector.Source) (backlog map[string]int64) {
	for vertex, source := range sources {
		if behind, knows := source.(connector.Backlogged); knows {
			if backlog == nil {
				backlog = map[string]int64{}
			}
			backlog[vertex] = behind.Backlog()
		}
	}
	return backlog
}

// gaugeBacklog runs until the tasks halt.
func (d *deployer) gaugeBacklog() {
	for backlog := backlogOf(d.sources); backlog != nil; backlog = backlogOf(d.sources) {
		for vertex, records := range backlog {
			d.host.Backlog.WithLabelValues(string(d.run.Job), vertex).Set(float64(records))
		}
		if connector.Sleep(d.tasksCtx, backlogInterval) != nil {
			for vertex := range backlog { // Its splits may be going elsewhere.
				d.host.Backlog.DeleteLabelValues(string(d.run.Job), vertex)
			}
			return
		}
	}
}
