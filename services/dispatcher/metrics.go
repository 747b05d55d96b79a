package dispatcher

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// scrapeTimeout bounds the wait for a machine that has exited.
const scrapeTimeout = 2 * time.Second

var (
	leading         = prometheus.NewDesc("neap_dispatcher_leader", "1 on the dispatcher that leads, which alone has the cluster's figures.", nil, nil)
	advisedWorkers  = prometheus.NewDesc("neap_advised_taskmanagers", "Taskmanagers that the cluster needs.", nil, nil)
	liveWorkers     = prometheus.NewDesc("neap_taskmanagers", "Taskmanagers that it has, without those that are draining.", nil, nil)
	allSlots        = prometheus.NewDesc("neap_slots", "Slots of all its taskmanagers.", nil, nil)
	freeSlots       = prometheus.NewDesc("neap_slots_free", "Slots that no job has.", nil, nil)
	advisedJobSlots = prometheus.NewDesc("neap_job_advised_slots", "Slots that a job needs.", []string{"job_id"}, nil)
)

// scrape asks the machine for its figures, or nil if it does not lead. It has room for the answer.
type scrape chan *figures

type figures struct {
	cluster protocol.Cluster
	advice  protocol.Advice
}

// IsEvent implements machine.Event.
func (scrape) IsEvent() {}

func (s scrape) answer(l *leader) machine.Command[Env] {
	var known *figures
	if l != nil && l.slots != nil {
		known = &figures{cluster: l.slots.Cluster(), advice: l.advice()}
	}
	return func(Env) { s <- known }
}

// collector is a prometheus.Collector of the machine that it posts to.
type collector func(machine.Event)

func (collector) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{leading, advisedWorkers, liveWorkers, allSlots, freeSlots, advisedJobSlots} {
		to <- desc
	}
}

func (post collector) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	answer := make(scrape, 1)
	post(answer)
	var known *figures
	select {
	case known = <-answer:
	case <-time.After(scrapeTimeout): //nolint:forbidigo // This is outside the machine.
	}
	if known == nil {
		gauge(leading, 0)
		return
	}
	var slots, free int
	for _, taskManager := range known.cluster.TaskManagers {
		slots, free = slots+taskManager.Slots, free+taskManager.FreeSlots
	}
	gauge(leading, 1)
	gauge(advisedWorkers, known.advice.TaskManagers)
	gauge(liveWorkers, known.advice.CurrentTaskManagers)
	gauge(allSlots, slots)
	gauge(freeSlots, free)
	for _, job := range known.advice.Jobs {
		gauge(advisedJobSlots, job.Slots, string(job.Job))
	}
}
