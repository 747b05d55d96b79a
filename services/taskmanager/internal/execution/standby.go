package execution

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// standby is the supervisor of a deployment that takes over from a running one, until it is promoted. See [protocol.Move].
type standby struct {
	*deployer
	// givers places the key groups in the previous layout.
	givers placement
	groups []*arrivingGroup
	// followed is the newest checkpoint that is loaded.
	followed protocol.CheckpointID

	// arrivals has room for a handover from each host of the previous layout. unheard counts those that are not taken in.
	arrivals chan handover
	unheard  int
	handed   []snapshot.State
	// cutBegun ends the following, since some groups may be ahead of any checkpoint.
	cutBegun bool

	// started says that the tasks run, and atCut has the logs that they began with.
	started bool
	atCut   []snapshot.State
}

func (d *deployer) standBy() (err error) {
	layout, previous := d.deployment.Layout, *d.deployment.Previous
	s := &standby{deployer: d, groups: d.emptyGroups(), unheard: len(previous.TaskManagers())}
	s.arrivals = make(chan handover, s.unheard)
	next := &successor{layout: layout, deliver: s.deliver}
	if s.givers, err = placementOf(d.plan, previous); err != nil {
		return err
	}
	if next.owners, err = placementOf(d.plan, layout); err != nil {
		return err
	}
	next.links = d.host.Network.OpenHandovers(d.run, previous, layout, s.receive)
	defer next.links.Close()
	defer d.shelf.expect(next)()

	for _, prepare := range []func() error{
		d.makeConnectors, d.preloadOperators,
		func() error { return d.mesh.Connect(d.tasksCtx) },
		func() error { return next.links.Connect(d.tasksCtx) },
	} {
		if err := prepare(); err != nil {
			return err
		}
	}
	return s.obey()
}

func (s *standby) obey() (err error) {
	hasSplits := false
	for err == nil && s.tasksCtx.Err() == nil {
		orders := s.currentOrders()
		switch {
		case len(s.arrivals) > 0:
			err = s.takeIn(<-s.arrivals)
		case orders.Splits != nil && !hasSplits:
			hasSplits = true
			s.update(func(status *worker.Progressed) { status.Discovered, status.HasSplits = nil, true })
		case hasSplits && s.unheard == 0 && !s.started:
			s.restored = snapshot.Gather(s.handed)
			s.resume(orders.Splits)
		case hasSplits && orders.Cut != nil:
			return s.promote(orders)
		case orders.Follow != nil && orders.Follow.Checkpoint > s.followed && !s.cutBegun:
			err = s.follow(orders.Follow, !hasSplits)
		default:
			select {
			case <-s.woken:
			case <-s.tasksCtx.Done():
			}
		}
	}
	return err
}

func (s *standby) receive(from protocol.TaskManagerID, message []byte) {
	states, err := snapshot.DecodeHandover(message)
	if err != nil {
		s.host.Log.Warn("the rescale waits for its checkpoint", "job", s.run.Job, "taskmanager", from, "error", err)
		return
	}
	s.deliver(handover{from: from, states: states, bytes: int64(len(message))})
}

func (s *standby) deliver(h handover) {
	s.mu.Lock()
	s.noteCut()
	s.mu.Unlock()
	s.arrivals <- h
	s.wake()
}

// takeIn brings a giver's key groups up to the cut. If one needs a segment that is not here, the giver stays unheard.
func (s *standby) takeIn(h handover) error {
	s.cutBegun, s.fetched = true, s.fetched+h.bytes
	logs := map[groupID][]snapshot.Segment{}
	for _, handed := range h.states {
		for _, log := range handed.KeyGroups {
			logs[groupID{handed.Vertex, log.Group}] = log.Segments
		}
	}
	complete := true
	for _, g := range s.groups {
		if s.givers.hostOf(g.groupID) != h.from {
			continue
		}
		if h.live != nil {
			g.loaded = h.live[g.groupID]
			continue
		}
		g.handed = logs[g.groupID]
		for i, segment := range g.handed {
			g.handed[i].Data = g.segment(segment.Sequence)
		}
		if slices.ContainsFunc(g.handed, func(segment snapshot.Segment) bool { return segment.Data == nil }) {
			complete = false
		} else if err := g.loaded.Follow(g.handed); err != nil {
			return err
		}
	}
	if complete {
		s.unheard, s.handed = s.unheard-1, append(s.handed, h.states...)
	}
	return nil
}

// resume starts the tasks from the groups and from what is restored, which are those of the cut.
func (s *standby) resume(splits protocol.SplitTable) {
	s.started, s.atCut = true, s.assemble(s.groups)
	s.groups, s.handed = nil, nil
	s.startTasks(splits)
	s.mu.Lock()
	pause := time.Since(s.cutSeenAt)
	s.mu.Unlock()
	s.update(func(status *worker.Progressed) { status.Pause, status.RestoredBytes = pause, s.fetched })
}

// promote does what had to wait for the cut to be stored. That is everything, if a handover is missing.
func (s *standby) promote(orders worker.Orders) error {
	if err := s.openCheckpoint(orders.Cut); err != nil {
		return err
	}
	if !s.started {
		if err := s.loadAll(s.groups); err != nil {
			return err
		}
		s.resume(orders.Splits)
	}
	s.shelve(orders.Cut, s.atCut)
	if err := s.recoverSinks(); err != nil {
		return err
	}
	s.beginCheckpoints()
	return nil
}
