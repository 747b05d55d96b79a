package restgateway

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// scrapeTimeout lets a scrape that finds the store away still deliver the other metrics.
	scrapeTimeout = 2 * time.Second
	// maxFailuresShown bounds the series of a cluster that keeps ended jobs for ever.
	maxFailuresShown = 100
)

var (
	storeUp   = prometheus.NewDesc("neap_store_up", "1 if the gateway could read the jobs for this scrape.", nil, nil)
	jobCount  = prometheus.NewDesc("neap_jobs", "Stored jobs.", []string{"status"}, nil)
	jobOpen   = prometheus.NewDesc("neap_job_open", "1 for each stored job that has not ended.", []string{"job_id", "name"}, nil)
	jobFailed = prometheus.NewDesc("neap_job_failed_timestamp_seconds", "When a stored job ended as FAILED.", []string{"job_id", "name"}, nil)

	countedStatuses = []protocol.JobStatus{
		protocol.StatusInitializing, protocol.StatusCreated, protocol.StatusRunning, protocol.StatusRestarting, protocol.StatusFailing,
		protocol.StatusCancelling, protocol.StatusFinished, protocol.StatusCanceled, protocol.StatusFailed,
	}
)

// storedJobs is a prometheus.Collector of what no jobmaster can tell: the jobs that have failed, and those that should be running.
type storedJobs struct{ *gateway }

func (storedJobs) Describe(to chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{storeUp, jobCount, jobOpen, jobFailed} {
		to <- desc
	}
}

func (s storedJobs) Collect(to chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	jobs, err := s.readJobs(ctx)
	if err != nil {
		gauge(storeUp, 0) // /readyz says why.
		return
	}
	gauge(storeUp, 1)
	counts := map[protocol.JobStatus]int{}
	var failed []jobView
	for _, job := range jobs {
		switch counts[job.status()]++; {
		case !job.ended():
			gauge(jobOpen, 1, job.id(), ops.Label(job.Name))
		case job.status() == protocol.StatusFailed:
			failed = append(failed, job)
		}
	}
	for _, status := range countedStatuses {
		gauge(jobCount, float64(counts[status]), string(status))
	}
	slices.SortStableFunc(failed, func(a, b jobView) int { return b.endedAt().Compare(a.endedAt()) })
	for _, job := range failed[:min(len(failed), maxFailuresShown)] {
		gauge(jobFailed, float64(job.endedAt().UnixMilli())/1000, job.id(), ops.Label(job.Name))
	}
}
