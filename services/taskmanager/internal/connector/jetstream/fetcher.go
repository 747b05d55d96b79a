package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// gatherTime follows a pull that caught up, so that a busy stream is not read a message at a time.
	gatherTime = 3 * time.Millisecond
	// deposedAfter is long enough for a leader that is cut off, and so behind, to find out.
	deposedAfter    = time.Minute
	warningInterval = 10 * time.Second
)

// errStartOver says that the position has moved, so that another consumer is needed.
var errStartOver = errors.New("the stream has changed")

// fetcher fills one split's queue, on a goroutine of its own.
type fetcher struct {
	source *Source
	filter string
	queue  *queue
	// at follows what has been queued.
	at position
	// fresh says that nothing has been, in any run. A stream at its limits loses its oldest messages all the time, and those are no loss yet.
	fresh    bool
	warnedAt time.Time
	// shortSince is when the stream was first seen to end before the position.
	shortSince time.Time
}

func (f *fetcher) run(ctx context.Context) {
	obstacle := f.source.env.NewObstacle()
	defer obstacle.Clear()
	for {
		err := f.consume(ctx, obstacle)
		if connector.IsPermanent(err) {
			f.queue.fail(err)
			return
		}
		f.queue.doubt()
		if ctx.Err() == nil {
			obstacle.Hit(err)
		}
		if obstacle.Wait(ctx) != nil {
			return
		}
	}
}

// consume reads through one consumer for as long as that works.
func (f *fetcher) consume(ctx context.Context, obstacle *connector.Obstacle) error {
	s := f.source
	ctx, release := s.client.whileConnected(ctx)
	defer release()
	c, err := s.client.newConsumer(ctx, s.spec.Stream, js.ConsumerConfig{
		FilterSubject: f.filter, DeliverPolicy: js.DeliverByStartSequencePolicy, OptStartSeq: f.at.Sequence + 1,
	})
	if err == nil {
		defer c.close()
	}
	// The look comes second, so the consumer belongs to no other stream than the one that is seen.
	if _, lookErr := f.look(ctx); lookErr != nil {
		return lookErr
	}
	for err == nil {
		if err = f.fetch(ctx, c); err == nil {
			obstacle.Clear()
			err = f.awaitRoom(ctx, c, obstacle)
		}
	}
	return err
}

func (f *fetcher) fetch(ctx context.Context, c *consumer) error {
	messages, pending, err := c.pull(ctx)
	if err != nil {
		return err
	}
	var upTo uint64
	if len(messages) > 0 {
		upTo = uint64(messages[len(messages)-1].Offset)
	} else if upTo, pending, err = f.passOthers(ctx); err != nil {
		return err
	}
	if upTo-f.at.Sequence != uint64(len(messages)) {
		if err := f.checkGaps(ctx, messages, upTo); err != nil {
			return err
		}
	}
	f.at.Sequence, f.fresh = upTo, false
	if f.queue.put(chunk{messages: messages, after: f.at}, pending); pending > 0 {
		return nil
	}
	return connector.Sleep(ctx, gatherTime)
}

// passOthers returns how far a quiet split has nothing, so that the stream's limits do not overtake its position.
// It asks the store, since a consumer's count of what is pending may lag.
func (f *fetcher) passOthers(ctx context.Context) (upTo, pending uint64, err error) {
	stream, err := f.look(ctx)
	if err != nil || stream.State.LastSeq == f.at.Sequence {
		return f.at.Sequence, 0, err
	}
	waiting, err := f.source.client.find(ctx, f.source.spec.Stream, query{From: f.at.Sequence + 1, FirstOn: f.filter})
	if waiting.Sequence > 0 {
		return waiting.Sequence - 1, 1, nil
	}
	return stream.State.LastSeq, 0, err
}

// checkGaps makes sure that the messages which were passed over are still there, and so belong to other subjects.
func (f *fetcher) checkGaps(ctx context.Context, messages []format.Message, upTo uint64) error {
	stream, err := f.look(ctx)
	if err != nil {
		return err
	}
	at := f.at
	if f.fresh {
		at.Sequence = max(at.Sequence, stream.earliest().Sequence)
	}
	for _, message := range messages {
		if loss := stream.loss(at, uint64(message.Offset)); loss != nil {
			return f.lose(loss)
		}
		at.Sequence = max(at.Sequence, uint64(message.Offset))
	}
	return f.lose(stream.loss(at, upTo+1))
}

// look returns a view of the stream that the position belongs to.
func (f *fetcher) look(ctx context.Context) (view, error) {
	stream, err := f.source.watch.look(ctx)
	if err != nil {
		return stream, err
	}
	broken := stream.discontinuity(f.at)
	if broken == nil {
		f.shortSince = time.Time{}
		return stream, nil
	}
	if stream.Config.Replicas > 1 && stream.Created.Equal(f.at.Created) {
		if f.shortSince = cmp.Or(f.shortSince, time.Now()); time.Since(f.shortSince) < deposedAfter {
			return stream, broken
		}
	}
	if err := f.lose(broken); err != nil {
		return stream, err
	}
	if stream.Created.Equal(f.at.Created) {
		f.at.Sequence = stream.State.LastSeq
	} else {
		f.at = stream.earliest()
	}
	f.queue.put(chunk{after: f.at}, 1)
	return stream, errStartOver
}

// lose applies on-data-loss. It passes nil through.
func (f *fetcher) lose(loss error) error {
	if loss == nil {
		return nil
	}
	if loss = fmt.Errorf("split %s: %w", f.filter, loss); f.source.spec.SkipLost {
		if time.Since(f.warnedAt) >= warningInterval {
			f.warnedAt = time.Now()
			f.source.env.Warn("the source goes on without messages that it has not read", loss)
		}
		return nil
	}
	return connector.Permanent(fmt.Errorf("%w; to go on without them, set on-data-loss: skip and resume --from the job's checkpoint folder", loss))
}

// awaitRoom keeps the backlog current while the job is behind.
func (f *fetcher) awaitRoom(ctx context.Context, c *consumer, obstacle *connector.Obstacle) error {
	for !f.queue.awaitRoom(ctx, time.Second) {
		pending, err := c.pending(ctx)
		if err != nil {
			return err
		}
		f.queue.setPending(pending)
		obstacle.Clear()
	}
	return nil
}
