//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// waitingJob takes 50 rows a second for each subtask.
const waitingJob = `name: waiting
config: {heartbeat.timeout: 3m}
vertices:
  - id: in
    source:
      jetstream: {url: "${nats}", stream: LOAD, subjects: [load], format: json}
      columns: n BIGINT
  - {id: work, input: in, process: {function: wait, key-by: n, columns: n BIGINT, options: {millis: 20}}}
  - {id: out, input: work, sink: {discard: {}}}
`

const (
	// baseLoad is the work of 1.28 subtasks, which takes 2 at 70%. Three times as much takes 6, or 5 within the ceiling of 85%.
	baseLoad       = 64
	adviceWindow   = 4 * time.Second
	scaleDownDelay = 2 * adviceWindow
)

// autoscaler publishes a load, and starts and stops taskmanagers of one slot as the cluster advises.
type autoscaler struct {
	t       *testing.T
	cluster *harness.Cluster
	job     *harness.Job
	binary  harness.Binary
	workers []*harness.Process
	// rates takes the load, in rows a second.
	rates chan<- int
}

// The test runs alone, since the load has to arrive evenly.
func TestTaskManagersFollowALoadThatTriplesAndFallsBack(t *testing.T) {
	binary := harness.BuildAsUser(t, ".", "tests/integration/testdata/waiting/main.go")
	s := startStreams(t, nil)
	s.add(jetstream.StreamConfig{Name: "LOAD", Subjects: []string{"load"}, Storage: jetstream.MemoryStorage})
	c := harness.NewSandbox(t).Serve("--slots", "0", "--heartbeat-timeout", "3m",
		"--advice-window", adviceWindow.String(), "--advice-scale-down-delay", scaleDownDelay.String(), "--advice-catch-up", "30s")
	if advice := c.Gateway.Advice(); advice.Taskmanagers != 0 {
		t.Fatalf("with no job the advice is %+v", advice)
	}
	a := &autoscaler{t: t, cluster: c, binary: binary, rates: publishEvenly(t, s)}
	a.job = c.Gateway.Submit(c.Write("job.yaml", waitingJob), harness.Params{"nats": s.url})

	a.follow(baseLoad, 2, 2, 0)
	up := a.follow(3*baseLoad, 5, 7, scaleDownDelay+adviceWindow)
	down := a.follow(baseLoad, 2, 2, scaleDownDelay)
	t.Logf("taskmanagers went up by %v and down by %v", up, down)
	const mostSteps = 3
	if len(up)-1 > mostSteps || !slices.IsSorted(up) {
		t.Errorf("the way up was %v", up)
	}
	if slices.Reverse(down); len(down)-1 > mostSteps || !slices.IsSorted(down) {
		t.Errorf("the way down, from its end, was %v", down)
	}
	a.job.RequireExceptions(0)
}

// follow obeys the advice under a load, until the job has kept up on a fitting number of taskmanagers
// and that has stood for a while. It returns each number that there has been.
func (a *autoscaler) follow(rate, least, most int, stand time.Duration) []int {
	a.t.Helper()
	a.rates <- rate
	counts := []int{len(a.workers)}
	var fitsSince time.Time
	harness.Eventually(a.t, fmt.Sprintf("%d to %d taskmanagers to keep up with %d rows a second", least, most, rate), func() error {
		advice := a.cluster.Gateway.Advice()
		if advice.Taskmanagers != len(a.workers) {
			a.t.Logf("%d rows a second: %+v", rate, advice)
			a.scaleTo(advice.Taskmanagers)
			counts, fitsSince = append(counts, advice.Taskmanagers), time.Time{}
		}
		if len(a.workers) < least || len(a.workers) > most {
			return fmt.Errorf("the counts have been %v, and the advice is %+v", counts, advice)
		}
		if fitsSince.IsZero() {
			fitsSince = time.Now()
		}
		activity := a.job.AwaitActivity("the job's figures", func(api.Activity) bool { return true })
		if backlog := *activity.Vertices[0].Backlog; len(activity.Vertices[1].Subtasks) != len(a.workers) || backlog > int64(rate) {
			return fmt.Errorf("the backlog is %d, on %d subtasks", backlog, len(activity.Vertices[1].Subtasks))
		}
		if time.Since(fitsSince) < stand {
			return fmt.Errorf("the counts have been %v, and the last is new", counts)
		}
		return nil
	})
	return counts
}

func (a *autoscaler) scaleTo(count int) {
	for len(a.workers) < count {
		a.workers = append(a.workers, a.cluster.AddTaskManagerOf(a.binary, 1))
	}
	for _, leaving := range a.workers[count:] {
		leaving.Signal(syscall.SIGTERM)
	}
	a.workers = a.workers[:count]
}

// publishEvenly goes by the clock. It does not make up for a long pause, since the burst would be a load of its own.
func publishEvenly(t *testing.T, s *streams) chan<- int {
	rates, ended := make(chan int), make(chan struct{})
	t.Cleanup(func() { <-ended })
	go func() {
		defer close(ended)
		ticks := time.NewTicker(10 * time.Millisecond)
		defer ticks.Stop()
		var due float64
		for rate, sent, last := 0, 0, time.Now(); ; {
			select {
			case rate = <-rates:
			case <-ticks.C:
			case <-t.Context().Done():
				return
			}
			now := time.Now()
			for due, last = due+float64(rate)*min(now.Sub(last), 200*time.Millisecond).Seconds(), now; float64(sent) < due; sent++ {
				if err := s.Conn().Publish("load", []byte(`{"n":`+strconv.Itoa(sent)+`}`)); err != nil {
					t.Errorf("publishing the load: %v", err)
				}
			}
		}
	}()
	return rates
}
