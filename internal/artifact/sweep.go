package artifact

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"time"
)

// Sweep says what a cluster still wants.
type Sweep struct {
	// Needed returns the digests that the cluster's jobs need. After an error, nothing is removed.
	Needed func(ctx context.Context) (map[string]bool, error)
	// Leads fails unless the caller still leads the cluster. It is asked before each removal.
	Leads func(ctx context.Context) error
	// Final skips the grace, for a cluster to which no submission can be on its way.
	Final bool
}

// Sweep gives up the artifacts that the cluster no longer wants, deletes those that no cluster does,
// and clears away what dead processes have left. It should be called well within every [Grace].
func (s *Shelf) Sweep(ctx context.Context, sweep Sweep) error {
	defer s.folder.DeleteIfEmpty()
	found, err := s.list()
	if err != nil || len(found) == 0 {
		return err
	}
	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	// A submission claims before it is stored, so one that Needed misses has a claim after the cutoff.
	now := s.now()
	cutoff := now.Add(-Grace)
	if sweep.Final {
		cutoff = now
	}
	needed, err := sweep.Needed(ctx)
	if err != nil {
		return err
	}
	for _, digest := range slices.Sorted(maps.Keys(found)) {
		own, foreign := found.claims(digest, cluster)
		err = errors.Join(err, s.tidy(found[digest], own, now))
		switch {
		case needed[digest]:
			// So that the grace also follows the end of the last job, which may be resumed.
			if now.Sub(newest(own, now)) > Grace/5 {
				err = errors.Join(err, s.write(note{digest: digest, kind: claimNote, at: now, author: cluster}))
			}
		case !anyAfter(own, cutoff) && (len(own) > 0 || foreign == 0):
			err = errors.Join(err, s.release(ctx, digest, cluster, cutoff, sweep.Leads))
		}
		if ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
	}
	return err
}

func anyAfter(notes []note, cutoff time.Time) bool {
	return slices.ContainsFunc(notes, func(n note) bool { return n.at.After(cutoff) })
}

// tidy deletes stale notes, and claims that a later one has replaced. A listing is not atomic, so
// the later one must be older than any removal, which could otherwise miss them both.
func (s *Shelf) tidy(notes, own []note, now time.Time) (err error) {
	settled := newest(own, now.Add(-removalTimeout))
	for _, n := range notes {
		if n.stale(now) || (n.at.Before(settled) && slices.Contains(own, n)) {
			err = errors.Join(err, s.folder.Delete(n.name()))
		}
	}
	return err
}

// release deletes the cluster's claims up to the cutoff, and then the artifact if no claim is left.
func (s *Shelf) release(ctx context.Context, digest, cluster string, cutoff time.Time, leads func(context.Context) error) (err error) {
	removal := note{digest: digest, kind: removalNote, at: s.now(), author: rand.Text()}
	switch err := s.write(removal); {
	case errors.Is(err, fs.ErrNotExist):
		return nil // Another cluster has emptied the folder.
	case err != nil:
		return err
	}
	defer func() { err = errors.Join(err, s.folder.Delete(removal.name())) }()
	if err := leads(ctx); err != nil {
		return err
	}
	found, err := s.list()
	own, _ := found.claims(digest, cluster)
	if err != nil || anyAfter(own, cutoff) {
		return err
	}
	for _, claim := range own {
		if err := s.folder.Delete(claim.name()); err != nil {
			return err
		}
	}
	// Of two clusters that let go at once, the one that looks last sees neither's claims.
	if found, err = s.list(); err != nil {
		return err
	}
	if own, foreign := found.claims(digest, cluster); len(own)+foreign > 0 || s.now().Sub(removal.at) > removalTimeout/2 {
		return nil
	}
	return s.folder.Delete(digest)
}
