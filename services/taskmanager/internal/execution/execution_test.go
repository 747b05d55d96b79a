package execution

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/worker"
)

// onOneAndTwoHosts runs a test on a deployment that has processed all its input, and committed none.
func onOneAndTwoHosts(t *testing.T, test func(*testing.T, *rig)) {
	for _, subtasks := range []string{"aa", "aba"} {
		t.Run(subtasks, func(t *testing.T) {
			r := newRig(t)
			r.deploy(subtasks)
			r.exhaust()
			test(t, r)
		})
	}
}

func TestOutputIsCommittedOnceItsCheckpointIsStored(t *testing.T) {
	onOneAndTwoHosts(t, func(_ *testing.T, r *rig) {
		r.checkpoint()
		r.expectNothing()
		r.commit()
		r.expectEverything()
	})
}

func TestAnotherDeploymentsCheckpointReleasesNothing(t *testing.T) {
	onOneAndTwoHosts(t, func(_ *testing.T, r *rig) {
		r.orders.Stored = r.checkpoint().Checkpoint + 1
		r.stop()
		r.expectNothing()
	})
}

func TestADeclinedCheckpointsOutputIsListedInTheNext(t *testing.T) {
	onOneAndTwoHosts(t, func(t *testing.T, r *rig) {
		r.must(os.Remove(r.checkpoints))
		r.checkpoint()
		if ack := r.hosts[0].progress().Ack; ack.Part != nil || ack.Blameless || !strings.Contains(ack.Declined, r.checkpoints) {
			t.Errorf("with no folder the answer is %+v", ack)
		}
		r.must(os.Mkdir(r.checkpoints, 0o777))
		// The hosts never hear that it is stored, so the output can only come from what it lists.
		r.stored = r.checkpoint()
		r.stop()
		r.expectNothing()
		r.deploy("c")
		r.expectEverything()
	})
}

func TestStopCommitsFirst(t *testing.T) {
	onOneAndTwoHosts(t, func(_ *testing.T, r *rig) {
		r.orders.Stored = r.checkpoint().Checkpoint
		r.stop()
		r.expectEverything()
	})
}

func TestABarrierThatOutrunsTheNoticeCommitsItsBaseAndBuildsOnIt(t *testing.T) {
	onOneAndTwoHosts(t, func(t *testing.T, r *rig) {
		r.stored = r.checkpoint()
		for _, part := range r.checkpoint().Parts {
			if part.WrittenBytes != part.Index.Length {
				t.Errorf("unchanged state was written again: %+v", part)
			}
		}
		r.expectEverything()
	})
}

func TestRestoringAtOtherParallelismsGivesExactOutput(t *testing.T) {
	r := newRig(t)
	r.rate = 300
	for _, subtasks := range []string{"a", "abab", "cb", "aaaaa"} {
		r.deploy(subtasks)
		if r.stored != nil && r.hosts[0].progress().RestoredBytes == 0 {
			t.Error("nothing was restored")
		}
		before := len(r.committed())
		deploytest.Eventually(t, "more output", func() bool {
			r.checkpoint() // It fails.
			r.commit()
			return len(r.committed()) > before || r.hosts[0].progress().Exhausted
		})
		// One checkpoint is stored without a notice, and what follows it is rolled back.
		r.stored = r.checkpoint()
		r.checkpoint()
		r.stop()
	}
	r.rate = 0
	r.deploy("ab")
	r.exhaust()
	r.commit()
	r.expectEverything()
}

func TestFailuresHaveAKindAPlaceAndACause(t *testing.T) {
	checkpointed := func(r *rig) (file string) {
		r.deploy("a")
		r.commit()
		r.stop()
		return filepath.Join(r.checkpoints, r.stored.Parts[0].Index.File)
	}
	for name, test := range map[string]struct {
		provoke         func(*rig)
		kind            protocol.FailureKind
		vertex, message string
	}{
		"missing input": {func(r *rig) {
			r.must(os.RemoveAll(r.input))
			r.start("a")
		}, protocol.PermanentFailure, "cars", "cannot read the input"},
		"bad row": {func(r *rig) {
			r.must(os.WriteFile(filepath.Join(r.input, "1.csv"), []byte("car,n,ts\n1,fast,0\n"), 0o666))
			r.start("a")
			r.deal(1)
		}, protocol.PermanentFailure, "cars", "1.csv, line 2"},
		"output is a file": {func(r *rig) {
			r.must(os.WriteFile(r.output, nil, 0o666))
			r.start("a")
		}, protocol.PermanentFailure, "out", "cannot write the output"},
		"output vanishes before its commit": {func(r *rig) {
			r.deploy("a")
			r.exhaust()
			r.orders.Stored = r.checkpoint().Checkpoint
			r.must(os.RemoveAll(r.output))
			r.steer()
		}, protocol.PermanentFailure, "out", "neither it nor its uncommitted form"},
		"checkpoint folder is a file": {func(r *rig) {
			r.must(os.WriteFile(r.checkpoints, nil, 0o666))
			r.start("a")
		}, protocol.TaskFailure, "", "cannot make the checkpoint folder"},
		"damaged checkpoint": {func(r *rig) {
			r.must(os.Truncate(checkpointed(r), 10))
			r.start("a")
		}, protocol.PermanentFailure, "", "chk-1-a is cut short"},
		"missing checkpoint": {func(r *rig) {
			r.must(os.Remove(checkpointed(r)))
			r.start("a")
		}, protocol.TaskFailure, "", "chk-1-a is missing"},
		"lost peer": {func(r *rig) {
			r.deploy("ab")
			r.hosts[1].Steer(worker.Orders{Stop: true})
		}, protocol.ConnectionLost, "", "with taskmanager b"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			test.provoke(r)
			got := r.awaitFailure()
			if got.Kind != test.kind || got.Vertex != test.vertex || got.TaskManager != "a" || !strings.Contains(got.Message, test.message) {
				t.Errorf("got %+v, want %s in %q saying %s", got, test.kind, test.vertex, test.message)
			}
		})
	}
}

func TestAPanicFailsOnlyItsJobAndKeepsTheConnections(t *testing.T) {
	r := newRig(t)
	r.deploy("ab")
	r.hosts[0].guard(func() error { panic(strings.Repeat("bug ", maxMessage)) })
	if got := r.awaitFailure(); got.Kind != protocol.PermanentFailure || len(got.Message) > maxMessage {
		t.Errorf("got a %s of %d bytes", got.Kind, len(got.Message))
	}
	r.hosts[0].tasks.Wait()
	// Only the order to stop hangs up, so it is the first that the peer knows of any trouble.
	r.hosts[1].Steer(worker.Orders{Stop: true})
	r.stop()
	if failure := r.hosts[1].progress().Failure; failure != nil {
		t.Errorf("the peer reported %+v", failure)
	}
}

func TestStopDuringDeployIsNoFailure(t *testing.T) {
	discovered := func(p worker.Progressed) bool { return p.Discovered != nil }
	for name, begin := range map[string]func(*rig){
		"at once": func(r *rig) { r.start("a") },
		"awaiting splits": func(r *rig) {
			r.start("a")
			r.await("the splits", discovered)
		},
		"dialling an absent peer": func(r *rig) {
			r.start("ab", 'b')
			r.await("the splits", discovered)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			begin(r)
			r.stop()
			if p := r.hosts[0].progress(); p.Failure != nil || p.HasSplits || len(p.Lost) > 0 {
				t.Errorf("got %+v", p)
			}
		})
	}
}

func TestACommitThatFailsDuringTheStopIsLogged(t *testing.T) {
	r := newRig(t)
	r.deploy("a")
	r.exhaust()
	r.orders.Stored = r.checkpoint().Checkpoint
	r.must(os.RemoveAll(r.output))
	r.stop()
	if log := r.log.String(); !strings.Contains(log, "neither it nor its uncommitted form") || r.hosts[0].progress().Committed != 0 {
		t.Errorf("the log says %q", log)
	}
}
