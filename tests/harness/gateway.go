package harness

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/neap-stream/neap/internal/api"
)

// Gateway is the REST API of any cluster. Its reads ride out an absent gateway and a 503.
type Gateway struct {
	t   testing.TB
	URL string
	// API is for requests whose failure is the point.
	API *api.ClientWithResponses
	// server is nil unless the test started it. No wait outlasts it.
	server *Process
}

// NewGateway returns a client of the gateway at a URL, which need not be up yet.
func NewGateway(t testing.TB, url string) *Gateway {
	t.Helper()
	client, err := api.NewClientWithResponses(url, api.WithHTTPClient(&http.Client{Timeout: Patience}))
	Must(t, err)
	return &Gateway{t: t, URL: url, API: client}
}

// Gateway waits for a process that serves the API to listen, and returns a client of it.
func (p *Process) Gateway() *Gateway {
	p.t.Helper()
	g := NewGateway(p.t, "http://"+p.Address())
	g.server = p
	return g
}

type response[Body any] interface {
	GetJSON200() *Body
	GetBody() []byte
	StatusCode() int
}

// await repeats a request until check accepts the body of its answer. A nil check accepts any.
func await[Body any, R response[Body]](g *Gateway, awaited string, request func(context.Context) (R, error), check func(Body) error) Body {
	g.t.Helper()
	var body Body
	Eventually(g.t, awaited, func() error {
		if g.server != nil && g.server.Exited() {
			return Hopeless(fmt.Errorf("%s has exited", g.server))
		}
		answer, err := request(g.t.Context())
		if err != nil {
			return err
		}
		if answer.GetJSON200() == nil {
			err := fmt.Errorf("the gateway answered %d %s", answer.StatusCode(), answer.GetBody())
			if answer.StatusCode() != http.StatusServiceUnavailable {
				return Hopeless(err)
			}
			return err
		}
		if body = *answer.GetJSON200(); check == nil {
			return nil
		}
		return check(body)
	})
	return body
}

// AwaitSlots waits for a dispatcher to lead and to count so many slots.
func (g *Gateway) AwaitSlots(total int) api.Overview {
	g.t.Helper()
	request := func(ctx context.Context) (*api.GetOverviewResponse, error) { return g.API.GetOverviewWithResponse(ctx) }
	return await(g, fmt.Sprintf("%d slots", total), request, func(overview api.Overview) error {
		if overview.SlotsTotal != total {
			return fmt.Errorf("the cluster has %+v", overview)
		}
		return nil
	})
}

// AwaitJobs waits for exactly so many jobs to be listed, and returns them newest first.
func (g *Gateway) AwaitJobs(count int) []api.JobSummary {
	g.t.Helper()
	request := func(ctx context.Context) (*api.ListJobsResponse, error) { return g.API.ListJobsWithResponse(ctx) }
	return await(g, fmt.Sprintf("%d jobs", count), request, func(list api.Jobs) error {
		if len(list.Jobs) != count {
			return fmt.Errorf("the cluster lists %+v", list.Jobs)
		}
		return nil
	}).Jobs
}

// OnlyJob waits for the job of a cluster that has one.
func (g *Gateway) OnlyJob() *Job {
	g.t.Helper()
	return g.Job(g.AwaitJobs(1)[0].Jid)
}

// Job returns a handle on a stored job.
func (g *Gateway) Job(id api.JobId) *Job { return &Job{t: g.t, gateway: g, ID: id} }

// Params are a job's parameters, by name.
type Params map[string]string

// Flags returns the parameters as the command line takes them.
func (p Params) Flags() []string {
	var flags []string
	for name, value := range p {
		flags = append(flags, "-p", name+"="+value)
	}
	return flags
}

// Post sends a job file once a dispatcher leads, and returns the answer, whatever it is.
func (g *Gateway) Post(jobFile string, params Params) *api.SubmitJobResponse {
	g.t.Helper()
	job, err := os.ReadFile(jobFile)
	Must(g.t, err)
	query := &api.SubmitJobParams{Settings: map[string]string{}}
	for name, value := range params {
		query.Settings["param."+name] = value
	}
	// A submission is not safe to repeat, so a read does the waiting.
	await(g, "a dispatcher", func(ctx context.Context) (*api.GetOverviewResponse, error) {
		return g.API.GetOverviewWithResponse(ctx)
	}, nil)
	answer, err := g.API.SubmitJobWithBodyWithResponse(g.t.Context(), query, "application/yaml", bytes.NewReader(job))
	Must(g.t, err)
	return answer
}

// Submit posts a job that must be accepted.
func (g *Gateway) Submit(jobFile string, params Params) *Job {
	g.t.Helper()
	answer := g.Post(jobFile, params)
	if answer.JSON202 == nil {
		g.t.Fatalf("submitting %s: the gateway answered %d %s", jobFile, answer.StatusCode(), answer.Body)
	}
	return g.Job(answer.JSON202.Jobid)
}
