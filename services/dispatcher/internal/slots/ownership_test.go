package slots

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/protocol"
)

// remoteJob is a jobmaster at the far end of a slow bus.
type remoteJob struct {
	id              protocol.JobID
	min, max        int
	functions       []string
	waitsForMinimum bool
	// grants lists all that were made, and seen counts those that have arrived.
	grants [][]protocol.Slot
	seen   int
	used   []protocol.Slot
	// inFlight holds the demands that have not arrived, oldest first.
	inFlight []sentDemand
}

type sentDemand struct {
	used []protocol.Slot
	seen int
}

func (j *remoteJob) speak() { j.inFlight = append(j.inFlight, sentDemand{j.used, j.seen}) }

func (j *remoteJob) deploy() {
	if j.seen > 0 {
		if j.used = j.grants[j.seen-1]; j.waitsForMinimum && len(j.used) < j.min {
			j.used = nil
		}
	}
}

type world struct {
	manager *Manager
	jobs    []*remoteJob
	slots   int
}

func (w *world) step(event Event) {
	for _, effect := range w.manager.Step(start, event) {
		if grant, ok := effect.(Grant); ok {
			j := w.jobs[slices.IndexFunc(w.jobs, func(j *remoteJob) bool { return j.id == grant.Job })]
			j.grants = append(j.grants, grant.Slots)
		}
	}
}

// deliver hands over one demand. Older ones are lost, or dropped by their stamps.
func (w *world) deliver(j *remoteJob, index int) {
	sent := j.inFlight[index]
	j.inFlight = j.inFlight[index+1:]
	w.step(Demanded{Job: j.id, Min: j.min, Max: j.max, Used: sent.used, Current: sent.seen == len(j.grants), Functions: j.functions})
}

func (w *world) checkOwners(t *rapid.T) {
	owner := map[protocol.Slot]protocol.JobID{}
	for _, j := range w.jobs {
		// A job may still act on the grant that it has, and on any that is on its way.
		for _, slot := range slices.Concat(j.used, slices.Concat(j.grants[max(0, j.seen-1):]...)) {
			if other, taken := owner[slot]; taken && other != j.id {
				t.Fatalf("jobs %s and %s may both use %v", other, j.id, slot)
			}
			owner[slot] = j.id
		}
	}
}

func TestASlotHasOneOwnerAndSharesSettle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := &world{manager: New(start, timeout, nil)}
		for i := range rapid.IntRange(2, 4).Draw(t, "jobs") {
			least := rapid.IntRange(1, 3).Draw(t, "min")
			j := &remoteJob{id: protocol.JobID(fmt.Sprint(i)), min: least, max: rapid.IntRange(least, 12).Draw(t, "max")}
			w.jobs = append(w.jobs, j)
			w.step(JobAdded{j.id})
		}
		for range 60 {
			switch j, action := rapid.SampledFrom(w.jobs).Draw(t, "job"), rapid.IntRange(0, 4).Draw(t, "action"); {
			case action == 0 && w.slots < 10:
				count := rapid.IntRange(1, 4).Draw(t, "slots")
				w.slots += count
				w.step(announced(protocol.TaskManagerID(fmt.Sprint("tm", w.slots)), 1, count))
			case action == 1:
				j.seen = rapid.IntRange(j.seen, len(j.grants)).Draw(t, "seen")
			case action == 2:
				j.deploy()
			case action == 3 && len(j.inFlight) > 0:
				w.deliver(j, rapid.IntRange(0, len(j.inFlight)-1).Draw(t, "demand"))
			default:
				j.speak()
			}
			w.checkOwners(t)
		}

		for range 2 * len(w.jobs) {
			for _, j := range w.jobs {
				j.seen = len(j.grants)
				j.deploy()
				j.speak()
				w.deliver(j, len(j.inFlight)-1)
				w.checkOwners(t)
			}
		}
		var claims []claim
		var got []int
		for _, j := range w.jobs {
			claims, got = append(claims, claim{min: j.min, max: j.max, held: len(j.used)}), append(got, len(j.used))
		}
		if want := sharesOfOnePool(w.slots, claims); !slices.Equal(got, want) {
			t.Fatalf("the jobs settled on %v of %d slots, want %v", got, w.slots, want)
		}
	})
}
