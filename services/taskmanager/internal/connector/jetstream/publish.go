package jetstream

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// The window of unanswered messages grows with each answer, since all that follows a refusal is sent in vain.
const (
	firstWindow   = 64
	largestWindow = 2048
	windowBytes   = 4 << 20
)

// publishAll sends messages in order, without waiting for each. It returns how many were stored before the first that was not,
// and for that one a [refusal], or another error if its fate is unknown.
func (c *client) publishAll(ctx context.Context, stream string, count int, messageAt func(i int) *nats.Msg) (done int, err error) {
	ctx, release := c.whileConnected(ctx)
	defer release()
	doing, replies, inbox := "publish to stream "+stream, c.conn.NewInbox()+".", make(chan *nats.Msg, min(count, largestWindow))
	subscription, err := c.conn.ChanSubscribe(replies+"*", inbox)
	if err != nil {
		return 0, c.explain(doing, err)
	}
	defer func() { _ = subscription.Unsubscribe() }()

	// Refusals may be answered ahead of their turn.
	answers := map[int]*nats.Msg{}
	var sizes []int
	for sent, bytes := 0, 0; done < count; {
		for ; sent < count && sent-done < min(firstWindow+done, largestWindow) && bytes < windowBytes; sent++ {
			message := messageAt(sent)
			message.Reply = replies + strconv.Itoa(sent)
			if err := c.conn.PublishMsg(message); err != nil {
				return done, c.explain(doing, err)
			}
			sizes, bytes = append(sizes, len(message.Data)), bytes+len(message.Data)
		}
		// Answers are taken in bulk, so that messages leave in bulk and other publishers have few gaps to break into.
		for enough := done + (sent-done+1)/2; done < enough; done++ {
			for answers[done] == nil {
				answer, err := next(ctx, inbox, answerTimeout)
				if err != nil {
					return done, c.explain(doing, err)
				}
				number, _ := strconv.Atoi(strings.TrimPrefix(answer.Subject, replies))
				answers[number] = answer
			}
			if _, err := c.judge(doing, answers[done]); err != nil {
				return done, err
			}
			delete(answers, done)
			sizes, bytes = sizes[1:], bytes-sizes[0]
		}
	}
	return done, nil
}

// judge returns the sequence number that a message was given.
func (c *client) judge(doing string, answer *nats.Msg) (uint64, error) {
	if len(answer.Data) == 0 {
		return 0, c.explain(doing, nats.ErrNoResponders)
	}
	var outcome struct {
		Error    *refusal `json:"error"`
		Sequence uint64   `json:"seq"`
	}
	switch err := json.Unmarshal(answer.Data, &outcome); {
	case outcome.Error != nil && outcome.Error.Code == js.JSErrCodeStreamMessageExceedsMaximum:
		return 0, connector.Permanent(fmt.Errorf("cannot %s: %w; raise the stream's max_msg_size again, and resume --from the job's checkpoint folder", doing, outcome.Error))
	case outcome.Error != nil:
		return 0, fmt.Errorf("cannot %s: NATS at %s says: %w; if the stream is full, make room or raise its limits", doing, c.servers, outcome.Error)
	case err != nil || outcome.Sequence == 0:
		return 0, fmt.Errorf("cannot %s: another subscriber of its subject has answered in the stream's place; keep services that reply off that subject", doing)
	}
	return outcome.Sequence, nil
}

// wasOvertaken reports whether a message was refused because another had been stored first.
func wasOvertaken(err error) bool {
	const wrongLastMessageID js.ErrorCode = 10070
	return refusedWith(err, js.JSErrCodeStreamWrongLastSequence) || refusedWith(err, js.JSErrCodeStreamWrongLastSequenceConstant) || refusedWith(err, wrongLastMessageID)
}
