package jetstream

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// goneAfter is how long a stream must be missing to be believed gone. A cluster that is starting may deny one for a moment.
const goneAfter = 3 * time.Second

// watch looks at a source's stream for all its splits, so that one look serves many.
type watch struct {
	client *client
	stream string
	// patient says that a missing stream is waited for.
	patient bool

	mu      sync.Mutex
	askedAt time.Time
	view    view
	err     error
	// missingSince is zero unless the last look found no stream.
	missingSince time.Time
}

// view is a stream at one moment. Its State.Deleted is filled in, unless the stream deletes messages by design.
type view struct{ *js.StreamInfo }

// look returns a view that was taken after the call began.
func (w *watch) look(ctx context.Context) (view, error) {
	began := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.askedAt.After(began) {
		return w.view, w.err
	}
	w.askedAt = time.Now()
	info, err := w.fetch(ctx)
	if w.err = err; err == nil {
		w.view = view{info}
	}
	switch {
	case !refusedWith(err, js.JSErrCodeStreamNotFound):
		w.missingSince = time.Time{}
	case w.missingSince.IsZero():
		w.missingSince = time.Now()
	case time.Since(w.missingSince) >= goneAfter && !w.patient:
		w.err = connector.Permanent(fmt.Errorf("NATS at %s has no stream %s: it was deleted, or never made; correct the name, or make it with 'nats stream add %[2]s'",
			w.client.servers, w.stream))
	}
	return w.view, w.err
}

func (w *watch) fetch(ctx context.Context) (*js.StreamInfo, error) {
	info, err := w.client.streamInfo(ctx, w.stream, infoRequest{})
	if err != nil || info.State.NumDeleted == 0 || deletesByDesign(info.Config) {
		return info, err
	}
	// The list may be long, so it is fetched only when what is left of the last one does not account for the count.
	if last := w.view; last.StreamInfo != nil && last.Created.Equal(info.Created) {
		if left := last.deletedFrom(info.State.FirstSeq); len(left) == info.State.NumDeleted {
			info.State.Deleted = left
			return info, nil
		}
	}
	if info, err = w.client.streamInfo(ctx, w.stream, infoRequest{DeletedDetails: true}); err == nil {
		slices.Sort(info.State.Deleted)
	}
	return info, err
}

// deletesByDesign reports whether messages may go from the middle of a stream with nobody asking.
func deletesByDesign(stream js.StreamConfig) bool {
	return stream.MaxMsgsPerSubject > 0 || stream.AllowMsgTTL || stream.AllowRollup
}

func (v view) deletedFrom(sequence uint64) []uint64 {
	at, _ := slices.BinarySearch(v.State.Deleted, sequence)
	return v.State.Deleted[at:]
}

// earliest returns the position before all that the stream holds.
func (v view) earliest() position {
	at := position{Created: v.Created, Sequence: max(v.State.FirstSeq, 1) - 1}
	if deleted := v.State.Deleted; len(deleted) > 0 {
		at.Forgiven = deleted[len(deleted)-1]
	}
	return at
}

// discontinuity returns an error unless the stream is the one in which a position was taken.
func (v view) discontinuity(at position) error {
	switch name := v.Config.Name; {
	case !v.Created.Equal(at.Created):
		return fmt.Errorf("stream %s is not the one that the job had read up to message %d: it was deleted, and made again at %s",
			name, at.Sequence, v.Created.UTC().Format(time.RFC3339))
	case v.State.LastSeq < at.Sequence:
		return fmt.Errorf("stream %s ends at message %d, but the job had read up to %d: the server has lost messages", name, v.State.LastSeq, at.Sequence)
	}
	return nil
}

// loss returns an error if any message after a position and before next has been removed.
func (v view) loss(at position, next uint64) error {
	first := at.Sequence + 1
	if first >= next {
		return nil
	}
	if v.State.FirstSeq > first {
		return fmt.Errorf("messages %d to %d of stream %s were purged, or passed its limits, before the job had read them", first, v.State.FirstSeq-1, v.Config.Name)
	}
	if deleted := v.deletedFrom(max(at.Sequence, at.Forgiven) + 1); len(deleted) > 0 && deleted[0] < next {
		return fmt.Errorf("message %d of stream %s was deleted or purged before the job had read it", deleted[0], v.Config.Name)
	}
	return nil
}
