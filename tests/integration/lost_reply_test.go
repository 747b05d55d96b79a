//go:build integration

package integration

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/tests/harness"
)

// replyThief stands between masters and the shared Postgres. Once armed, it lets the next statement
// with a certain argument through, and keeps that reply and all later ones from the master that sent it.
type replyThief struct {
	t *testing.T
	// bait is an argument as Postgres's protocol has it: a length, then the text.
	bait   atomic.Pointer[[]byte]
	victim atomic.Pointer[master]
	// stolen says that Postgres has answered the statement.
	stolen atomic.Bool
}

func startWithReplyThief(t *testing.T, service string) (*replicated, *replyThief) {
	t.Helper()
	c, thief := replicate(newCluster(t)), &replyThief{t: t}
	c.route = func(m *master) string {
		if m.service != service {
			return c.database
		}
		return strings.Replace(c.database, sharedPostgres, thief.listenFor(m), 1)
	}
	c.startMissing()
	return c, thief
}

func (r *replyThief) arm(argument string) {
	r.bait.Store(new(append(binary.BigEndian.AppendUint32(nil, uint32(len(argument))), argument...)))
}

func (r *replyThief) awaitVictim() *master {
	r.t.Helper()
	harness.Eventually(r.t, "a reply to steal", func() error {
		if !r.stolen.Load() {
			return errors.New("none has come")
		}
		return nil
	})
	return r.victim.Load()
}

func (r *replyThief) listenFor(m *master) string {
	r.t.Helper()
	listener, err := net.Listen("tcp", harness.FreePort)
	harness.Must(r.t, err)
	r.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for caller, err := listener.Accept(); err == nil; caller, err = listener.Accept() {
			go r.relay(m, caller)
		}
	}()
	return listener.Addr().String()
}

func (r *replyThief) relay(m *master, caller net.Conn) {
	defer caller.Close()
	server, err := net.Dial("tcp", sharedPostgres)
	if err != nil {
		return
	}
	var baited atomic.Bool
	go func() {
		defer server.Close()
		// The driver sends a statement in one write, and the bait is near its start.
		_, _ = io.Copy(writerFunc(func(request []byte) (int, error) {
			if bait := r.bait.Load(); bait != nil && bytes.Contains(request, *bait) && r.victim.CompareAndSwap(nil, m) {
				baited.Store(true)
			}
			return server.Write(request)
		}), caller)
	}()
	_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
		if baited.Load() {
			r.stolen.Store(true)
		}
		if r.victim.Load() == m {
			return len(reply), nil
		}
		return caller.Write(reply)
	}), server)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestJobRestoresACheckpointWhoseCommitWasNeverConfirmed(t *testing.T) {
	t.Parallel()
	c, thief := startWithReplyThief(t, jobMaster)
	workers := c.addTaskManagers(1, 1)
	s := c.runTopSpeed(2)
	confirmed := s.job.LatestCheckpoint()

	thief.arm(string(store.CheckpointCompleted))
	// With the taskmanagers gone too, no later checkpoint can take this one's place.
	harness.Kill(append(workers, thief.awaitVictim().Process)...)
	unconfirmed := s.job.LatestCheckpoint()
	if unconfirmed <= confirmed {
		t.Fatalf("the newest stored checkpoint is still number %d", unconfirmed)
	}

	c.addTaskManagers(3)
	s.job.AwaitParallelism(3)
	if restored := s.job.Checkpoints().Latest.Restored; restored == nil || restored.Id != unconfirmed {
		t.Fatalf("the job restored %+v, want checkpoint %d", restored, unconfirmed)
	}
	s.w.AwaitProgress(s.job)
	s.finish()
}

func TestJobRunsOnceThoughSentTwiceAndItsCleanUpIsInterrupted(t *testing.T) {
	t.Parallel()
	c, thief := startWithReplyThief(t, dispatcher)
	w, id := c.workload(), string(protocol.NewJobID())
	jobFile := c.edited(w.JobFile, "id: \""+id+"\"\n", "")

	// With no slots, the job cannot end between the two.
	c.Gateway.AwaitSlots(0)
	var clients []*harness.Process
	for _, gateway := range c.live(restGateway) {
		clients = append(clients, c.Start("submit", append(w.Params().Flags(), jobFile, "--url", gateway.Gateway().URL)...))
	}
	for _, client := range clients {
		client.AwaitExit(0)
		if got := strings.TrimSpace(client.Stdout()); got != id {
			t.Fatalf("%s printed %q, want the id %s", client, got, id)
		}
	}
	job := c.Gateway.OnlyJob()

	// A dispatcher deletes nothing until it knows that the result is stored.
	thief.arm(string(protocol.StatusFinished))
	c.AddTaskManager(2)
	victim := thief.awaitVictim()
	if !queryValue[bool](c, "SELECT result_status IS NOT NULL AND NOT clean FROM jobs") || len(c.CheckpointEntries()) == 0 {
		t.Fatalf("the job is not between its end and its clean-up; its files are %q", c.CheckpointEntries())
	}
	harness.Kill(victim.Process)
	ended, deployment := job.AwaitState(api.JobStatusFINISHED).EndTime, deploymentOf(job)

	c.AwaitNoCheckpoints()
	c.awaitClean(job)
	if again := c.Gateway.Post(jobFile, w.Params()); again.StatusCode() != http.StatusConflict {
		t.Errorf("submitting the ended job again was answered %d %s", again.StatusCode(), again.Body)
	}
	if job.Detail().EndTime != ended || deploymentOf(job) != deployment {
		t.Errorf("the job ran again: %+v", job.Rescales())
	}
	c.Gateway.AwaitJobs(1)
	c.requireExactEnd(job, w)
}
