// Package gatewaytest runs a real gateway on loopback for tests. Behind it are
// an in-memory store, an embedded NATS and a dispatcher that only keeps records.
package gatewaytest

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/services/restgateway"
)

// Cluster is a running gateway and what it talks to.
type Cluster struct {
	URL   string
	Store *memory.Store
	// Fence is good for every write to Store.
	Fence store.Fence
	NATS  *server.Server

	t      *testing.T
	mu     sync.Mutex
	answer func(protocol.Message) protocol.Message
	last   protocol.Message
	// versions numbers the requirements of all jobs.
	versions atomic.Int64
	shelf    shelf
}

// Start runs a cluster until the test ends. Each of adjust may change the gateway's config.
func Start(t *testing.T, adjust ...func(*restgateway.Config)) *Cluster {
	t.Helper()
	c := &Cluster{t: t, Store: memory.New(time.Now), Fence: store.Fence{Lease: store.DispatcherLease}}
	c.answer = c.Record
	c.ForgetArtifacts()
	var err error
	c.Fence.Epoch, err = c.Store.AcquireLease(t.Context(), c.Fence.Lease, "test", time.Hour)
	c.must(err)

	c.NATS, err = server.NewServer(&server.Options{DontListen: true, NoSigs: true, NoLog: true})
	c.must(err)
	c.NATS.Start()
	t.Cleanup(c.NATS.Shutdown)
	if !c.NATS.ReadyForConnections(time.Minute) {
		t.Fatal("the embedded NATS did not start")
	}
	endpoint, log := bus.Endpoint{InProcess: c.NATS}, slog.New(slog.DiscardHandler)
	dispatcher, err := bus.Connect(endpoint, "dispatcher", log)
	c.must(err)
	t.Cleanup(dispatcher.Close)
	c.must(dispatcher.Subscribe(protocol.ToDispatchers, func(request protocol.Message, replyTo protocol.Subject) {
		c.mu.Lock()
		c.last = request
		answer := c.answer
		c.mu.Unlock()
		if reply := answer(request); reply != nil {
			dispatcher.Publish(replyTo, reply)
		}
	}))

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	c.must(err)
	c.URL = "http://" + listener.Addr().String()
	config := restgateway.Config{Listener: listener, NATS: endpoint, Store: c.Store, Log: log}
	for _, change := range adjust {
		change(&config)
	}
	stopped := make(chan error)
	go func() { stopped <- restgateway.Run(t.Context(), config) }()
	t.Cleanup(func() { c.must(<-stopped) })
	return c
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Answer replaces the dispatcher's behaviour, which starts as [Cluster.Record]. A nil answer is not sent.
func (c *Cluster) Answer(answer func(request protocol.Message) protocol.Message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.answer = answer
}

// LastRequest returns the newest request that the dispatcher received, or nil.
func (c *Cluster) LastRequest() protocol.Message {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.last
}

// Record stores what a command asks for, and describes a cluster without taskmanagers.
func (c *Cluster) Record(request protocol.Message) protocol.Message {
	var err error
	switch request := request.(type) {
	case protocol.Submit:
		var job *plan.Plan
		if job, err = plan.Load(request.Graph); err == nil {
			_, err = c.Store.InsertJob(context.Background(), c.Fence,
				store.Job{Run: protocol.Run{Job: request.Job}, Name: job.Name, Graph: request.Graph, SubmittedAt: time.Now()})
		}
	case protocol.Cancel:
		err = c.Store.RequestCancel(context.Background(), c.Fence, request.Job)
	case protocol.Operate:
		_, err = c.Store.InsertOperation(context.Background(), c.Fence, request.Job, request.Operation)
	case protocol.Require:
		err = c.Store.SetRequirements(context.Background(), c.Fence, request.Job,
			protocol.Requirements{Version: c.versions.Add(1), Chains: request.Chains})
	case protocol.FindArtifact:
		return c.find(request.Digest)
	case protocol.ArtifactChunk:
		return c.shelf.take(request)
	case protocol.AbandonUpload:
		return nil
	default:
		return protocol.Cluster{}
	}
	switch {
	case errors.Is(err, store.ErrNotFound):
		return protocol.Verdict{Outcome: protocol.NotFound, Reason: err.Error()}
	case err != nil:
		return protocol.Verdict{Outcome: protocol.Invalid, Reason: err.Error()}
	}
	return protocol.Verdict{Outcome: protocol.Accepted}
}

// CompleteOperations has every operation from now on end as given, as soon as it is stored.
func (c *Cluster) CompleteOperations(completion protocol.Completion) {
	c.Answer(func(request protocol.Message) protocol.Message {
		answer := c.Record(request)
		if operate, ok := request.(protocol.Operate); ok {
			completion.Trigger = operate.Operation.Trigger
			if err := c.Store.CompleteOperation(context.Background(), c.Fence, operate.Job, completion, nil); err != nil {
				c.t.Error(err)
			}
		}
		return answer
	})
}

// Job is the whole record of a job, for [Cluster.Put].
type Job struct {
	ID protocol.JobID
	// Source is the job file, and Graph its stored form, which is used as it is if set.
	Source          string
	Graph           []byte
	Origin          *store.Origin
	CancelRequested bool
	Result          *protocol.Result
	Schedule        store.Schedule
	History         store.History
	Checkpoints     []store.Checkpoint
}

// At returns the time that many milliseconds after the submission of every job that Put stores.
func At(millis int64) time.Time { return time.UnixMilli(1_700_000_000_000 + millis) }

// CheckpointDir is the checkpoint folder of every job that Put stores.
const CheckpointDir = "/checkpoints/run"

// Put stores a job as its dispatcher and its jobmaster would have.
func (c *Cluster) Put(job Job) {
	c.t.Helper()
	ctx := c.t.Context()
	spec, _, err := plan.Compile([]byte(job.Source), jobspec.Options{})
	c.must(err)
	if job.Graph == nil {
		job.Graph, err = jobspec.Marshal(spec)
		c.must(err)
	}
	_, err = c.Store.InsertJob(ctx, c.Fence, store.Job{
		Run: protocol.Run{Job: job.ID}, Name: spec.Name, Graph: job.Graph, CheckpointDir: CheckpointDir, SubmittedAt: At(0), Origin: job.Origin,
	})
	c.must(err)
	if job.Schedule.State != "" {
		job.Schedule.Version = 1
		c.must(c.Store.SaveSchedule(ctx, c.Fence, job.ID, job.Schedule, job.History))
	}
	for _, checkpoint := range job.Checkpoints {
		c.must(c.Store.PutCheckpoint(ctx, c.Fence, job.ID, checkpoint))
	}
	if job.CancelRequested {
		c.must(c.Store.RequestCancel(ctx, c.Fence, job.ID))
	}
	if job.Result != nil {
		c.must(c.Store.RecordResult(ctx, c.Fence, job.ID, *job.Result))
	}
}
