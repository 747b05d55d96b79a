package jobmaster

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/services/jobmaster/internal/runner"
)

func describeJob(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("neap_job_"+name, help, append([]string{"job_id"}, labels...), nil)
}

var (
	jobsHeld = prometheus.NewDesc("neap_jobmaster_jobs", "Jobs that this jobmaster runs.", nil, nil)

	jobInfo       = describeJob("info", "1 for each job that this jobmaster runs.", "name", "status", "scheduler_state")
	submittedAt   = describeJob("submitted_timestamp_seconds", "When the job was submitted.")
	parallelism   = describeJob("parallelism", "Subtasks of a vertex, or 0 while the job has no deployment.", "vertex")
	slotsGranted  = describeJob("slots_granted", "Slots that the job may use.")
	slotsNeeded   = describeJob("slots_needed", "The fewest slots that the job can run on.")
	slotsWanted   = describeJob("slots_wanted", "The most slots that the job can use.")
	restarts      = describeJob("restarts_total", "Restarts that followed a failure.")
	rescales      = describeJob("rescales_total", "Deployments that followed no failure, other than the first.")
	rescalePause  = describeJob("last_rescale_pause_seconds", "How long no records flowed in the last rescale or upgrade.")
	recoveryPause = describeJob("last_recovery_pause_seconds", "How long it took from noticing the last failure until all tasks ran again.")

	checkpointsCompleted = describeJob("checkpoints_completed_total", "Checkpoints that completed.")
	checkpointsFailed    = describeJob("checkpoints_failed_total", "Checkpoints that failed, or that a restart cut short.")
	checkpointInterval   = describeJob("checkpoint_interval_seconds", "The time between periodic checkpoints, or 0 if there are none.")
	checkpointAt         = describeJob("last_checkpoint_timestamp_seconds", "When the last checkpoint completed.")
	checkpointDuration   = describeJob("last_checkpoint_duration_seconds", "How long the last checkpoint took.")
	checkpointState      = describeJob("last_checkpoint_state_bytes", "The size of all the state in the last checkpoint.")
	checkpointWritten    = describeJob("last_checkpoint_written_bytes", "What the last checkpoint added to its folder.")
)

// Measured is a [Machine] that is also a prometheus.Collector of its jobs. A scrape reads the
// machine between two steps, so a job's series last exactly as long as this jobmaster runs it.
type Measured struct {
	mu      sync.Mutex
	machine *Machine
}

// Measure takes a machine that nothing else steps.
func Measure(m *Machine) *Measured { return &Measured{machine: m} }

// Step implements machine.Machine.
func (m *Measured) Step(now time.Time, event machine.Event) []machine.Effect {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.machine.Step(now, event)
}

func (m *Measured) read() (readings []runner.Reading) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, j := range m.machine.jobs {
		if j.runner == nil {
			continue
		}
		if reading, ok := j.runner.Read(); ok {
			readings = append(readings, reading)
		}
	}
	return readings
}

// Describe implements prometheus.Collector.
func (*Measured) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		jobsHeld, jobInfo, submittedAt, parallelism, slotsGranted, slotsNeeded, slotsWanted, restarts, rescales, rescalePause, recoveryPause,
		checkpointsCompleted, checkpointsFailed, checkpointInterval, checkpointAt, checkpointDuration, checkpointState, checkpointWritten,
	} {
		to <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *Measured) Collect(to chan<- prometheus.Metric) {
	readings := m.read()
	to <- prometheus.MustNewConstMetric(jobsHeld, prometheus.GaugeValue, float64(len(readings)))
	for _, job := range readings {
		series := jobSeries{to: to, job: string(job.Job)}
		series.schedule(job)
		series.checkpoints(job)
	}
}

// jobSeries takes the ids of a job and its vertices as they are, since those of a loaded job are short and ASCII.
type jobSeries struct {
	to  chan<- prometheus.Metric
	job string
}

func (s jobSeries) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	s.to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, append([]string{s.job}, labels...)...)
}

func (s jobSeries) counter(desc *prometheus.Desc, value int64) {
	s.to <- prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), s.job)
}

func (s jobSeries) timestamp(desc *prometheus.Desc, at time.Time) {
	s.gauge(desc, float64(at.UnixMilli())/1000)
}

func (s jobSeries) schedule(job runner.Reading) {
	s.gauge(jobInfo, 1, ops.Label(job.Name), string(job.Status), string(job.State))
	s.timestamp(submittedAt, job.SubmittedAt)
	for vertex, subtasks := range job.Parallelism {
		s.gauge(parallelism, float64(subtasks), vertex)
	}
	s.gauge(slotsGranted, float64(job.SlotsGranted))
	s.gauge(slotsNeeded, float64(job.SlotsNeeded))
	s.gauge(slotsWanted, float64(job.SlotsWanted))
	s.counter(restarts, int64(job.Restarts))
	s.counter(rescales, int64(job.Rescales))
	if job.LastRescale != nil {
		s.gauge(rescalePause, job.LastRescale.Pause.Seconds())
	}
	if job.LastRecovery != nil {
		s.gauge(recoveryPause, job.LastRecovery.Pause.Seconds())
	}
}

func (s jobSeries) checkpoints(job runner.Reading) {
	s.counter(checkpointsCompleted, job.Checkpoints.Completed)
	s.counter(checkpointsFailed, job.Checkpoints.Failed)
	s.gauge(checkpointInterval, job.CheckpointInterval.Seconds())
	latest := job.Checkpoints.Latest
	if latest.ID == 0 {
		return
	}
	var state, written int64
	for _, part := range latest.Parts {
		state, written = state+part.StateBytes, written+part.WrittenBytes
	}
	s.timestamp(checkpointAt, latest.EndedAt)
	s.gauge(checkpointDuration, latest.EndedAt.Sub(latest.TriggeredAt).Seconds())
	s.gauge(checkpointState, float64(state))
	s.gauge(checkpointWritten, float64(written))
}
