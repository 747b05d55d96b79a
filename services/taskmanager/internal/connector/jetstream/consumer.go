package jetstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// A pull ends as soon as it has something and the server has no more, and at the latest after pullTime.
	pullTime     = time.Second
	pullMessages = 2048
	pullBytes    = 2 << 20
	// abandonedAfter is when the server deletes a consumer that nobody pulls from.
	abandonedAfter = 30 * time.Second
)

// consumer delivers a stream's messages in order, once each, or else fails. It belongs to one goroutine.
type consumer struct {
	client       *client
	stream, name string
	// startsAfter is the sequence number before the first that it looks at.
	startsAfter uint64

	subscription *nats.Subscription
	inbox        chan *nats.Msg
	replies      string
	pulls        int
	maxBytes     int
	delivered    uint64
}

// newConsumer takes the part of a configuration that says what to read.
func (c *client) newConsumer(ctx context.Context, stream string, config js.ConsumerConfig) (*consumer, error) {
	config.Name, config.Description = "neap-"+rand.Text(), "A split of a Neap job, whose position is in the job's checkpoints."
	config.AckPolicy, config.MemoryStorage, config.Replicas, config.InactiveThreshold = js.AckNonePolicy, true, 1, abandonedAfter
	type request struct {
		Stream string            `json:"stream_name"`
		Config js.ConsumerConfig `json:"config"`
	}
	made := &consumer{client: c, stream: stream, name: config.Name, replies: c.conn.NewInbox() + ".", maxBytes: pullBytes}
	operation := strings.TrimSuffix("CONSUMER.CREATE."+made.path()+"."+config.FilterSubject, ".")
	info, err := ask[js.ConsumerInfo](ctx, c, "make a consumer of stream "+stream, apiRequest(operation, request{stream, config}))
	if err != nil {
		made.close()
		return nil, err
	}
	made.startsAfter, made.inbox = info.Delivered.Stream, make(chan *nats.Msg, pullMessages+16)
	if made.subscription, err = c.conn.ChanSubscribe(made.replies+"*", made.inbox); err != nil {
		made.close()
		return nil, c.explain("read stream "+stream, err)
	}
	return made, nil
}

func (c *consumer) path() string { return c.stream + "." + c.name }

// pull returns the next messages, if any come soon, and how many the server has after them.
func (c *consumer) pull(ctx context.Context) (messages []format.Message, pending uint64, err error) {
	type request struct {
		Batch    int           `json:"batch"`
		MaxBytes int           `json:"max_bytes"`
		Expires  time.Duration `json:"expires"`
		NoWait   bool          `json:"no_wait"`
	}
	c.pulls++
	reply := c.replies + strconv.Itoa(c.pulls)
	body, _ := json.Marshal(request{Batch: pullMessages, MaxBytes: c.maxBytes, Expires: pullTime, NoWait: true})
	err = c.client.conn.PublishRequest(js.DefaultAPIPrefix+"CONSUMER.MSG.NEXT."+c.path(), reply, body)
	for size := 0; err == nil && len(messages) < pullMessages && size < c.maxBytes; {
		var delivery *nats.Msg
		if delivery, err = next(ctx, c.inbox, pullTime+answerTimeout/2); err != nil {
			break
		}
		if delivery.Reply == "" && delivery.Subject == reply {
			return c.end(ctx, delivery, messages, pending)
		} else if delivery.Reply == "" {
			continue // It ends an earlier pull.
		}
		facts, err := delivery.Metadata()
		if c.delivered++; err != nil || facts.Sequence.Consumer != c.delivered {
			return nil, 0, fmt.Errorf("messages of stream %s were lost on their way from NATS at %s; check the network", c.stream, c.client.servers)
		}
		messages = append(messages, format.Message{
			Data: delivery.Data, Log: c.stream, Offset: int64(facts.Sequence.Stream), Subject: delivery.Subject, Time: facts.Timestamp, Headers: headers(delivery.Header),
		})
		size, pending = size+delivery.Size(), facts.NumPending
	}
	if err != nil {
		return nil, 0, c.client.explain("read stream "+c.stream, err)
	}
	return messages, pending, nil
}

// end reads the status with which the server ends a pull.
func (c *consumer) end(ctx context.Context, status *nats.Msg, messages []format.Message, pending uint64) ([]format.Message, uint64, error) {
	code, description := status.Header.Get("Status"), status.Header.Get("Description")
	switch tooLarge := strings.Contains(description, "Exceeds MaxBytes"); {
	case tooLarge && len(messages) == 0:
		c.maxBytes *= 2
		return c.pull(ctx)
	case tooLarge, code == "404", code == "408":
		return messages, pending, nil
	case code == "503":
		return nil, 0, c.client.explain("read stream "+c.stream, nats.ErrNoResponders)
	}
	return nil, 0, c.client.explain("read stream "+c.stream, errors.New(code+" "+description))
}

// pending asks how many messages the server has yet to deliver.
func (c *consumer) pending(ctx context.Context) (uint64, error) {
	info, err := ask[js.ConsumerInfo](ctx, c.client, "look at a consumer of stream "+c.stream, &nats.Msg{Subject: js.DefaultAPIPrefix + "CONSUMER.INFO." + c.path()})
	return info.NumPending, err
}

// close does not wait. The server deletes by itself what it does not hear of.
func (c *consumer) close() {
	if c.subscription != nil {
		_ = c.subscription.Unsubscribe()
	}
	_ = c.client.conn.PublishRequest(js.DefaultAPIPrefix+"CONSUMER.DELETE."+c.path(), c.replies+"deleted", nil)
}

type headers nats.Header

func (h headers) Header(name string) ([]byte, bool) {
	values := h[name]
	if len(values) == 0 {
		return nil, false
	}
	return []byte(values[len(values)-1]), true
}
