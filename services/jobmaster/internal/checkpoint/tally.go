package checkpoint

import "github.com/neap-stream/neap/internal/store"

// Tally counts a job's checkpoints, under all its jobmasters.
type Tally struct {
	// Failed includes those that a restart or a change of jobmaster cut short.
	Completed, Failed int64
	// Latest is the newest completed one. Its ID is 0 if there is none.
	Latest store.Checkpoint
}

// Tally leaves out the checkpoint that is under way.
func (c *Coordinator) Tally() Tally {
	tally := Tally{Completed: c.completedSoFar, Failed: int64(c.lastID) - c.completedSoFar} // Ids are dense.
	if c.pending != nil {
		tally.Failed--
	}
	if len(c.retained) > 0 {
		tally.Latest = c.retained[len(c.retained)-1]
	}
	return tally
}
