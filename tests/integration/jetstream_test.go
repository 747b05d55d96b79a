//go:build integration

package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// duplicateWindow is the output stream's. It is the shortest that the server allows.
const duplicateWindow = 100 * time.Millisecond

func streamToStream(t *testing.T) (pipeline, *streams) {
	t.Helper()
	s := startStreams(t, nil)
	source, publish := s.addNumberedInput()
	s.add(jetstream.StreamConfig{Name: "OUT", Subjects: []string{"out.*"}, Duplicates: duplicateWindow})
	gate := harness.NewProxy(t, func() string { return s.address })
	sink := fmt.Sprintf(`jetstream: {url: %q, subject: "out.{k}", format: json}`, gate.Address)
	return pipeline{job: numberedJob(source, sink), gate: gate, publish: publish, received: follow[numbered](s, "OUT"), restart: s.restart}, s
}

func TestJetStreamIsExactThroughRescalesCrashesAndARestart(t *testing.T) {
	t.Parallel()
	p, _ := streamToStream(t)
	p.requireExactness(t)
}

func blockedReason(detail api.JobDetail, vertex string) string {
	for _, v := range detail.Vertices {
		if v.Id == vertex && v.Blocked != nil {
			return *v.Blocked
		}
	}
	return ""
}

func TestJetStreamIsExactAfterALongOutageAndAThaw(t *testing.T) {
	t.Parallel()
	p, s := streamToStream(t)
	p.job = strings.Replace(p.job, "heartbeat.timeout: 20s", "heartbeat.timeout: 10s", 1)
	r := p.start(t, 2)

	// The server goes in mid-commit. A reason is shown only after a second, which is many de-duplication windows.
	r.holdCommits(20<<10, 5000)
	s.stop()
	r.gate.Cut()
	detail := r.running.Await("both connectors to be blocked", func(detail api.JobDetail) bool {
		return strings.Contains(blockedReason(detail, "in"), "cannot be reached") && strings.Contains(blockedReason(detail, "out0"), "cannot be reached")
	})
	client := r.cluster.StartClient("status", r.running.ID)
	if client.AwaitExit(0); !strings.Contains(client.Stdout(), "out0: NATS at "+r.gate.Address) || detail.State != api.JobStatusRUNNING {
		t.Errorf("the job is %s, and its status does not name the server:\n%s", detail.State, client.Stdout())
	}
	s.resume()
	r.awaitExactOutput()
	r.running.Await("the reasons to go", func(detail api.JobDetail) bool {
		return blockedReason(detail, "in")+blockedReason(detail, "out0") == ""
	})

	// What the frozen taskmanager had sent arrives after its successor has finished the commit, and then it goes on itself.
	r.holdCommits(20<<10, 5000)
	r.workers[0].Signal(syscall.SIGSTOP)
	r.gate.Admit()
	r.running.AwaitParallelism(1)
	r.finish()
	r.gate.Release()
	r.workers[0].Signal(syscall.SIGCONT)
	r.running.AwaitParallelism(2)
	r.feed(5000)
	r.finish()
}
