package jobmaster_test

import (
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/jobmaster"
)

// samples is by a metric's name less neap_job_, then the values of its labels other than job_id.
type samples map[string]float64

// measure replaces the jobmaster with a measured one, and returns the way to scrape that.
func (c *cluster) measure(id protocol.JobMasterID) (scrape func() samples) {
	measured, registry := jobmaster.Measure(jobmaster.NewMachine(id)), prometheus.NewPedanticRegistry()
	registry.MustRegister(measured)
	c.Now, c.assignment.JobMaster = c.Now.Add(6*time.Second), id
	c.Start(measured, jobmaster.Env{Store: c.store, OpenFolder: blob.Open})
	return func() samples {
		families, err := registry.Gather()
		must(c.t, err)
		all := samples{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				key := strings.TrimPrefix(family.GetName(), "neap_job_")
				for _, label := range metric.GetLabel() {
					if label.GetName() != "job_id" || label.GetValue() != string(run.Job) {
						key += " " + label.GetValue()
					}
				}
				all[key] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
			}
		}
		return all
	}
}

func (s samples) want(t *testing.T, want samples) {
	t.Helper()
	for key, value := range want {
		if got, ok := s[key]; !ok || got != value {
			t.Fatalf("want %s = %v, got %v", key, value, s)
		}
	}
}

func (s samples) wantNoJob(t *testing.T) {
	t.Helper()
	if !maps.Equal(s, samples{"neap_jobmaster_jobs": 0}) {
		t.Fatalf("got %v, want no series of a job", s)
	}
}

func TestMetricsFollowAJobThroughItsLife(t *testing.T) {
	c := newCluster(t, graphOf(t, map[string]string{"rescale-mode": "restart"}))
	scrape := c.measure("measured")
	scrape().wantNoJob(t)
	c.grant()
	scrape().want(t, samples{
		"neap_jobmaster_jobs": 1, "info test WaitingForResources CREATED": 1, "parallelism cars": 0, "parallelism out": 0,
		"slots_granted": 0, "slots_needed": 1, "slots_wanted": 128, "checkpoint_interval_seconds": 2,
	})

	c.grant(c.a, c.b)
	c.a.slowToAck, c.a.writes, c.b.writes = true, 1000, 2000
	c.Advance(2500 * time.Millisecond)
	scrape().want(t, samples{"info test Executing RUNNING": 1, "parallelism out": 2, "slots_granted": 2, "checkpoints_failed_total": 0})
	if _, early := scrape()["last_checkpoint_timestamp_seconds"]; early {
		t.Fatal("a checkpoint is shown before it has completed")
	}
	c.a.slowToAck = false
	c.obey(c.a, c.a.told)
	scrape().want(t, samples{
		"checkpoints_completed_total": 1, "last_checkpoint_timestamp_seconds": float64(c.Now.UnixMilli()) / 1000,
		"last_checkpoint_duration_seconds": 0.5, "last_checkpoint_written_bytes": 3000,
	})

	c.a.slowToAck = true
	c.Advance(2 * time.Second)
	stopAfter := func(pause time.Duration) {
		c.Advance(pause)
		c.a.slowToAck, c.a.slowToStop = false, false
		c.obey(c.a, c.a.told)
		c.Advance(5 * time.Second)
	}
	c.a.slowToStop = true
	c.fail(c.b, protocol.TaskFailure)
	stopAfter(750 * time.Millisecond)
	c.a.slowToStop = true
	c.grant(c.a)
	stopAfter(250 * time.Millisecond)
	scrape().want(t, samples{"checkpoints_completed_total": float64(c.a.told.Stored - 1)})
	lasting := samples{
		"parallelism cars": 1, "restarts_total": 1, "rescales_total": 1, "checkpoints_failed_total": 1,
		"last_recovery_pause_seconds": 0.75, "last_rescale_pause_seconds": 0.25,
	}
	scrape().want(t, lasting)

	c.assignment.JobMaster = "another"
	c.assign()
	scrape().wantNoJob(t)
	scrape = c.measure("successor")
	c.assign()
	scrape().want(t, lasting)

	c.assignment.Cancel = true
	c.assign()
	c.wantResult(protocol.StatusCanceled)
	scrape().wantNoJob(t)
}

func TestAJobsNameIsShortenedInItsLabel(t *testing.T) {
	name := `"a\b" ` + strings.Repeat("n", 200)
	c := newCluster(t, compile(t, strings.Replace(jobFile, "test", "'"+name+"'", 1), nil))
	scrape := c.measure("measured")
	c.grant(c.a)
	scrape().want(t, samples{"info " + name[:127] + "… Executing RUNNING": 1})
}
