package execution

import (
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/protocol"
)

// sampleLog keeps what the rig's taskmanagers have sent to the dispatchers.
type sampleLog struct {
	mu      sync.Mutex
	samples []protocol.Sample
}

func (l *sampleLog) add(sample protocol.Sample) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.samples = append(l.samples, sample)
}

// series returns the values, on all taskmanagers, of a metric's series that have some labels, each as NAME=VALUE.
func (r *rig) series(name string, labels ...string) (values []float64) {
	for _, tm := range r.taskManagers {
		registry := prometheus.NewPedanticRegistry()
		registry.MustRegister(tm.Metrics)
		families, err := registry.Gather()
		r.must(err)
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				matches := 0
				for _, label := range metric.GetLabel() {
					if slices.Contains(labels, label.GetName()+"="+label.GetValue()) {
						matches++
					}
				}
				if family.GetName() == name && matches == len(labels) {
					values = append(values, metric.GetCounter().GetValue()+metric.GetGauge().GetValue())
				}
			}
		}
	}
	return values
}
