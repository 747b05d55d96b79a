package execution

import (
	"fmt"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// newLargeRig has read all of an input that leaves state in every key group.
func newLargeRig(t *testing.T, subtasks string) *rig {
	r := newRig(t)
	text := []byte("car,n,ts\n")
	for car := range 3000 {
		text = fmt.Appendf(text, "%d,1,0\n", car)
	}
	r.replaceInput(map[string]string{"cars.csv": string(text)})
	r.survive = true
	r.deploy(subtasks)
	r.runOut()
	return r
}

func (r *rig) indexBytes() (size int64) {
	for _, part := range r.stored.Parts {
		size += part.Index.Length
	}
	return size
}

// gainedBytes returns the stored size of the key groups that a host has, and did not have in an earlier layout.
func (r *rig) gainedBytes(h *host, before protocol.Layout) (size int64) {
	hostOf := func(layout protocol.Layout, group int) protocol.TaskManagerID {
		chain := layout.Chains[1]
		for subtask, owned := range chain.KeyGroups {
			if slices.Contains(owned.Groups(), group) {
				return chain.Slots[subtask].TaskManager
			}
		}
		return ""
	}
	stored := r.storedCheckpoint()
	for group := 0; hostOf(before, group) != ""; group++ {
		if hostOf(h.deployment.Layout, group) == h.host.ID && hostOf(before, group) != h.host.ID {
			_, err := stored.KeyGroup("top", group)
			r.must(err)
		}
	}
	return stored.BytesRead - r.indexBytes()
}

func TestAMoveFetchesOnlyTheGroupsThatMoveAndEachSegmentOnce(t *testing.T) {
	r := newLargeRig(t, "ab")
	before := r.hosts[0].deployment.Layout
	m := r.warm("aac")
	for _, h := range m.standbys {
		want, indexes := r.gainedBytes(h, before), 2*r.indexBytes()
		if want == 0 {
			indexes = 0
		}
		if got := h.progress().RestoredBytes; got != want+indexes || (want == 0) != (h.host.ID == "b") {
			t.Errorf("%s fetched %d bytes, want %d of state and %d of indexes", h.host.ID, got, want, indexes)
		}
	}
	warm := m.takers[1].progress().RestoredBytes
	cut := m.cut()
	m.awaitTasks()
	if received := m.takers[1].progress().RestoredBytes - warm; received == 0 || received > r.indexBytes() {
		t.Errorf("the handovers of unchanged state took %d bytes", received)
	}
	m.promote(cut)
	r.commit()
	for _, part := range r.stored.Parts {
		if part.WrittenBytes != part.Index.Length {
			t.Errorf("unchanged state was written again: %+v", part)
		}
	}
}

func TestARestartFetchesOnlyTheLostGroups(t *testing.T) {
	for name, before := range map[string]func(*rig){
		"from a checkpoint that is known to be stored": func(r *rig) { r.checkpoint() },
		"from one that is not": func(r *rig) {
			r.stop()
			r.stored = nil
			r.deploy("abc")
			r.exhaust()
			r.stored = r.checkpoint()
		},
		"from the one that was restored": func(r *rig) { r.stop(); r.deploy("cba") },
		"from a cut":                     func(r *rig) { r.moveTo("cba") },
	} {
		t.Run(name, func(t *testing.T) {
			r := newLargeRig(t, "abc")
			before(r)
			r.stop()
			layout := r.hosts[0].deployment.Layout
			r.deploy("ab")
			for _, h := range r.hosts {
				if got, want := h.progress().RestoredBytes-r.indexBytes(), r.gainedBytes(h, layout); got != want || want == 0 {
					t.Errorf("%s fetched %d bytes of state, want %d", h.host.ID, got, want)
				}
			}
		})
	}
}

func TestSurvivorsRollBackExactly(t *testing.T) {
	r := newRig(t)
	r.survive, r.rate = true, 300
	for _, subtasks := range []string{"ab", "ab", "ba", "a", "abc"} {
		r.deploy(subtasks)
		r.awaitOutput(len(r.committed()) + 1)
		r.checkpoint() // Its sequence numbers will come again.
		r.stop()
	}
	r.rate = 0
	r.finish("ab")
	r.expectEverything()
}

func TestAShelfIsDroppedOnlyOnceItHasBeenIdle(t *testing.T) {
	var drops []func()
	depot := NewDepot()
	depot.later = func(drop func()) { drops = append(drops, drop) }
	first := depot.enter(deploytest.Run)
	depot.leave(deploytest.Run)
	depot.enter(deploytest.Run)
	if drops[0](); depot.shelves[deploytest.Run] != first {
		t.Fatal("a shelf in use was dropped")
	}
	depot.leave(deploytest.Run)
	if drops[1](); len(depot.shelves) > 0 {
		t.Error("an idle shelf was kept")
	}
}

func TestEveryBrokenConnectionIsReportedUntilTheStop(t *testing.T) {
	r := newRig(t)
	r.deploy("abcd")
	survivor := r.hosts[0]
	for i, want := range [][]protocol.TaskManagerID{{"b"}, {"b", "c"}} {
		r.hosts[i+1].Steer(worker.Orders{Stop: true})
		deploytest.Eventually(t, "the loss", func() bool { return slices.Equal(survivor.progress().Lost, want) })
	}
	r.stop()
	if p := survivor.progress(); len(p.Lost) != 2 || p.Failure.Kind != protocol.ConnectionLost {
		t.Errorf("after the stop: %+v", p)
	}
}
