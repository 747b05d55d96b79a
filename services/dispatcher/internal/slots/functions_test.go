package slots

import (
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
)

// having announces a taskmanager, and needing is a demand. Each letter of functions is one.
func having(functions string, id protocol.TaskManagerID, slots int) Announced {
	event := announced(id, 1, slots)
	event.Functions = strings.Split(functions, "")
	return event
}

func needing(functions string, demand Demanded) Demanded {
	demand.Functions = strings.Split(functions, "")
	return demand
}

func upTo(most int, demand Demanded) Demanded {
	demand.Max = most
	return demand
}

func describeCoverage(grant Grant) (text string) {
	if grant.Coverage.Unmet {
		text += fmt.Sprint(" lacking ", grant.Coverage.Missing)
	}
	switch upgrade := grant.Upgrade; {
	case upgrade.Unmet:
		text += fmt.Sprint(" and cannot upgrade for ", upgrade.Missing)
	case len(upgrade.Functions) > 0:
		text += " and can upgrade"
	}
	return text
}

func TestAJobWhoseFunctionsNobodyHasHoldsNothingBack(t *testing.T) {
	r := newRig(t)
	r.play(having("F", "a", 2), JobAdded{"x"}, JobAdded{"y"})
	r.on(needing("FG", using("x")), "x gets [] lacking [G]")
	r.on(using("y"), "y gets [a0 a1]")
	r.on(having("G", "b", 1), "b joined, wake 5s, x gets [] lacking [], y gets [a0 b0 a1]")
	r.on(having("GHF", "c", 1), "c joined, wake 5s, x gets [c0]")
	r.on(Departed{"c"}, "wake 5s, x gets [] lacking []")
}

func TestAJobThatCanRunAnywhereMakesRoom(t *testing.T) {
	r := newRig(t)
	r.play(having("F", "a", 1), JobAdded{"x"}, JobAdded{"y"}, upTo(1, using("x")), upTo(1, using("x", "a0")))
	r.on(needing("F", using("y")), "y gets []")
	r.on(announced("b", 1, 1), "b joined, wake 5s, x gets [b0]")
	r.on(upTo(1, using("x", "a0")), "")
	r.on(upTo(1, using("x", "b0")), "y gets [a0]")
}

func TestAJobKeepsASlotUntilItsReplacementIsFree(t *testing.T) {
	r := newRig(t, "x", "z")
	r.play(having("F", "a", 1), having("G", "b", 2), JobAdded{"y"}, upTo(1, using("x", "a0")), needing("G", using("z", "b0", "b1")))
	r.on(needing("F", using("y")), "z gets [b0], y gets []")
	r.on(needing("G", using("z", "b0")), "x gets [b1]")
	r.on(upTo(1, using("x", "b1")), "y gets [a0]")
}

func TestAnOddSlotGoesWhereItMovesNobody(t *testing.T) {
	r := newRig(t, "x", "y")
	r.play(having("F", "a", 2), needing("F", using("x", "a0")), using("y", "a1"))
	r.on(announced("b", 1, 1), "b joined, wake 5s, y gets [b0 a1]")
}

func TestFunctionsThatNoJobNeedsChangeNothing(t *testing.T) {
	r := newRig(t)
	r.play(having("F", "a", 2), having("G", "b", 2), announced("c", 1, 2), JobAdded{"x"})
	r.on(upTo(4, using("x")), "x gets [a0 b0 c0 a1]")
}

func TestAChangeOfFunctionsIsAlwaysAnswered(t *testing.T) {
	r := newRig(t)
	r.play(having("FG", "a", 1), having("F", "b", 1), JobAdded{"x"}, JobAdded{"y"}, using("x"))
	r.on(needing("F", using("x")), "x gets [a0 b0]")
	changed := needing("G", using("x"))
	changed.Current = false
	r.on(changed, "x gets [a0]")
	r.on(using("y"), "y gets []") // The job may yet go back, and deploy on its older grant.
	r.on(needing("G", using("x", "a0")), "y gets [b0]")
}

func TestAnUpgradeIsRefusedOnlyOnceEveryoneHasHadTimeToSpeak(t *testing.T) {
	r := newRig(t)
	r.play(announced("a", 1, 1), JobAdded{"x"}, upTo(1, using("x")))
	asking := upTo(1, using("x", "a0"))
	asking.UpgradeFunctions = []string{"F"}
	r.on(asking, "wake 5s")
	r.at(4).play(announced("a", 2, 1))
	r.at(5).on(Tick{}, "wake 9s, x gets [a0] and cannot upgrade for [F]")
	r.on(having("F", "b", 0), "b joined, wake 10s")
	r.on(having("F", "c", 1), "c joined, wake 10s, x gets [a0] and can upgrade")
	r.on(upTo(1, using("x", "a0")), "x gets [a0]")
}

// BenchmarkAllocate settles as many jobs as taskmanagers, with a function for each of some programs.
func BenchmarkAllocate(b *testing.B) {
	for _, c := range []struct{ size, programs int }{{1000, 0}, {1000, 10}, {1000, 500}, {4000, 2000}} {
		b.Run(fmt.Sprintf("size=%d/programs=%d", c.size, c.programs), func(b *testing.B) {
			functionsOf := func(i int) []string {
				if c.programs == 0 || i%3 == 0 {
					return nil
				}
				return []string{fmt.Sprint("process ", i%c.programs)}
			}
			m := New(start, timeout, nil)
			for i := range c.size {
				id := protocol.JobID(fmt.Sprint(i))
				m.announce(start, protocol.Announcement{TaskManager: protocol.TaskManagerID(id), Slots: 4, Functions: functionsOf(i)})
				m.add(&job{id: id})
				m.demand(Demanded{Job: id, Min: 1 + i%4, Max: 4 + i%20, Functions: functionsOf(i * 7 / 5)})
			}
			for b.Loop() {
				m.effects = nil
				m.allocate(start)
			}
		})
	}
}
