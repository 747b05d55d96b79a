package execution

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// journey goes out, in, sideways, and to more subtasks on the same taskmanagers.
var journey = []string{"ab", "abc", "ca", "de", "dede", "e"}

const joinJob = `name: joins
vertices:
  - {id: cars, source: {file: {path: '%s', format: csv}, columns: "car BIGINT, n BIGINT, ts TIMESTAMP", event-time: {column: ts}, rate: %d}}
  - {id: slow, input: cars, transform: {where: n < 3}}
  - id: pairs
    inputs: {a: cars, b: slow}
    join: {type: left, condition: a.car = b.car, within: {from: -2s, to: 2s}, select: "a.car, a.n, b.n AS other"}
  - {id: out, input: pairs, sink: {file: {path: '%s', format: json}}}
`

const sessionJob = `name: sessions
vertices:
  - {id: cars, source: {file: {path: '%s', format: csv}, columns: "car BIGINT, n BIGINT, ts TIMESTAMP", event-time: {column: ts}, rate: %d}}
  - {id: trips, input: cars, window: {key-by: n, session: 1500ms, select: "n, COUNT(*) AS seen, SUM(car) AS total, window_start"}}
  - {id: out, input: trips, sink: {file: {path: '%s', format: json}}}
`

func timedInput() map[string]string {
	input := map[string]string{}
	for file := range files {
		text := []byte("car,n,ts\n")
		for row := range 200 {
			text = fmt.Appendf(text, "%d,%d,%d\n", (row+file)%11, row*row%23, firstSecond+300*row)
		}
		input[fmt.Sprint(file, ".csv")] = string(text)
	}
	return input
}

func TestMovesChangeNeitherOutputNorCounts(t *testing.T) {
	for name, test := range map[string]struct {
		job   string
		input map[string]string
	}{
		"global windows": {job, nil}, "tumbling windows": {windowJob, messyInput()},
		"sessions": {sessionJob, timedInput()}, "joins": {joinJob, timedInput()},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if r.job = test.job; test.input != nil {
				r.replaceInput(test.input)
			}
			r.finish("a")
			want, wantCounts := r.committed(), r.counts()
			r.stored, r.output, r.rate = nil, t.TempDir(), 1000
			r.deploy("a")
			for _, subtasks := range journey {
				r.awaitOutput(min(len(r.committed())+1, len(want)))
				r.moveTo(subtasks)
			}
			r.rate = 0
			r.moveTo("fe")
			r.runOut()
			if got, pending := r.committed(), r.rows(".*"); len(want) == 0 || !slices.Equal(got, want) || len(pending) > 0 {
				t.Errorf("%d rows are committed and %d pending, want exactly the %d of a run with no move", len(got), len(pending), len(want))
			}
			if got := r.counts(); !maps.Equal(got, wantCounts) {
				t.Errorf("the counts are %v, want %v", got, wantCounts)
			}
			r.stop()
			r.finish("g")
			if !slices.Equal(r.committed(), want) {
				t.Error("a restore after the moves changed the output")
			}
		})
	}
}

func TestEachWatchedFileIsReadOnceAcrossMoves(t *testing.T) {
	for name, job := range map[string]string{"by hash": watchJob, "with event time": timedWatchJob} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.job = job
			r.replaceInput(nil)
			r.deploy("a")
			var want []string
			for _, subtasks := range journey[1:4] {
				for range 6 {
					n := len(want)
					r.addInput(fmt.Sprint(n, ".csv"), fmt.Sprintf("n,ts\n%d,%d\n", n, firstSecond+n))
					want = append(want, fmt.Sprintf(`{"n":%d`, n))
				}
				r.awaitOutput(len(want) - 6)
				r.moveTo(subtasks)
			}
			r.awaitOutput(len(want))
			if slices.Sort(want); !slices.Equal(r.committed(), want) {
				t.Fatalf("got %q, want %q", r.committed(), want)
			}
		})
	}
}

// warmPartly leaves a job running slowly, with some state, beside standbys that will read the rest at once.
func warmPartly(t *testing.T) *move {
	r := newRig(t)
	r.runPartly()
	return r.warm("bc")
}

func TestNothingBehindTheCutIsCommittedBeforeThePromotion(t *testing.T) {
	m := warmPartly(t)
	before := m.committed()
	cut := m.cut()
	m.awaitOn(m.takers, "the end of input", func(p worker.Progressed) bool { return p.Exhausted })
	if m.awaitTasks(); !slices.Equal(m.committed(), before) {
		t.Error("output was committed with no stored checkpoint")
	}
	m.orders.Stored = cut.Checkpoint
	m.steer()
	m.await("the old tasks' commits", func(p worker.Progressed) bool { return p.Committed == cut.Checkpoint })
	m.promote(cut)
	m.runOut()
	m.expectEverything()
}

func TestWithoutAHandoverAStandbyStartsFromTheStoredCut(t *testing.T) {
	for name, spoil := range map[string]func(*move){
		"its connections are lost": func(m *move) { m.hosts[0].shelf.successorFor(m.layout.Number).links.Close() },
		"it is never made":         func(m *move) { m.hosts[1].shelf.expect(nil) },
		"it builds on a checkpoint that was not followed": func(m *move) {
			m.awaitOutput(len(m.committed()) + 2*files*carsPerFile) // So groups of every taskmanager have changed.
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := warmPartly(t)
			spoil(m)
			cut := m.cut()
			if resumed(m.takers[1].progress()) {
				t.Fatal("the tasks started without all their state")
			}
			m.promote(cut)
			m.runOut()
			m.expectEverything()
		})
	}
}

func TestOnlyTheStopHangsUpAfterACutAndThatFailsNoStandby(t *testing.T) {
	m := warmPartly(t)
	expectHealthy := func(hosts []*host) {
		t.Helper()
		for _, h := range hosts {
			if p := h.progress(); p.Failure != nil || len(p.Lost) > 0 {
				t.Fatalf("deployment %d on %s has the failure %+v and has lost %v", p.Number, h.host.ID, p.Failure, p.Lost)
			}
		}
	}
	cut := m.cut()
	m.awaitOn(m.takers, "the end of input", func(p worker.Progressed) bool { return p.Exhausted })
	expectHealthy(slices.Concat(m.hosts, m.standbys))

	// The giver that departs hears of the promotion first.
	m.retire(slices.Concat(m.hosts[:1], m.standbys[len(m.takers):]))
	deploytest.Eventually(t, "the old tasks to notice", func() bool { return len(m.hosts[1].progress().Lost) > 0 })
	m.promote(cut)
	m.runOut()
	expectHealthy(m.takers)
	m.expectEverything()
}

func TestACutThatIsNeverStoredIsRolledBack(t *testing.T) {
	m := warmPartly(t)
	m.cut()
	m.awaitOn(m.takers, "the end of input", func(p worker.Progressed) bool { return p.Exhausted })
	m.retire(m.standbys)
	m.stop()
	m.survive = true
	m.finish("cab")
	m.expectEverything()
}

func TestAnAbandonedStandbyLeavesTheJobAsItWas(t *testing.T) {
	m := warmPartly(t)
	m.retire(m.standbys)
	m.commit()
	for _, h := range m.hosts {
		if lost := h.progress().Lost; len(lost) > 0 {
			t.Errorf("the running tasks have lost %v", lost)
		}
	}
	m.moveTo("ad")
	m.runOut()
	m.expectEverything()
}

func TestAStandbyMakesNoFolderAndFailsAlone(t *testing.T) {
	r := newRig(t)
	r.deploy("a")
	r.runOut()
	r.checkpoints, r.output = r.checkpoints+"-elsewhere", r.output+"-elsewhere"
	deployment := r.nextDeployment("a")
	deployment.Previous = &r.hosts[0].deployment.Layout
	h := r.launch("a", deployment)
	defer r.retire([]*host{h})
	h.Steer(worker.Orders{Follow: r.stored})
	deploytest.Eventually(t, "a failure", func() bool { return h.progress().Phase == protocol.PhaseFailed })
	if failure := h.progress().Failure; !strings.Contains(failure.Message, "is missing") {
		t.Errorf("got %+v", failure)
	}
	for _, folder := range []string{r.checkpoints, r.output} {
		if _, err := os.Stat(folder); err == nil {
			t.Errorf("%s was made", folder)
		}
	}
	r.commit()
}
