package outbox

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	// Capacity is how many bytes of records a sink holds on one taskmanager before its tasks wait.
	Capacity = 64 << 20
	// lastCommitTime is how long stopped tasks may take to deliver what a checkpoint has released, unless they are blocked.
	lastCommitTime = 20 * time.Second
)

// Sink is a [connector.Sink] and an io.Closer.
type Sink struct {
	to       Destination
	env      *connector.Env
	attempt  connector.Attempt
	delivery jobspec.Delivery

	// checked is closed once unfit holds the outcome of the destination's Check.
	checked chan struct{}
	unfit   error
	// committing outlasts the halt.
	committing context.Context
	close      context.CancelFunc

	// held counts the bytes of the records that are not delivered, and open those of them that are not prepared.
	held, open atomic.Int64
}

// NewSink begins to check the destination, so that a standby is connected by the time of its cut.
func NewSink(to Destination, delivery jobspec.Delivery, attempt connector.Attempt, env *connector.Env) *Sink {
	s := &Sink{to: to, env: env, attempt: attempt, delivery: delivery, checked: make(chan struct{})}
	s.committing, s.close = context.WithCancel(context.Background())
	go s.limitLastCommit()
	go func() {
		defer close(s.checked)
		ctx, cancel := context.WithCancel(env.Halt)
		defer cancel()
		defer context.AfterFunc(s.committing, cancel)()
		s.unfit = env.Retry(ctx, func() error { return to.Check(ctx) })
	}()
	return s
}

func (s *Sink) limitLastCommit() {
	defer s.close()
	select {
	case <-s.env.Halt.Done():
	case <-s.committing.Done():
	}
	if !s.env.Blocked() {
		_ = connector.Sleep(s.committing, lastCommitTime)
	}
}

// Ready implements [connector.Starting].
func (s *Sink) Ready() error {
	<-s.checked
	return s.unfit
}

// Recover has nothing to discard, since nothing leaves before its checkpoint is stored.
func (s *Sink) Recover(commits [][]byte) error {
	if err := s.Ready(); err != nil {
		return err
	}
	for _, commit := range commits {
		if err := s.deliver(s.env.Halt, commit); err != nil {
			return err
		}
	}
	return nil
}

// Commit waits for as long as the destination is away.
func (s *Sink) Commit(commits [][]byte) error {
	for _, commit := range commits {
		if err := s.deliver(s.committing, commit); err != nil {
			return err
		}
		s.held.Add(-int64(len(commit)))
	}
	return nil
}

func (s *Sink) deliver(ctx context.Context, commit []byte) error {
	parcel, err := decodeCommit(commit)
	if err != nil {
		return err
	}
	err = s.env.Retry(s.env.Halt, func() error { return s.to.Deliver(ctx, parcel) })
	if IsInDoubt(err) && s.delivery == jobspec.AtLeastOnce {
		return s.send(s.env.Halt, parcel.Records)
	}
	return err
}

func (s *Sink) encode(into *Records, rows *batch.Batch) error {
	if rows.Len() == 0 {
		return nil
	}
	if err := s.Ready(); err != nil {
		return err
	}
	if err := s.to.Encode(into, rows); err != nil {
		return connector.Permanent(err)
	}
	return nil
}

func (s *Sink) send(ctx context.Context, records [][]byte) error {
	return s.env.Retry(ctx, func() error {
		sent, err := s.to.Send(ctx, records)
		records = records[sent:] // A destination with little room would otherwise get the same few for ever.
		return err
	})
}

// Open implements [connector.Sink].
func (s *Sink) Open(subtask int) (connector.Writer, error) {
	if s.delivery == jobspec.AtLeastOnce {
		return newSender(s), nil
	}
	return &writer{sink: s, lane: Lane{Run: s.attempt.Run, Vertex: s.attempt.Vertex, Subtask: subtask}, from: Mark{Deployment: s.attempt.Deployment}}, nil
}

// Close follows the last commit.
func (s *Sink) Close() error {
	s.close()
	<-s.checked
	return s.to.Close()
}

// writer is a [connector.Holder].
type writer struct {
	sink    *Sink
	lane    Lane
	from    Mark
	records Records
}

func (w *writer) Write(rows *batch.Batch) error {
	s, before := w.sink, len(w.records.data)
	if err := s.encode(&w.records, rows); err != nil {
		return err
	}
	added := int64(len(w.records.data) - before)
	s.held.Add(added)
	s.open.Add(added)
	return nil
}

func (w *writer) Prepare() (*connector.Prepared, error) {
	if w.records.count == 0 {
		return nil, nil
	}
	commit, size := encodeCommit(w.lane, w.from, &w.records), int64(len(w.records.data))
	w.sink.open.Add(-size)
	w.sink.held.Add(int64(len(commit)) - size)
	w.from.Records += int64(w.records.count)
	w.records.empty()
	return &connector.Prepared{Commit: commit, Sync: func() error { return nil }}, nil
}

// Fill asks for a checkpoint at half the capacity, so that one half can be delivered while the other fills.
func (w *writer) Fill() connector.Fill {
	switch {
	case w.sink.held.Load() >= Capacity:
		return connector.Full
	case w.sink.open.Load() >= Capacity/2:
		return connector.Crowded
	}
	return connector.Roomy
}

func (w *writer) Close() error { return nil }
