package checkpoint

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var (
	start    = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	activate = Activate{Deployment: 1, TaskManagers: []protocol.TaskManagerID{"a", "b"}}
)

func everyTenSeconds() jobspec.Checkpointing {
	return jobspec.Checkpointing{Interval: 10 * time.Second, Timeout: time.Minute, Retained: 1, History: 10}
}

func ack(from protocol.TaskManagerID, id protocol.CheckpointID) Acknowledged {
	return Acknowledged{From: from, Ack: protocol.Ack{Checkpoint: id, Part: &protocol.Part{Files: []string{fmt.Sprintf("%s%d", from, id)}}}}
}

func decline(id protocol.CheckpointID, blameless bool) Acknowledged {
	return Acknowledged{From: "a", Ack: protocol.Ack{Checkpoint: id, Declined: "disk full", Blameless: blameless}}
}

// rig plays a script to a coordinator.
type rig struct {
	*Coordinator
	t       *testing.T
	elapsed time.Duration
	// lastWrite is the newest row that was asked to be stored.
	lastWrite store.Checkpoint
}

// active returns a coordinator whose tasks have run on taskmanagers a and b since 0s.
func active(t *testing.T, config jobspec.Checkpointing) *rig {
	r := &rig{t: t, Coordinator: New(config, nil, start)}
	r.play(activate)
	return r
}

func (r *rig) at(elapsed string) *rig {
	r.t.Helper()
	var err error
	if r.elapsed, err = time.ParseDuration(elapsed); err != nil {
		r.t.Fatal(err)
	}
	return r
}

// play applies events, and describes the effects of the last.
func (r *rig) play(events ...Event) string {
	var words []string
	for _, event := range events {
		words = nil
		for _, effect := range r.Step(start.Add(r.elapsed), event) {
			if write, ok := effect.(Write); ok {
				r.lastWrite = write.Checkpoint
			}
			words = append(words, wordFor(effect))
		}
	}
	return strings.Join(words, ", ")
}

// on applies an event and checks all its effects.
func (r *rig) on(event Event, want string) {
	r.t.Helper()
	if got := r.play(event); got != want {
		r.t.Fatalf("at %s, %T gave %q, want %q", r.elapsed, event, got, want)
	}
}

// collect begins the checkpoint that is due and gives it all its parts. Its last write is left in doubt.
func (r *rig) collect() {
	id := r.NextID()
	r.play(Tick{}, Written{}, ack("a", id), ack("b", id))
}

func wordFor(effect Effect) string {
	suffix := func(set bool, word string) string {
		if set {
			return " " + word
		}
		return ""
	}
	switch effect := effect.(type) {
	case Write:
		return fmt.Sprintf("write %d %s", effect.Checkpoint.ID, effect.Checkpoint.Status)
	case Trigger:
		return fmt.Sprintf("trigger %d on %d", effect.Barrier.Checkpoint, effect.Barrier.Base) + suffix(effect.Barrier.Halt, "halting")
	case Completed:
		return fmt.Sprint("completed ", effect.ID) + suffix(!effect.HaltedAt.IsZero(), fmt.Sprint("halted at ", effect.HaltedAt.Sub(start)))
	case Failed:
		return fmt.Sprint("failed ", effect.ID) + suffix(effect.TooMany, "too many")
	case Prune:
		return fmt.Sprint("prune below ", effect.RetainFrom, " keeping ", filesOf(effect.Retained))
	case Wake:
		return fmt.Sprintf("wake %gs", effect.At.Sub(start).Seconds())
	}
	return fmt.Sprintf("%T", effect)
}

func filesOf(parts []protocol.Part) (files []string) {
	for _, part := range parts {
		files = append(files, part.Files...)
	}
	return files
}
