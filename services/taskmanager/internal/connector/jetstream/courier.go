package jetstream

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const (
	// A courier that is overtaken by another stands back for up to longestYield.
	longestYield = 32 * time.Millisecond
	// starvedAfter is when one that has published nothing tells the user.
	starvedAfter = 30 * time.Second
)

// courier makes one attempt to deliver a parcel, in as many chains as it takes.
type courier struct {
	client *client
	ledger ledger
	stream string
	parcel outbox.Parcel
	ids    messageIDs

	// entry is the lane's, as it was last read or written, and done counts the records that are known to be in the stream.
	entry entry
	done  int
	// unsettled is set while a chain that the entry describes may have grown, or may yet.
	unsettled bool
	// setbacks counts the chains in a row that another message has cut off.
	setbacks int
}

func (c *courier) deliver(ctx context.Context) error {
	err := c.readEntry(ctx)
	for progressAt := time.Now(); err == nil && !c.finished(); {
		before := c.done
		if err = c.step(ctx); c.done > before {
			progressAt = time.Now()
		} else if err == nil && time.Since(progressAt) > starvedAfter {
			err = fmt.Errorf("other publishers keep stream %s on NATS at %s too busy for exactly-once delivery; give the sink a stream of its own", c.stream, c.client.servers)
		}
	}
	return err
}

func (c *courier) finished() bool {
	return c.entry.Compare(c.parcel.After(len(c.parcel.Records))) >= 0
}

func (c *courier) readEntry(ctx context.Context) (err error) {
	if c.entry, err = c.ledger.read(ctx, c.parcel.Lane); err != nil {
		return err
	}
	c.unsettled = c.entry.Chain != nil && c.entry.Compare(c.parcel.From) >= 0
	c.done, err = c.parcel.Delivered(c.entry.Mark, c.ledger.String())
	return err
}

// step sends one chain, or else closes the entry.
func (c *courier) step(ctx context.Context) error {
	next, err := c.plan(ctx)
	if errors.Is(err, errLookIsOld) {
		return nil
	} else if err != nil {
		return err
	}
	c.entry.Mark, c.entry.Chain = c.parcel.After(c.done), next.place
	if err := c.ledger.write(ctx, c.parcel.Lane, &c.entry); wasOvertaken(err) {
		if err := c.yield(ctx); err != nil {
			return err
		}
		return c.readEntry(ctx)
	} else if err != nil || next.place == nil {
		return err
	}
	stored, err := next.send(ctx)
	// A first message that arrives ends every earlier chain.
	c.done, c.unsettled = c.done+stored, c.unsettled && stored == 0
	switch {
	case !wasOvertaken(err):
		return err
	case next.guard.isLoose() && stored > 0:
		c.setbacks = 1
		return nil
	}
	return c.yield(ctx)
}

// aimedChain has no place if nothing is left to send.
type aimedChain struct {
	chain
	place *chainPlace
}

var errLookIsOld = errors.New("the stream has moved on")

func (c *courier) plan(ctx context.Context) (next aimedChain, err error) {
	if c.done == len(c.parcel.Records) {
		return next, nil
	}
	// The look comes first: a record that is not found after it was not among the messages that it saw.
	stream, err := c.client.streamInfo(ctx, c.stream, infoRequest{})
	if err == nil && c.unsettled {
		err = c.measureChain(ctx, stream)
	}
	if err != nil || c.done == len(c.parcel.Records) {
		return next, err
	}
	// Ids are never used twice, so the de-duplication window has no say.
	first, number := c.done, rand.Uint32()
	next.chain = chain{client: c.client, stream: stream, plannedAt: time.Now(), length: len(c.parcel.Records) - first, messageAt: func(i int) *nats.Msg {
		message := messageOf(c.parcel.Records[first+i])
		message.Header = nats.Header{js.MsgIDHeader: {c.ids.of(first+i, number)}}
		return message
	}}
	next.place, next.guard, err = c.aim(ctx, stream)
	return next, err
}

// aim returns where the next chain will lie, and the guard that holds its first message to that.
//
// Guarded by the whole stream, a chain cannot cut into another sink's, but it may never find a gap between other publishers'
// messages. Those are passed by a guard on the subject alone, which is sound if nothing but age and size remove its messages.
func (c *courier) aim(ctx context.Context, stream *js.StreamInfo) (*chainPlace, guard, error) {
	last, config := stream.State.LastSeq, stream.Config
	place, strict := &chainPlace{Created: stream.Created, After: last}, guard{js.ExpectedLastSeqHeader, last}
	if c.unsettled && c.entry.Mark == c.parcel.After(c.done) {
		place.Subject = c.entry.Chain.Subject // An earlier first message may still get in by it.
	}
	if c.setbacks == 0 || deletesByDesign(config) || config.SubjectTransform != nil {
		return place, strict, nil
	}
	if newest, err := c.client.find(ctx, c.stream, query{LastOn: ">"}); err != nil || isOfAChain(newest) {
		return place, strict, err
	}
	place.Subject = messageOf(c.parcel.Records[c.done]).Subject
	previous, err := c.client.find(ctx, c.stream, query{LastOn: place.Subject})
	if previous.Sequence > last {
		err = errLookIsOld
	}
	return place, guard{js.ExpectedLastSubjSeqHeader, previous.Sequence}, err
}

func (c *courier) yield(ctx context.Context) error {
	c.setbacks++
	return connector.Sleep(ctx, rand.N(min(time.Millisecond<<min(c.setbacks, 8), longestYield)))
}
