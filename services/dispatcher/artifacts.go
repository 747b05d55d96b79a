package dispatcher

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// sweepPeriod is how often the leader looks for artifacts that no job needs.
const sweepPeriod = time.Minute

// served is the end of a call whose work needs no lease. answer may be nil.
type served struct {
	replyTo protocol.Subject
	answer  protocol.Message
}

func (served) IsEvent() {}

// serveArtifact leaves it to the gateway to repeat a request. A leader that has just been
// deposed may still answer, which is safe since its successor honours what is in the folder.
func (l *leader) serveArtifact(request machine.Received) {
	l.turn.Do(machine.Call[Env](func(ctx context.Context, env Env) machine.Event {
		return served{replyTo: request.ReplyTo, answer: env.Artifacts.Answer(ctx, request.Message)}
	}))
}

// tendUploads is the duty of every replica, since an upload may outlast the term that it began in.
func (m *Machine) tendUploads(event machine.Event) {
	tend := func(work func(*artifact.Uploads)) {
		m.turn.Do(machine.Call[Env](func(_ context.Context, env Env) machine.Event {
			if env.Artifacts != nil {
				work(env.Artifacts.Uploads)
			}
			return served{}
		}))
	}
	switch event := event.(type) {
	case served:
		if event.answer != nil {
			m.turn.Send(event.replyTo, event.answer)
		}
	case machine.Received:
		switch message := event.Message.(type) {
		case protocol.ArtifactChunk:
			m.uploadsIdleAt = m.turn.Now.Add(artifact.IdleTimeout + sweepPeriod)
			m.expireUploadsAt = machine.Earliest(m.expireUploadsAt, m.turn.Now.Add(sweepPeriod))
			m.turn.WakeAt(m.expireUploadsAt)
		case protocol.AbandonUpload:
			if !m.expireUploadsAt.IsZero() {
				tend(func(uploads *artifact.Uploads) { uploads.Abandon(message.Upload) })
			}
		}
	case machine.Tick:
		if !m.expireUploadsAt.IsZero() && m.turn.Every(&m.expireUploadsAt, sweepPeriod) {
			if tend((*artifact.Uploads).Expire); m.turn.Now.After(m.uploadsIdleAt) {
				m.expireUploadsAt = time.Time{}
			}
		}
	}
}

// sweepArtifacts is called at every tick. A sweep that fails is not repeated before the next is due.
func (l *leader) sweepArtifacts() {
	if !l.turn.Every(&l.sweepAt, sweepPeriod) || l.sweeping {
		return
	}
	l.sweeping = true
	fence := l.tenure.Fence
	var failure error
	l.tenure.Do("remove artifacts", func(ctx context.Context, env Env) error {
		if env.Artifacts == nil {
			return nil
		}
		if failure = env.Artifacts.RemoveUnneeded(ctx, fence); errors.Is(failure, store.ErrFenced) {
			return failure
		}
		return nil
	}, func(error) {
		if l.sweeping = false; failure != nil {
			l.turn.Warn("cannot remove the artifacts that no job needs; they stay for now", slog.Any("error", failure))
		}
	})
}

// storeOwnArtifacts does for the dispatcher's own job what a client's uploads do for others.
func (l *leader) storeOwnArtifacts(then func(failure error)) {
	files := l.options.OwnJob.Artifacts
	if len(files) == 0 {
		then(nil)
		return
	}
	var failure error
	l.tenure.Do("store the job's artifacts", func(ctx context.Context, env Env) error {
		if failure = addFiles(ctx, env, files); errors.Is(failure, artifact.ErrNotNow) {
			return failure
		}
		return nil
	}, func(error) { then(failure) })
}

func addFiles(ctx context.Context, env Env, files map[string]string) error {
	if env.Artifacts == nil {
		return nil // Admission refuses the job.
	}
	for _, digest := range slices.Sorted(maps.Keys(files)) {
		path := files[digest]
		switch err := env.Artifacts.Add(ctx, digest, func() (io.ReadCloser, error) { return os.Open(path) }); {
		case errors.Is(err, artifact.ErrMismatch):
			return fmt.Errorf("the artifact %s has changed since this process started; start it again", path)
		case err != nil:
			return fmt.Errorf("cannot store the artifact %s: %w", path, err)
		}
	}
	return nil
}
