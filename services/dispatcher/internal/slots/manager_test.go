package slots

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/protocol"
)

const timeout = 5 * time.Second

var start = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

// rig plays a script to a manager. A slot is written as its taskmanager's letter and its index: a0.
type rig struct {
	*Manager
	t       *testing.T
	elapsed time.Duration
}

func newRig(t *testing.T, recovered ...protocol.JobID) *rig {
	return &rig{t: t, Manager: New(start, timeout, recovered)}
}

func announced(id protocol.TaskManagerID, version int64, slots int) Announced {
	return Announced{protocol.Announcement{TaskManager: id, Version: version, Slots: slots}}
}

// using is the up-to-date demand of a reactive job.
func using(job protocol.JobID, names ...string) Demanded {
	demand := Demanded{Job: job, Min: 1, Max: 128, Current: true}
	for _, name := range names {
		demand.Used = append(demand.Used, protocol.Slot{TaskManager: protocol.TaskManagerID(name[:1]), Index: int(name[1] - '0')})
	}
	return demand
}

func (r *rig) at(seconds int) *rig {
	r.elapsed = time.Duration(seconds) * time.Second
	return r
}

// play applies events, and describes the effects of the last.
func (r *rig) play(events ...Event) string {
	var words []string
	for _, event := range events {
		words = nil
		for _, effect := range r.Step(start.Add(r.elapsed), event) {
			switch effect := effect.(type) {
			case Grant:
				var names []string
				for _, slot := range effect.Slots {
					names = append(names, fmt.Sprintf("%s%d", slot.TaskManager, slot.Index))
				}
				words = append(words, fmt.Sprint(effect.Job, " gets ", names)+describeCoverage(effect))
			case Joined:
				words = append(words, string(effect.TaskManager)+" joined")
			case TimedOut:
				words = append(words, string(effect.TaskManager)+" timed out")
			case Wake:
				words = append(words, "wake "+effect.At.Sub(start).String())
			}
		}
	}
	return strings.Join(words, ", ")
}

func (r *rig) on(event Event, want string) {
	r.t.Helper()
	if got := r.play(event); got != want {
		r.t.Fatalf("at %s, %+v gave %q, want %q", r.elapsed, event, got, want)
	}
}

func sharesOfOnePool(slots int, claims []claim) []int {
	all := &pool{size: slots}
	anywhere := &kind{pools: []*pool{all}}
	for i := range claims {
		claims[i].kind = anywhere
	}
	return shares(supplyOf(topology{kinds: []*kind{anywhere}, pools: []*pool{all}}), claims)
}

func TestShares(t *testing.T) {
	reactive := claim{min: 1, max: 128}
	for _, c := range []struct {
		name   string
		total  int
		claims []claim
		want   []int
	}{
		{"equal", 6, []claim{reactive, reactive}, []int{3, 3}},
		{"a minimum above the equal share", 6, []claim{reactive, {min: 5, max: 9}}, []int{1, 5}},
		{"the others catch up with a minimum", 10, []claim{{min: 4, max: 9}, reactive}, []int{5, 5}},
		{"a maximum leaves the rest", 9, []claim{{min: 1, max: 2}, reactive}, []int{2, 7}},
		{"more than all can use", 9, []claim{{min: 1, max: 2}, {min: 1, max: 3}}, []int{2, 3}},
		{"older jobs get their minimum first", 2, []claim{reactive, reactive, reactive}, []int{1, 1, 0}},
		{"a minimum that does not fit blocks nobody", 4, []claim{{min: 5, max: 5}, reactive}, []int{0, 4}},
		{"the odd slot stays where it is", 5, []claim{{min: 1, max: 9, held: 2}, {min: 1, max: 9, held: 3}}, []int{2, 3}},
		{"a job that has not spoken", 2, []claim{{}, reactive}, []int{0, 2}},
	} {
		if diff := cmp.Diff(c.want, sharesOfOnePool(c.total, c.claims)); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}

func TestASlotChangesHandsOnlyOnceItIsLeft(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, 4), JobAdded{"x"}, JobAdded{"y"})
	r.on(using("x"), "x gets [a0 a1 a2 a3]")
	r.on(using("y"), "x gets [a0 a1], y gets []")
	r.on(Demanded{Job: "x", Min: 1, Max: 128}, "") // It may yet deploy on its first grant.
	r.on(using("x", "a0", "a1", "a2", "a3"), "")
	r.on(using("x", "a0", "a1"), "y gets [a2 a3]")
	r.on(JobRemoved{"x"}, "y gets [a0 a1 a2 a3]")
	r.on(using("x"), "")
}

func TestAShrinkingJobKeepsTheSlotsThatItUses(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, 4), JobAdded{"x"}, JobAdded{"y"}, using("x"), using("x", "a2", "a3"))
	r.on(using("y"), "x gets [a2 a3], y gets []")
}

func TestADrainingTaskManagerOffersNothing(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, 1), announced("b", 1, 2), JobAdded{"x"}, using("x"))
	draining := announced("b", 3, 2)
	draining.Draining = true
	r.on(draining, "x gets [a0]")
	r.on(announced("b", 2, 2), "")
	want := []protocol.TaskManagerInfo{{ID: "a", Slots: 1, LastHeard: start}, {ID: "b", Slots: 2, Draining: true, LastHeard: start}}
	if diff := cmp.Diff(want, r.Cluster().TaskManagers); diff != "" {
		t.Error(diff)
	}
}

func TestASilentTaskManagerTimesOutAndMayReturn(t *testing.T) {
	r := newRig(t)
	r.play(JobAdded{"x"}, using("x"), announced("a", 1, 1))
	r.on(announced("b", 1, 1), "b joined, wake 5s, x gets [a0 b0]")
	r.at(3).play(announced("a", 2, 1), announced("b", 1, 1)) // A repeat is no sign of life.
	r.at(4).on(Tick{}, "wake 5s")
	r.at(5).on(Tick{}, "b timed out, wake 8s, x gets [a0]")
	r.at(6).on(announced("b", 2, 1), "b joined, wake 11s, x gets [a0 b0]")
}

func TestADelayedAnnouncementDoesNotUndoAFarewell(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, 1), JobAdded{"x"}, using("x"))
	r.on(Departed{"a"}, "wake 5s, x gets []")
	if r.on(announced("a", 2, 1), ""); len(r.Cluster().TaskManagers) != 0 {
		t.Errorf("the cluster is %+v", r.Cluster())
	}
	r.at(5).on(Tick{}, "")
}

func TestANegativeNumberOfSlotsIsNone(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, -1), JobAdded{"x"})
	r.on(using("x"), "x gets []")
}

func TestANewLeaderWaitsForTheWholePicture(t *testing.T) {
	halfway := func() *rig {
		r := newRig(t, "x", "y")
		r.at(1).play(announced("a", 1, 2))
		r.on(using("x", "a1", "b1"), "wake 5s")
		r.on(using("y", "a0", "b0"), "wake 5s")
		return r
	}
	halfway().on(announced("b", 1, 2), "b joined, wake 6s, x gets [a1 b1], y gets [a0 b0]")
	halfway().at(5).on(Tick{}, "wake 6s, x gets [a1], y gets [a0]")
}

func TestALargeClusterAllocatesOnceForChangesThatComeTogether(t *testing.T) {
	r := newRig(t)
	for i := range 2 * membersPerRest {
		r.at(1).play(Announced{protocol.Announcement{TaskManager: protocol.TaskManagerID(fmt.Sprint("empty", i)), Version: 1}})
	}
	r.at(2).play(JobAdded{Job: "j"}, using("j"))
	r.on(announced("a", 1, 1), "a joined, wake 7s, wake 2.008s")
	r.on(announced("b", 1, 1), "b joined, wake 7s, wake 2.008s")
	r.at(3).on(Tick{}, "wake 6s, j gets [a0 b0]")
}
