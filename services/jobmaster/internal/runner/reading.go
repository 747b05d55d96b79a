package runner

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/jobmaster/internal/checkpoint"
)

// Reading is how a job stands at one moment. Later steps do not change it.
type Reading struct {
	Job         protocol.JobID
	Name        string
	SubmittedAt time.Time
	Status      protocol.JobStatus
	State       store.SchedulerState
	// Parallelism has every vertex, with 0 while the job has no deployment.
	Parallelism map[string]int

	SlotsGranted, SlotsNeeded, SlotsWanted int
	Restarts, Rescales                     int
	// LastRescale and LastRecovery are the newest completed deployments of their kinds in the history, or nil.
	LastRescale, LastRecovery *store.Rescale

	Checkpoints        checkpoint.Tally
	CheckpointInterval time.Duration
}

// Read returns false for a job that is not loaded yet, or has ended.
func (r *Runner) Read() (Reading, bool) {
	if r.scheduler == nil || r.result != nil {
		return Reading{}, false
	}
	schedule, history := r.scheduler.Snapshot()
	reading := Reading{
		Job: r.run.Job, Name: r.plan.Name, SubmittedAt: r.job.SubmittedAt, Status: schedule.Status, State: schedule.State,
		Parallelism: r.parallelism(), SlotsGranted: schedule.Slots, Restarts: schedule.Restarts, Rescales: schedule.Rescales,
		Checkpoints: r.coordinator.Tally(), CheckpointInterval: r.plan.Settings.Checkpointing.Interval,
	}
	reading.SlotsNeeded, reading.SlotsWanted = r.scheduler.Requirements()
	for _, rescale := range history.Rescales {
		switch {
		case rescale.Status != store.RescaleCompleted || rescale.Cause == store.InitialSchedule:
		case rescale.Cause == store.RecoverableFailover:
			reading.LastRecovery = &rescale
		default:
			reading.LastRescale = &rescale
		}
	}
	return reading, true
}

func (r *Runner) parallelism() map[string]int {
	layout, inUse := r.scheduler.Layout()
	parallelism := map[string]int{}
	for _, vertex := range r.plan.Vertices {
		parallelism[vertex.ID] = 0
		if i := slices.IndexFunc(layout.Chains, func(c protocol.ChainLayout) bool { return c.Chain == vertex.Chain.ID() }); inUse && i >= 0 {
			parallelism[vertex.ID] = len(layout.Chains[i].Slots)
		}
	}
	return parallelism
}
