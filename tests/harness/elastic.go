package harness

import "github.com/neap-stream/neap/internal/api"

// elasticSlots gives each taskmanager both local and remote channels.
const elasticSlots = 2

// RunElasticScenario runs a workload on a cluster without taskmanagers while their number goes
// 1, 3, 2 (SIGTERM), 1 (kill -9), 0 (SIGTERM), 2. Only the kill may count as a failure, and the output must be exact.
func RunElasticScenario(c *Cluster, w *Workload) {
	t := c.t
	t.Helper()
	s := elasticScenario{workload: w, job: c.Gateway.Submit(w.JobFile, w.ParamsLasting(Patience))}

	first := c.AddTaskManager(elasticSlots)
	s.expect(1, api.RescaleCauseINITIALSCHEDULE)

	second, third := c.AddTaskManager(elasticSlots), c.AddTaskManager(elasticSlots)
	s.expect(3, api.RescaleCauseNEWRESOURCEAVAILABLE)

	first.Terminate()
	s.expect(2, api.RescaleCauseRESOURCEWITHDRAWN)

	Kill(second)
	s.failures++
	s.expect(1, api.RescaleCauseRECOVERABLEFAILOVER)

	third.Terminate()
	c.Gateway.AwaitSlots(0)
	for _, vertex := range s.job.AwaitSchedulerState(api.SchedulerStateWaitingForResources).Vertices {
		if vertex.Parallelism != 0 {
			t.Errorf("with no taskmanager, %s has parallelism %d", vertex.Id, vertex.Parallelism)
		}
	}
	s.job.RequireExceptions(s.failures)

	c.AddTaskManager(elasticSlots)
	c.AddTaskManager(elasticSlots)
	// A deployment's cause is what ended the one before it.
	s.expect(2, api.RescaleCauseRESOURCEWITHDRAWN)

	c.Hurry(s.job, w)
	if restarts := s.job.AwaitState(api.JobStatusFINISHED).Restarts; restarts != s.failures {
		t.Errorf("the job counts %d restarts, want %d", restarts, s.failures)
	}
	s.job.RequireExceptions(s.failures)
	w.RequireExactOutput()
	c.AwaitNoCheckpoints()
}

type elasticScenario struct {
	workload *Workload
	job      *Job
	// These count what the steps so far have caused.
	failures, deployments int
}

// expect requires the job to spread over the taskmanagers, for a cause, and to do some work there.
func (s *elasticScenario) expect(taskManagers int, cause api.RescaleCause) {
	t, parallelism := s.job.t, taskManagers*elasticSlots
	t.Helper()
	s.job.AwaitParallelism(parallelism)
	s.workload.AwaitProgress(s.job)
	t.Logf("%d taskmanagers: %d rows committed", taskManagers, s.workload.Committed())
	s.job.RequireExceptions(s.failures)

	rescales := s.job.Rescales()[s.deployments:]
	if len(rescales) == 0 {
		t.Fatalf("no rescale to parallelism %d is recorded", parallelism)
	}
	for _, rescale := range rescales {
		if rescale.Cause != cause {
			t.Fatalf("on the way to parallelism %d, want cause %s and got %+v", parallelism, cause, rescale)
		}
		// Taskmanagers that start together may still join one by one.
		cause = api.RescaleCauseNEWRESOURCEAVAILABLE
	}
	last := rescales[len(rescales)-1]
	if last.Status != api.RescaleStatusCOMPLETED || last.ParallelismAfter["top-speed"] != parallelism {
		t.Fatalf("want a completed rescale to parallelism %d, and got %+v", parallelism, last)
	}
	if s.deployments > 0 && (last.RestoredCheckpoint == nil || last.BytesMoved == 0) {
		t.Fatalf("the rescale to parallelism %d restored no state: %+v", parallelism, last)
	}
	s.deployments += len(rescales)
}
