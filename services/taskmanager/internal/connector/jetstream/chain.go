package jetstream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

const (
	// freshSubjectTime is far too short for a twin to deliver a message and the stream to drop it.
	freshSubjectTime = 100 * time.Millisecond
	// atomicBatchMessages is the server's limit, unless it has been lowered.
	atomicBatchMessages              = 1000
	batchTooLarge       js.ErrorCode = 10199
)

// chain is records that are to lie in a stream one after another.
type chain struct {
	client *client
	stream *js.StreamInfo
	length int
	// messageAt returns a new message that has its id.
	messageAt func(i int) *nats.Msg
	guard     guard
	// plannedAt is before the lane's entry was written.
	plannedAt time.Time
}

// guard is a header that holds a message to a sequence number: the last of the stream, or the last of its subject.
type guard struct {
	header   string
	sequence uint64
}

func (g guard) apply(to *nats.Msg) { to.Header.Set(g.header, strconv.FormatUint(g.sequence, 10)) }

func (g guard) isLoose() bool { return g.header == js.ExpectedLastSubjSeqHeader }

// mayReachReplicas also holds for a stream of a cluster that has one, since it may be given more
// at any moment, and for one that republishes its messages, which keep their headers.
func mayReachReplicas(stream *js.StreamInfo) bool {
	return stream.Config.Replicas > 1 || stream.Cluster != nil && stream.Cluster.Name != "" || stream.Config.RePublish != nil
}

// send returns how many messages are known to be stored, which may be fewer than all with no error.
// If the error satisfies wasOvertaken, no more of them ever will be.
func (c chain) send(ctx context.Context) (stored int, err error) {
	if c.guard.isLoose() && c.guard.sequence == 0 {
		return c.sendFirstOfItsSubject(ctx)
	}
	if c.stream.Config.AllowAtomicPublish || mayReachReplicas(c.stream) {
		return c.sendInLinks(ctx)
	}
	return c.sendByIDs(ctx)
}

// sendFirstOfItsSubject sends one message, which expects its subject to have none. That would hold again for a thawed writer once
// retention had emptied the subject, so it expects the stream's last sequence number too, and follows that for a moment.
func (c chain) sendFirstOfItsSubject(ctx context.Context) (int, error) {
	for last := c.stream.State.LastSeq; ; {
		message := c.messageAt(0)
		c.guard.apply(message)
		guard{js.ExpectedLastSeqHeader, last}.apply(message)
		_, err := c.client.publishAtomically(ctx, c.stream.Config.Name, []*nats.Msg{message})
		if err == nil {
			return 1, nil
		}
		refused, _ := errors.AsType[*refusal](err)
		if !refusedWith(err, js.JSErrCodeStreamWrongLastSequence) || time.Since(c.plannedAt) >= freshSubjectTime {
			return 0, err
		}
		// A number that is no higher is the subject's own, which has a message now.
		before := last
		if _, unread := fmt.Sscanf(refused.Description, "wrong last sequence: %d", &last); unread != nil || last <= before {
			return 0, err
		}
	}
}

// sendByIDs has each message expect the id of the one before, so none waits for an answer. Such a message must never
// reach a replicated stream: nats-server 2.15 takes a replica's refusal of it for a failed write, and shuts the stream down.
func (c chain) sendByIDs(ctx context.Context) (int, error) {
	var previous string
	return c.client.publishAll(ctx, c.stream.Config.Name, c.length, func(i int) *nats.Msg {
		message := c.messageAt(i)
		if i == 0 {
			c.guard.apply(message)
		} else {
			message.Header.Set(js.ExpectedLastMsgIDHeader, previous)
		}
		previous = message.Header.Get(js.MsgIDHeader)
		return message
	})
}

// sendInLinks waits for each link's sequence number, which the next expects. A link is an atomic batch, or else one message.
// Expecting numbers ahead of their answers would not do: behind another publisher's message, the next but one would fit.
func (c chain) sendInLinks(ctx context.Context) (stored int, err error) {
	most := 1
	if c.stream.Config.AllowAtomicPublish {
		most = atomicBatchMessages
	}
	for expected := c.guard; stored < c.length; {
		link := c.link(stored, most)
		expected.apply(link[0])
		last, err := c.client.publishAtomically(ctx, c.stream.Config.Name, link)
		switch {
		case refusedWith(err, batchTooLarge) && most > 1:
			most /= 2
		case err != nil:
			return stored, err
		case expected.isLoose(): // The next link would meet the same publishers.
			return len(link), nil
		default:
			stored, expected = stored+len(link), guard{js.ExpectedLastSeqHeader, last}
		}
	}
	return stored, nil
}

func (c chain) link(first, most int) (link []*nats.Msg) {
	for bytes := 0; len(link) < min(most, c.length-first) && bytes < windowBytes; {
		message := c.messageAt(first + len(link))
		link, bytes = append(link, message), bytes+len(message.Data)
	}
	return link
}

// publishAtomically returns the sequence number of the last message.
func (c *client) publishAtomically(ctx context.Context, stream string, messages []*nats.Msg) (uint64, error) {
	doing, last := "publish to stream "+stream, messages[len(messages)-1]
	if len(messages) > 1 {
		batch := rand.Text()
		for i, message := range messages {
			message.Header.Set("Nats-Batch-Id", batch)
			message.Header.Set("Nats-Batch-Sequence", strconv.Itoa(i+1))
		}
		last.Header.Set("Nats-Batch-Commit", "1")
	}
	for _, message := range messages[:len(messages)-1] {
		if err := c.conn.PublishMsg(message); err != nil {
			return 0, c.explain(doing, err)
		}
	}
	answer, err := c.request(ctx, doing, last)
	if err != nil {
		return 0, err
	}
	return c.judge(doing, answer)
}
