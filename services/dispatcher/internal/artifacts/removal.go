package artifacts

import (
	"context"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/lease"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// RemoveUnneeded gives up the artifacts that no job has needed for a while.
func (k *Keeper) RemoveUnneeded(ctx context.Context, fence store.Fence) error {
	return k.Sweep(ctx, artifact.Sweep{Needed: k.needed, Leads: func(ctx context.Context) error { return k.checkFence(ctx, fence) }})
}

// checkFence makes a fenced write that changes nothing.
func (k *Keeper) checkFence(ctx context.Context, fence store.Fence) error {
	return k.store.DeleteJob(ctx, fence, protocol.Run{})
}

// Close follows the dispatcher's last call. If its cluster ends with it, no
// later leader would remove what is left, so that is done now, with no grace.
func (k *Keeper) Close(ctx context.Context, dispatcher string, applicationEnded bool) error {
	k.Uploads.AbandonAll()
	if !k.store.Durable() {
		return k.Sweep(ctx, artifact.Sweep{
			Needed: func(context.Context) (map[string]bool, error) { return nil, nil },
			Leads:  func(context.Context) error { return nil },
			Final:  true,
		})
	}
	if !applicationEnded {
		return nil
	}
	// A term of its own fences any submission that is still in doubt. It begins only if there are artifacts.
	fence := store.Fence{Lease: store.DispatcherLease}
	err := k.Sweep(ctx, artifact.Sweep{
		Needed: func(ctx context.Context) (_ map[string]bool, err error) {
			if fence.Epoch, err = k.store.AcquireLease(ctx, fence.Lease, dispatcher, lease.TTL); err != nil {
				return nil, err
			}
			return k.needed(ctx)
		},
		Leads: func(ctx context.Context) error { return k.checkFence(ctx, fence) },
		Final: true,
	})
	switch {
	case errors.Is(err, store.ErrHeld):
		return nil // They are the new leader's concern.
	case fence.Epoch == 0:
		return err
	}
	return errors.Join(err, k.store.ReleaseLease(ctx, fence))
}

// needed covers every graph that a job runs, is to be upgraded to, or may go back to.
func (k *Keeper) needed(ctx context.Context) (map[string]bool, error) {
	open, err := k.store.OpenJobs(ctx)
	if err != nil {
		return nil, err
	}
	needed := map[string]bool{}
	for _, job := range open {
		if job.Result != nil {
			continue
		}
		if err := k.addNeeds(ctx, job, needed); err != nil {
			return nil, fmt.Errorf("job %s: %w", job.Run.Job, err)
		}
	}
	return needed, nil
}

func (k *Keeper) addNeeds(ctx context.Context, job store.OpenJob, needed map[string]bool) error {
	schedule, _, err := k.store.Schedule(ctx, job.Run.Job)
	if err != nil {
		return err
	}
	graphs := [][]byte{job.Graph}
	for _, operation := range job.Operations {
		if operation.Kind == protocol.UpgradeJob {
			graphs = append(graphs, operation.Graph)
		}
	}
	if revision := schedule.Revision; revision != nil {
		if graphs = append(graphs, revision.Graph); revision.Trial != nil {
			graphs = append(graphs, revision.Trial.Previous)
		}
	}
	for _, graph := range graphs {
		spec, err := jobspec.Unmarshal(graph)
		if err != nil {
			return err
		}
		for _, used := range spec.Artifacts() {
			needed[used.Digest] = true
		}
	}
	return nil
}
