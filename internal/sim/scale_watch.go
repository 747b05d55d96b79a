package sim

import (
	"cmp"
	"context"
	"reflect"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// bulk stands for all the messages of about one size, so that only the first has to be encoded.
type bulk struct {
	kind string
	// The numbers are those of the deployments that the message carries, and items counts what else makes it large.
	deployment, move protocol.DeploymentID
	items            int
}

// bulkOf returns false for a message that is always small.
func bulkOf(message protocol.Message) (bulk, bool) {
	var b bulk
	switch m := message.(type) {
	case protocol.Assignment:
		b.items = len(m.Slots) / 16
	case protocol.Demand:
		b.items = len(m.Used) / 16
	case protocol.Directive:
		if b.items = len(m.Splits); m.Deployment != nil {
			b.deployment = m.Number
		}
		if m.Move != nil {
			if b.items += len(m.Move.Splits); m.Move.Deployment != nil {
				b.move = m.Move.Number
			}
			if m.Move.Follow != nil {
				b.items += len(m.Move.Follow.Parts)
			}
		}
	case protocol.Report:
		if b.items = len(m.Discovered); m.Standby != nil {
			b.items += len(m.Standby.Discovered)
		}
	case protocol.Advice:
		b.items = len(m.Jobs)
	default:
		return b, false
	}
	b.kind = reflect.TypeOf(message).Name()
	return b, true
}

// admit counts a message, and turns one that is too large back as a [machine.Loop] does.
func (c *Cluster) admit(from *process, to protocol.Subject, message protocol.Message) bool {
	c.Messages++
	switch m := message.(type) {
	case protocol.Assignment:
		s := c.jobs[m.Run.Job]
		if c.leader, s.assignment = from, m; m.Granted {
			s.assignedAt = c.w.now
		}
	case protocol.Demand:
		c.jobs[m.Run.Job].wants = m.Max
	}
	b, mayBeLarge := bulkOf(message)
	if !mayBeLarge {
		return true
	}
	if c.measured[b] == 0 {
		encoded, err := protocol.Encode(message)
		if err != nil {
			c.w.violate(SoundMachines, "a message cannot be encoded: %v", err)
		}
		c.measured[b] = len(encoded)
	}
	size, limit := c.measured[b], cmp.Or(c.size.MaxPayload, 1<<20)
	if size > limit {
		from.post(0, machine.Oversized{To: to, Message: message, Size: size, Limit: limit})
		return false
	}
	c.Largest[b.kind] = max(c.Largest[b.kind], size)
	return true
}

// watchedStore tells a Cluster of the writes by which it judges convergence.
type watchedStore struct {
	*database
	cluster *Cluster
}

func (s watchedStore) SaveSchedule(ctx context.Context, fence store.Fence, job protocol.JobID, schedule store.Schedule, history store.History) error {
	err := s.database.SaveSchedule(ctx, fence, job, schedule, history)
	if err == nil {
		s.cluster.jobs[job].schedule = schedule
	}
	return err
}

func (s watchedStore) PutCheckpoint(ctx context.Context, fence store.Fence, job protocol.JobID, checkpoint store.Checkpoint) error {
	err := s.database.PutCheckpoint(ctx, fence, job, checkpoint)
	if j := s.cluster.jobs[job]; err == nil && checkpoint.Status == store.CheckpointCompleted {
		j.checkpointAt, j.checkpointOf = s.cluster.w.now, checkpoint.Deployment
	}
	return err
}

func (s watchedStore) MarkClean(ctx context.Context, fence store.Fence, job protocol.JobID, checkpointsKept bool) error {
	err := s.database.MarkClean(ctx, fence, job, checkpointsKept)
	if err == nil {
		s.cluster.jobs[job].clean = true
	}
	return err
}
