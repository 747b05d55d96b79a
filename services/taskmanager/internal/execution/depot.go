package execution

import (
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

// shelfLife is how long a run's segments outlast its last execution. It spans a restart.
const shelfLife = time.Minute

// Depot holds what the executions of one run on one taskmanager leave for each other. It is safe for concurrent use.
type Depot struct {
	// later calls drop once a shelf has been idle for long enough.
	later func(drop func())

	mu      sync.Mutex
	shelves map[protocol.Run]*shelf
}

// NewDepot returns an empty depot.
func NewDepot() *Depot {
	return &Depot{later: func(drop func()) { time.AfterFunc(shelfLife, drop) }, shelves: map[protocol.Run]*shelf{}}
}

// shelf is one run's place in a depot.
type shelf struct {
	// users counts the executions that have not ended, and uses all there have been. The depot's lock guards both.
	users, uses int

	mu sync.Mutex
	// keeper is the deployment whose segments these are. An older one that is still stopping changes nothing.
	keeper protocol.DeploymentID
	// The job restarts from stored, or from written if that was stored unbeknown to this taskmanager.
	stored, written heldCheckpoint
	successor       *successor
}

type heldCheckpoint struct {
	id protocol.CheckpointID
	*snapshot.Held
}

func (d *Depot) enter(run protocol.Run) *shelf {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.shelves[run] == nil {
		d.shelves[run] = &shelf{}
	}
	s := d.shelves[run]
	s.users, s.uses = s.users+1, s.uses+1
	return s
}

func (d *Depot) leave(run protocol.Run) {
	d.mu.Lock()
	defer d.mu.Unlock()
	s := d.shelves[run]
	if s.users--; s.users > 0 {
		return
	}
	uses := s.uses
	d.later(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		if s.uses == uses {
			delete(d.shelves, run)
		}
	})
}

// restored replaces all that earlier deployments left.
func (s *shelf) restored(by protocol.DeploymentID, held heldCheckpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if by >= s.keeper {
		s.keeper, s.stored, s.written = by, held, heldCheckpoint{}
	}
}

func (s *shelf) wrote(by protocol.DeploymentID, held heldCheckpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if by == s.keeper {
		s.written = held
	}
}

func (s *shelf) confirm(stored protocol.CheckpointID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written.id == stored {
		s.stored, s.written = s.written, heldCheckpoint{}
	}
}

// held returns nil if the checkpoint is not on the shelf.
func (s *shelf) held(id protocol.CheckpointID) *snapshot.Held {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch id {
	case s.stored.id:
		return s.stored.Held
	case s.written.id:
		return s.written.Held
	}
	return nil
}

// segment returns the bytes of an extent, or nil.
func (s *shelf) segment(extent protocol.Extent) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if data := s.written.Segment(extent); data != nil {
		return data
	}
	return s.stored.Segment(extent)
}

// expect names the standby that is to be handed over to, until withdraw is called.
func (s *shelf) expect(next *successor) (withdraw func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.successor = next
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.successor == next {
			s.successor = nil
		}
	}
}

// successorFor returns nil if that deployment has no standby here.
func (s *shelf) successorFor(number protocol.DeploymentID) *successor {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.successor == nil || s.successor.layout.Number != number {
		return nil
	}
	return s.successor
}
