package execution

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// A standby loads one key group at a time. After each stint it rests for a quarter as long, so that the job keeps up.
const warmingStint = 5 * time.Millisecond

// follow loads what a checkpoint has of the key groups that come from other taskmanagers.
func (s *standby) follow(manifest *protocol.Manifest, discover bool) error {
	err := s.loadGained(manifest, discover)
	if s.restored != nil {
		s.fetched, s.restored = s.fetched+s.restored.BytesRead, nil
	}
	if err != nil {
		if orders := s.currentOrders(); orders.Follow != nil && orders.Follow.Checkpoint > manifest.Checkpoint {
			return nil // Its files need not have stayed.
		}
		return err
	}
	s.followed = manifest.Checkpoint
	s.update(func(status *worker.Progressed) { status.Warm, status.RestoredBytes = s.followed, s.fetched })
	return nil
}

func (s *standby) loadGained(manifest *protocol.Manifest, discover bool) (err error) {
	var gained []*arrivingGroup
	for _, g := range s.groups {
		if s.givers.hostOf(g.groupID) != s.host.ID {
			gained = append(gained, g)
		}
	}
	if discover = discover && s.followed == 0 && len(s.sources) > 0; !discover && len(gained) == 0 {
		return nil
	}
	if s.restored, err = snapshot.Open(s.folder(s.deployment.CheckpointDir), manifest); err != nil {
		return err
	}
	if discover {
		if err := s.discoverSplits(); err != nil {
			return err
		}
	}
	s.expectLoads(gained)
	began := time.Now()
	for _, g := range gained {
		if err := s.load(g); err != nil {
			return err
		}
		if worked := time.Since(began); worked >= warmingStint {
			select {
			case <-time.After(worked / 4):
			case <-s.tasksCtx.Done():
			}
			began = time.Now()
		}
	}
	return nil
}

// preloadOperators does ahead of the cut what would make the local operators slow to start.
func (d *deployer) preloadOperators() error {
	for _, local := range d.locals {
		for _, vertex := range local.chain.Vertices {
			release, err := d.host.Library.Preload(vertex)
			if err != nil {
				return task.Blame(vertex.ID, err)
			}
			d.preloaded = append(d.preloaded, release)
		}
	}
	return nil
}
