package outbox

import (
	"context"
	"sync"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// A sender's task waits while so much is queued behind what is being sent.
const (
	maxQueuedRecords = 1024
	maxQueuedBytes   = 1 << 20
)

// sender is the writer of an at-least-once sink. It sends in the background, and each time all that has come meanwhile.
//
// Flow control gives a slow task smaller batches. If each cost a round trip, a slow link would end up carrying a row at a time.
type sender struct {
	sink *Sink
	ctx  context.Context
	stop context.CancelFunc

	mu      sync.Mutex
	changed sync.Cond
	// fresh belongs to the task.
	fresh, queued Records
	sending       bool
	failure       error
}

func newSender(sink *Sink) *sender {
	s := &sender{sink: sink}
	s.ctx, s.stop = context.WithCancel(sink.env.Halt)
	s.changed.L = &s.mu
	return s
}

func (s *sender) Write(rows *batch.Batch) error {
	defer s.fresh.empty()
	if err := s.sink.encode(&s.fresh, rows); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.sending && (s.queued.count >= maxQueuedRecords || len(s.queued.data) >= maxQueuedBytes) {
		s.changed.Wait()
	}
	s.queued.data, s.queued.count = append(s.queued.data, s.fresh.data...), s.queued.count+s.fresh.count
	if !s.sending && s.failure == nil {
		s.sending = true
		go s.sendQueued()
	}
	return s.failure
}

func (s *sender) sendQueued() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.queued.count > 0 && s.failure == nil {
		taken := s.queued
		s.queued = Records{}
		s.changed.Broadcast()
		s.mu.Unlock()
		err := s.sink.send(s.ctx, taken.List())
		if connector.IsPermanent(err) {
			s.sink.env.Warn("a sink cannot go on, and fails the job at its next row or checkpoint", err)
		}
		s.mu.Lock()
		s.failure = err
	}
	s.sending = false
	s.changed.Broadcast()
}

// Prepare waits on the task's goroutine, so that after a cut no row is overtaken by its key's next owner.
func (s *sender) Prepare() (*connector.Prepared, error) { return nil, s.awaitSent() }

func (s *sender) awaitSent() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.sending {
		s.changed.Wait()
	}
	return s.failure
}

func (s *sender) Close() error {
	s.stop()
	_ = s.awaitSent() // No checkpoint covers what is left, so it will be written again.
	return nil
}
