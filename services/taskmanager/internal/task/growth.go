package task

import (
	"time"

	"github.com/neap-stream/neap/internal/snapshot"
)

// Growth says how a subtask finds the splits that its source gains.
type Growth struct {
	Interval time.Duration
	// List gives the ids of all the source's splits, and Start is the position of one that is new.
	List  func() ([]string, error)
	Start []byte
	// Claim returns a split's ordinal, and whether this subtask reads it. Exactly one does.
	Claim func(split string) (ordinal int, owned bool)
	// Restored is nil if the checkpoint has none for the source.
	Restored *snapshot.HighWater
	Sharing  Sharing
}

// Sharing says how a deployment divides the splits of a source that gains them.
type Sharing int

// The ways of sharing.
const (
	// Dealt splits are given out anew by each deployment.
	Dealt Sharing = iota
	// Claimed ones go to any number of subtasks, as they are found.
	Claimed
	// Alone is one subtask that reads them all.
	Alone
)

type growth struct {
	Growth
	discoverAt time.Time
	// busyAt is when a split last finished. idle says that none has been found for the idle timeout since.
	busyAt time.Time
	idle   bool
}

// existenceChecker is a source whose Discover may leave out, for a while, a split that is still there.
type existenceChecker interface {
	Exists(split string) (bool, error)
}

// grow makes the set one that never ends.
func (s *splitSet) grow(how Growth, now time.Time) {
	s.growth = &growth{Growth: how, discoverAt: now, busyAt: now}
	if how.Restored != nil {
		s.watermark, s.furthest = how.Restored.Watermark, max(s.furthest, how.Restored.Furthest)
	}
}

// discover adds all the new splits before any is read, so each holds time where the subtask's stands.
func (s *splitSet) discover() error {
	g, began := s.growth, time.Now()
	listed, err := g.List()
	if err != nil {
		return err
	}
	isListed := make(map[string]bool, len(s.all))
	for _, split := range s.all {
		isListed[split.ID] = false
	}
	for _, id := range listed {
		if _, known := isListed[id]; !known {
			ordinal, owned := g.Claim(id)
			if !owned {
				continue
			}
			found := snapshot.NewSplit(id)
			found.Watermark, found.Position = s.watermark, g.Start
			s.add(Split{Split: found, Ordinal: ordinal})
		}
		isListed[id] = true
	}
	err = s.forgetFinished(isListed)
	g.discoverAt, g.idle = time.Now().Add(g.Interval), s.unfinished() == 0 && s.timedOut(g.busyAt, began)
	return err
}

// forgetFinished drops the finished splits that have gone from the source, which keeps checkpoints bounded.
func (s *splitSet) forgetFinished(isListed map[string]bool) (err error) {
	checker, canCheck := s.source.(existenceChecker)
	kept := make([]*activeSplit, 0, len(s.all))
	for _, split := range s.all {
		keep := !split.Finished || isListed[split.ID]
		if !keep && canCheck {
			if keep, err = checker.Exists(split.ID); err != nil {
				return err
			}
		}
		if keep {
			kept = append(kept, split)
		}
	}
	s.all = kept
	return nil
}
