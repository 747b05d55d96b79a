package jetstream

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const entryVersion = 1

// entry is how far a lane has come. It is a stored format.
type entry struct {
	Version int `json:"version"`
	outbox.Mark
	// Chain is set while records after the mark may be in the stream.
	Chain *chainPlace `json:"chain,omitempty"`

	revision uint64
}

// chainPlace says where the record after a mark is, if it has been published.
type chainPlace struct {
	// Created identifies the stream.
	Created time.Time `json:"created"`
	// The record is the first message after the sequence number After: on Subject, or without one in the whole stream.
	After   uint64 `json:"after"`
	Subject string `json:"subject,omitempty"`
}

// ledger is a key-value bucket with an entry for each lane.
type ledger struct {
	client *client
	bucket string
}

func (l ledger) stream() string                  { return "KV_" + l.bucket }
func (l ledger) subject(lane outbox.Lane) string { return "$KV." + l.bucket + "." + lane.String() }
func (l ledger) String() string {
	return fmt.Sprintf("bucket %s on NATS at %s", l.bucket, l.client.servers)
}

// prepare makes the bucket if it is missing.
func (l ledger) prepare(ctx context.Context, replicas int) error {
	info, err := l.client.streamInfo(ctx, l.stream(), infoRequest{})
	if err == nil && (info.Config.MaxAge > 0 || info.Config.Storage != js.FileStorage) {
		return connector.Permanent(fmt.Errorf("%s has a TTL or is kept in memory, and so may forget what has been published; change that, or name another as progress-bucket", l))
	}
	if !refusedWith(err, js.JSErrCodeStreamNotFound) {
		return err
	}
	streams, err := js.New(l.client.conn)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	_, err = streams.CreateKeyValue(ctx, js.KeyValueConfig{Bucket: l.bucket, Description: "How much Neap's sinks have published.", Replicas: replicas})
	if err != nil {
		return fmt.Errorf("cannot make %s (%w); make it with 'nats kv add %s'", l, err, l.bucket)
	}
	return nil
}

// read returns the zero mark for a lane that has no entry.
func (l ledger) read(ctx context.Context, lane outbox.Lane) (e entry, err error) {
	found, err := l.client.find(ctx, l.stream(), query{LastOn: l.subject(lane)})
	if refusedWith(err, js.JSErrCodeStreamNotFound) && connector.Sleep(ctx, goneAfter) == nil {
		if found, err = l.client.find(ctx, l.stream(), query{LastOn: l.subject(lane)}); refusedWith(err, js.JSErrCodeStreamNotFound) {
			return e, outbox.InDoubt(fmt.Errorf("%s has been deleted", l))
		}
	}
	if err != nil || len(found.Data) == 0 {
		return entry{revision: found.Sequence}, err
	}
	e, err = decodeEntry(fmt.Sprintf("the key %s in %s", lane, l), found.Data)
	e.revision = found.Sequence
	return e, err
}

func decodeEntry(place string, encoded []byte) (e entry, err error) {
	if err := connector.RefuseNewer(place, versionOf(encoded), entryVersion); err != nil {
		return e, err
	}
	if json.Unmarshal(encoded, &e) != nil || e.Version != entryVersion {
		return e, outbox.InDoubt(fmt.Errorf("%s was not written by this version of Neap", place))
	}
	return e, nil
}

// write replaces the entry of e's revision, and gives e the new one. If another has replaced it, the error satisfies wasOvertaken.
func (l ledger) write(ctx context.Context, lane outbox.Lane, e *entry) error {
	e.Version = entryVersion
	value, err := json.Marshal(e)
	if err != nil {
		return err
	}
	ack, err := ask[js.PubAck](ctx, l.client, "write to bucket "+l.bucket, &nats.Msg{
		Subject: l.subject(lane), Data: value, Header: nats.Header{js.ExpectedLastSubjSeqHeader: {strconv.FormatUint(e.revision, 10)}},
	})
	e.revision = ack.Sequence
	return err
}
