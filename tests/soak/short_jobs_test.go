//go:build soak

package soak

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// jobsAtOnce leaves slots to spare, so that jobs span taskmanagers, and rescale as others come and go.
const jobsAtOnce = 3

// kind is a file in testdata, what its job must get to, and how it ends.
type kind struct {
	file  string
	await func(*shortJobs, *harness.Job)
	end   api.JobStatus
}

var kinds = []kind{
	{"files", (*shortJobs).awaitCommit, api.JobStatusCANCELED},
	{"jetstream", (*shortJobs).awaitCommit, api.JobStatusCANCELED},
	{"failing", nil, api.JobStatusFAILED},
	{"lookup", (*shortJobs).awaitCommit, api.JobStatusCANCELED},
	{"postgres", (*shortJobs).awaitCommit, api.JobStatusCANCELED},
	{"windows", nil, api.JobStatusCANCELED}, // It is cancelled wherever it has got to.
	{"windows", (*shortJobs).takeSavepoint, api.JobStatusCANCELED},
	{"bounded", nil, api.JobStatusFINISHED},
	{"unreachable", (*shortJobs).awaitBlockage, api.JobStatusCANCELED},
	{"starved", (*shortJobs).awaitShortage, api.JobStatusCANCELED},
}

type jobTally struct{ cancelled, failed, finished int }

// shortJobs submits the kinds in turn.
type shortJobs struct {
	*cluster
	submitted int
	tally     jobTally
	// nowhere is the address of a server that hangs up.
	nowhere string
}

type shortJob struct {
	kind
	*harness.Job
}

func newShortJobs(c *cluster) *shortJobs {
	c.execute(c.results, "CREATE TABLE latest (k bigint PRIMARY KEY, seen bigint)")
	c.addStream("COPY")
	c.addStream("FEW")
	var prices strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&prices, "%d,%d\n", i, 3*i)
	}
	c.Write("prices.csv", "k,price\n"+prices.String())
	for i := range 8 {
		c.Write(fmt.Sprintf("input/%d.csv", i), fmt.Sprintf("k,n\n%d,1\n%d,2\n", i, i))
		_, err := c.streams.Publish(c.t.Context(), fmt.Sprint("FEW.", i%2), fmt.Appendf(nil, `{"k":%d}`, i))
		harness.Must(c.t, err)
	}
	return &shortJobs{cluster: c, nowhere: harness.NewProxy(c.t, func() string { return "" }).Address}
}

func readJob(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join("testdata", name+".yaml"))
	harness.Must(t, err)
	return string(text)
}

// cancel goes on until so many more jobs have been cancelled.
func (s *shortJobs) cancel(count int) {
	var open []shortJob
	for count > 0 || len(open) > 0 {
		for count > 0 && len(open) < jobsAtOnce {
			job := s.submit(kinds[s.submitted%len(kinds)])
			if open = append(open, job); job.end == api.JobStatusCANCELED {
				count--
			}
		}
		s.finish(open[0])
		open = open[1:]
	}
}

// submit gives each job a name and a folder of its own, so that whatever is kept by name would grow.
func (s *shortJobs) submit(k kind) shortJob {
	s.submitted++
	text := readJob(s.t, k.file)
	args := []string{"-Dexecution.checkpointing.interval=200ms", "-Dheartbeat.timeout=20s", s.Write("short.yaml", text)}
	for name, value := range map[string]string{"number": strconv.Itoa(s.submitted), "nats": s.NATS, "nowhere": s.nowhere} {
		if strings.Contains(text, "${"+name+"}") {
			args = append(args, "-p", name+"="+value)
		}
	}
	client := s.StartClient("submit", args...)
	client.AwaitExit(0)
	s.Dismiss(client)
	return shortJob{k, s.Gateway.Job(strings.TrimSpace(client.Stdout()))}
}

func (s *shortJobs) finish(job shortJob) {
	if job.await != nil {
		job.await(s, job.Job)
	}
	s.browse(job.Job)
	switch job.end {
	case api.JobStatusCANCELED:
		job.Cancel()
		s.tally.cancelled++
	case api.JobStatusFAILED:
		s.tally.failed++
	default:
		s.tally.finished++
	}
	job.AwaitState(job.end)
}

// browse asks what the web page would.
func (s *shortJobs) browse(job *harness.Job) {
	for _, page := range []string{"activity", "diagnosis", "checkpoints", "exceptions", "rescales"} {
		s.get(s.Gateway.URL + "/jobs/" + job.ID + "/" + page)
	}
	s.Gateway.Advice()
}

// awaitCommit waits for a second checkpoint, by when the first one's output is on its way.
func (s *shortJobs) awaitCommit(job *harness.Job) {
	job.AwaitWhileAlive("two checkpoints", func() bool { return job.Checkpoints().Counts.Completed >= 2 })
}

func (s *shortJobs) takeSavepoint(job *harness.Job) {
	s.awaitCommit(job)
	client := s.StartClient("savepoint", job.ID, filepath.Join(s.Dir, "savepoints"))
	client.AwaitExit(0)
	s.Dismiss(client)
}

func (s *shortJobs) awaitBlockage(job *harness.Job) {
	job.Await("a connector to be blocked", func(detail api.JobDetail) bool {
		return slices.ContainsFunc(detail.Vertices, func(vertex api.VertexDetail) bool { return vertex.Blocked != nil })
	})
}

func (s *shortJobs) awaitShortage(job *harness.Job) { job.AwaitReason("more slots") }
