package task

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

func TestTasksEndBehindACut(t *testing.T) {
	runRig(t, 1, func(t *testing.T, r *rig) {
		barriers := r.produce(0, &timeline{}, 100, freshSplits("0")...)
		r.consume()
		r.after(time.Second)
		barriers.Offer(protocol.Barrier{Checkpoint: 1, Cut: 2})
		r.tasks.Wait()
		seen := r.after(0)
		if read, written := seen.cut(1); read != written || written != strconv.Itoa(len(seen.written)) || len(seen.written) == 0 {
			t.Errorf("the cut has %q rows read and %q written, of %d", read, written, len(seen.written))
		}
		if !seen.closed || seen.exhausted > 0 || len(seen.failures) > 0 {
			t.Errorf("got %+v", seen)
		}
	})
}

// litter leaves a group with some copies of one large record.
func litter(keyed *state.Store, copies int) {
	for range copies {
		keyed.Find(state.KeyOf(nil)).Resize(4096)
		keyed.Seal()
	}
}

func TestCompactionWaitsWhileAMoveWarms(t *testing.T) {
	for name, release := range map[string]func(*compactor){
		"an ordinary barrier": func(c *compactor) { c.pass(protocol.Barrier{Checkpoint: 2}) },
		"a long wait":         func(*compactor) { time.Sleep(warmingLimit) },
	} {
		synctest.Test(t, func(t *testing.T) {
			var c compactor
			keyed := state.Assemble(1, []*state.Group{state.NewGroup(0)})
			c.pass(protocol.Barrier{Checkpoint: 1, Warming: true})
			litter(keyed, 10)
			if c.run(keyed); len(keyed.Seal()[0].Segments) != 10 {
				t.Error("state was compacted after a warming barrier")
			}
			release(&c)
			if c.run(keyed); len(keyed.Seal()[0].Segments) != 1 {
				t.Errorf("state was not compacted after %s", name)
			}
		})
	}
}

func TestALongMoveKeepsItsGarbageWithinTheBudget(t *testing.T) {
	const budget = 7 << 19
	synctest.Test(t, func(t *testing.T) {
		keyed := state.Assemble(1, []*state.Group{state.NewGroup(0)})
		c := newChain(Config{Gauge: &Gauge{}, Meter: func(bytes int64) bool {
			if bytes > budget {
				t.Fatalf("1 MiB of state counts as %d bytes", bytes)
			}
			return bytes > budget/2
		}}, keyed)
		for checkpoint := range protocol.CheckpointID(64) {
			c.compactor.pass(protocol.Barrier{Checkpoint: checkpoint + 1, Warming: true})
			keyed.Seal()
			keyed.Find(state.KeyOf(nil)).Resize(1 << 20)
			time.Sleep(meterInterval)
			c.tidy()
		}
	})
}

func TestCompactionRestsUnlessItIsOverdue(t *testing.T) {
	c := compactor{restUntil: time.Now().Add(time.Hour)}
	keyed := state.Assemble(1, []*state.Group{state.NewGroup(0)})
	litter(keyed, 3)
	if c.run(keyed); len(keyed.Seal()[0].Segments) != 3 {
		t.Error("state was compacted during the rest")
	}
	litter(keyed, 1)
	if c.run(keyed); len(keyed.Seal()[0].Segments) != 1 {
		t.Error("a log four times the size of its state was not compacted")
	}
}

func TestCompactionReplacesLargeStateALittleAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		groups := make([]*state.Group, 16)
		for id := range groups {
			groups[id] = state.NewGroup(id)
		}
		keyed, c := state.Assemble(len(groups), groups), compactor{}
		for range 2 {
			for key := range 8000 {
				keyed.Find(state.KeyOf([]byte(strconv.Itoa(key)))).Resize(4096)
			}
			keyed.Seal()
		}
		began := time.Now()
		for untidy := true; untidy; untidy, _ = keyed.Untidy() {
			time.Sleep(time.Millisecond)
			c.run(keyed)
		}
		if took, want := time.Since(began), turnover*64<<20/smallestPaced; took < want*3/4 || took > want*5/4 {
			t.Errorf("64 MB were replaced in %s, want about %s", took, want)
		}
	})
}
