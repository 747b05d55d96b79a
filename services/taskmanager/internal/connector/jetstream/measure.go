package jetstream

import (
	"bytes"
	"context"
	"fmt"
	"strconv"

	"github.com/cespare/xxhash/v2"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

// A message's id is a stored format: neap-<hash of the lane>-<deployment>-<number of the record>-<random number of the chain>.
const idPrefix = "neap-"

var idHeader = []byte("\r\n" + js.MsgIDHeader + ": ")

// messageIDs makes and recognises those of one parcel.
type messageIDs struct {
	prefix string
	first  int64
}

func idsOf(parcel outbox.Parcel) messageIDs {
	return messageIDs{fmt.Sprintf("%s%016x-%d-", idPrefix, xxhash.Sum64String(parcel.Lane.String()), parcel.From.Deployment), parcel.From.Records}
}

func (m messageIDs) of(record int, chain uint32) string {
	return m.prefix + strconv.FormatInt(m.first+int64(record), 10) + "-" + strconv.FormatUint(uint64(chain), 36)
}

// recordIn returns which record a message holds, counted from the parcel's first, or false if it is of another lane or deployment.
func (m messageIDs) recordIn(message stored) (int, bool) {
	_, id, _ := bytes.Cut(message.Headers, idHeader)
	rest, ours := bytes.CutPrefix(id, []byte(m.prefix))
	digits, _, _ := bytes.Cut(rest, []byte{'-'})
	number, err := strconv.ParseInt(string(digits), 10, 64)
	return int(number - m.first), ours && err == nil
}

func isOfAChain(message stored) bool {
	_, id, _ := bytes.Cut(message.Headers, idHeader)
	return bytes.HasPrefix(id, []byte(idPrefix))
}

// measureChain adds to done what has arrived of the chain that the entry describes, exactly as far as the stream was seen to go.
func (c *courier) measureChain(ctx context.Context, stream *js.StreamInfo) error {
	place, mark := c.entry.Chain, int(c.entry.Records-c.parcel.From.Records)
	switch {
	case stream.Created.Equal(place.Created) && stream.State.LastSeq < place.After && stream.Config.Replicas > 1:
		return fmt.Errorf("the leader of stream %s on NATS at %s is behind what it has confirmed; check that its servers reach each other", c.stream, c.client.servers)
	case !stream.Created.Equal(place.Created) || stream.State.LastSeq < place.After:
		return c.inDoubt(ctx, "was made again, or has lost messages, since it was written to")
	case stream.State.LastSeq == place.After:
		return nil
	}
	subjects := place.Subject
	if subjects == "" {
		subjects = ">"
	}
	first, err := c.client.find(ctx, c.stream, query{From: place.After + 1, FirstOn: subjects})
	if err != nil {
		return err
	}
	if record, ours := c.ids.recordIn(first); ours && record >= mark && first.Sequence <= stream.State.LastSeq {
		return c.measureFrom(ctx, first.Sequence, record, stream.State.LastSeq)
	}
	if place.Subject == "" && first.Sequence == place.After+1 {
		return nil
	}
	// On a subject, only age and size remove messages, and they take the oldest of the stream.
	if stream, err = c.client.streamInfo(ctx, c.stream, infoRequest{}); err != nil || place.Subject != "" && stream.State.FirstSeq <= place.After+1 {
		return err
	}
	return c.inDoubt(ctx, "has dropped the messages that were published")
}

// measureFrom finds the end of a chain by bisection, given a message of it. Some of the others may have been removed.
func (c *courier) measureFrom(ctx context.Context, sequence uint64, record int, seen uint64) error {
	// The chain reaches to low, and no message of it is to be found from high on. highExists says that one of another is at high.
	limit := min(seen, sequence+uint64(max(0, len(c.parcel.Records)-1-record)))
	low, high, highExists := sequence, limit+1, true
	for high-low > 1 {
		middle := low + (high-low)/2
		found, err := c.client.find(ctx, c.stream, query{From: middle, FirstOn: ">"})
		if err != nil {
			return err
		}
		if other, ours := c.ids.recordIn(found); ours && other-record == int(found.Sequence-sequence) {
			low = min(found.Sequence, high-1)
		} else {
			high, highExists = middle, found.Sequence == middle
		}
	}
	if !highExists {
		return c.inDoubt(ctx, "has dropped the messages that were published")
	}
	c.done = min(record+int(low-sequence)+1, len(c.parcel.Records))
	return nil
}

// inDoubt first makes sure that nobody has gone on meanwhile, as a successor does while this taskmanager is frozen.
func (c *courier) inDoubt(ctx context.Context, what string) error {
	if now, err := c.ledger.read(ctx, c.parcel.Lane); err != nil || now.revision != c.entry.revision {
		return fmt.Errorf("another taskmanager is publishing the same rows to stream %s", c.stream)
	}
	return outbox.InDoubt(fmt.Errorf("stream %s %s in a commit that was interrupted", c.stream, what))
}
