package execution

import (
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/protocol"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("neap_"+name, help, labels, nil)
}

var (
	subtaskLabels = []string{"job_id", "vertex", "subtask"}

	recordsIn     = describe("task_records_in_total", "Records that a vertex took, or a source read.", subtaskLabels...)
	recordsOut    = describe("task_records_out_total", "Records that a vertex gave to its main output, or a sink wrote.", subtaskLabels...)
	rowsAmiss     = describe("task_rows_amiss_total", "Rows that a vertex found late, bad or too far ahead.", "job_id", "vertex", "subtask", "kind")
	busyTime      = describe("task_busy_seconds_total", "Time that the chain which starts at this vertex worked.", subtaskLabels...)
	stalledTime   = describe("task_backpressured_seconds_total", "Time that it waited for room downstream or in a sink.", subtaskLabels...)
	taskWatermark = describe("task_watermark_timestamp_seconds", "Its watermark, while it holds event time.", subtaskLabels...)
	sourceBacklog = describe("source_backlog_records", "Messages that wait to be read in a source's splits on this taskmanager.", "job_id", "vertex")
	blocked       = describe("connector_blocked", "1 while a source or a sink cannot use its system, and keeps trying.", "job_id", "vertex")
	offeredSlots  = describe("taskmanager_slots", "Slots that this taskmanager offers.")
	stateHeld     = describe("taskmanager_state_bytes", "State that its tasks hold.")
	stateAllowed  = describe("taskmanager_state_budget_bytes", "State that they may hold, or 0 for no limit.")
)

// Metrics is a prometheus.Collector of a taskmanager's tasks. It reads their gauges when it is asked,
// so a subtask's series begin and end with its deployment.
type Metrics struct {
	slots       int
	stateBudget int64

	mu sync.Mutex
	// shown has a job's newest execution to have started its tasks. Two would have series with the same labels.
	shown map[protocol.JobID]*watch
}

// NewMetrics returns those of a taskmanager with no tasks.
func NewMetrics(slots int, stateBudget int64) *Metrics {
	return &Metrics{slots: slots, stateBudget: stateBudget, shown: map[protocol.JobID]*watch{}}
}

func (m *Metrics) show(w *watch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shown[w.run.Job] = w
}

// hide takes nil for an execution whose tasks never started.
func (m *Metrics) hide(w *watch) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if w != nil && m.shown[w.run.Job] == w {
		delete(m.shown, w.run.Job)
	}
}

// Describe implements prometheus.Collector.
func (*Metrics) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		recordsIn, recordsOut, rowsAmiss, busyTime, stalledTime, taskWatermark, sourceBacklog, blocked, offeredSlots, stateHeld, stateAllowed,
	} {
		to <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(to chan<- prometheus.Metric) {
	m.mu.Lock()
	shown := slices.Collect(maps.Values(m.shown))
	m.mu.Unlock()
	var stateBytes int64
	for _, w := range shown {
		for _, t := range w.tasks {
			sample := t.gauge.Read(0).TaskSample
			stateBytes += sample.StateBytes
			series(to).task(string(w.run.Job), sample)
		}
		series(to).connectors(w)
	}
	series(to).gauge(offeredSlots, float64(m.slots))
	series(to).gauge(stateHeld, float64(stateBytes))
	series(to).gauge(stateAllowed, float64(m.stateBudget))
}

// series needs no check of its labels, since ids have been through JSON and so are UTF-8.
type series chan<- prometheus.Metric

func (s series) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
}

func (s series) counter(desc *prometheus.Desc, value float64, labels ...string) {
	s <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...)
}

func (s series) task(job string, sample protocol.TaskSample) {
	subtask := strconv.Itoa(sample.Subtask)
	s.counter(busyTime, sample.Busy.Seconds(), job, sample.Chain(), subtask)
	s.counter(stalledTime, (sample.Stalled + sample.Full).Seconds(), job, sample.Chain(), subtask)
	if sample.Watermark != nil && !sample.Idle {
		s.gauge(taskWatermark, float64(*sample.Watermark)/1000, job, sample.Chain(), subtask)
	}
	for _, v := range sample.Vertices {
		s.counter(recordsIn, float64(v.In), job, v.ID, subtask)
		s.counter(recordsOut, float64(v.Out), job, v.ID, subtask)
		s.counter(rowsAmiss, float64(v.Late), job, v.ID, subtask, "late")
		s.counter(rowsAmiss, float64(v.Bad), job, v.ID, subtask, "bad")
		s.counter(rowsAmiss, float64(v.Ahead), job, v.ID, subtask, "ahead")
	}
}

func (s series) connectors(w *watch) {
	job, reasons, seen := string(w.run.Job), w.progress().Blocked, map[string]bool{}
	for vertex, records := range backlogOf(w.sources) {
		s.gauge(sourceBacklog, float64(records), job, vertex)
	}
	for _, t := range w.tasks {
		for _, vertex := range t.chain.Vertices {
			if seen[vertex.ID] || vertex.Source == nil && vertex.Sink == nil {
				continue
			}
			var value float64
			if seen[vertex.ID] = true; reasons[vertex.ID] != "" {
				value = 1
			}
			s.gauge(blocked, value, job, vertex.ID)
		}
	}
}
