package jetstream

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// maxSubject leaves room in the server's limit on a protocol line, past which it closes the connection.
	maxSubject = 1024
	// headerRoom is what a chain's headers may add to a message.
	headerRoom = 256
)

// A record is a subject, this byte, and the message.
const subjectEnd = ' '

// destination is an [outbox.Destination].
type destination struct {
	client   *client
	env      *connector.Env
	spec     *jobspec.JetStreamOutput
	delivery jobspec.Delivery
	parts    []plan.SubjectPart
	encoder  format.Encoder

	// Check sets these. taken lists the stream's subjects, if it does not take all that the sink can make.
	stream  js.StreamConfig
	taken   []string
	maxSize int
	// missingSince is when Check first found no stream.
	missingSince time.Time
}

// NewSink begins to connect.
func NewSink(vertex *plan.Vertex, attempt connector.Attempt, env *connector.Env) (*outbox.Sink, error) {
	to, err := newDestination(vertex, env)
	if err != nil {
		return nil, err
	}
	return outbox.NewSink(to, to.delivery, attempt, env), nil
}

func newDestination(vertex *plan.Vertex, env *connector.Env) (*destination, error) {
	spec := vertex.Sink.JetStream
	c, err := newClient(spec.NATS, env.Secrets, vertex.ID)
	if err != nil {
		return nil, err
	}
	return &destination{
		client: c, env: env, spec: spec, delivery: vertex.Sink.Delivery, parts: vertex.Addressing.Subject, encoder: format.NewEncoder(spec.Format, vertex.Input),
	}, nil
}

func (d *destination) Check(ctx context.Context) error {
	if err := d.client.connect(); err != nil {
		return err
	}
	filter := filterOf(d.parts)
	info, err := d.findStream(ctx, filter)
	if err != nil {
		return err
	}
	if d.stream, d.maxSize = info.Config, int(d.client.conn.MaxPayload()); d.stream.MaxMsgSize > 0 {
		d.maxSize = min(d.maxSize, int(d.stream.MaxMsgSize))
	}
	if !slices.ContainsFunc(d.stream.Subjects, func(taken string) bool { return covers(taken, filter) }) {
		d.taken = d.stream.Subjects
	}
	switch {
	case d.stream.NoAck || d.stream.Sealed:
		return connector.Permanent(fmt.Errorf("stream %s is sealed, or does not acknowledge messages; publish to another", d.stream.Name))
	case d.delivery == jobspec.AtLeastOnce:
		return nil
	}
	if err := requireLimits(info, "a recovery must find again", ", from which this one may source, or set delivery: at-least-once"); err != nil {
		return connector.Permanent(err)
	}
	if mayReachReplicas(info) && !d.stream.AllowAtomicPublish {
		d.env.Warn("the sink will publish one message at a time", fmt.Errorf("stream %s is in a cluster or republishes, and does not allow atomic batches; set its allow_atomic", d.stream.Name))
	}
	return d.ledger().prepare(ctx, d.stream.Replicas)
}

func (d *destination) findStream(ctx context.Context, filter string) (*js.StreamInfo, error) {
	streams, err := d.client.streamsFor(ctx, filter)
	switch {
	case err != nil:
		return nil, err
	case len(streams) == 1:
		return d.client.streamInfo(ctx, streams[0], infoRequest{})
	case len(streams) > 1:
		return nil, connector.Permanent(fmt.Errorf("the subjects %s go to the streams %q, and a sink writes to one; narrow its subject, and use a sink for each", filter, streams))
	case d.missingSince.IsZero():
		d.missingSince = time.Now()
	}
	err = fmt.Errorf("no stream on NATS at %s takes the subject %s; correct it, or make one with 'nats stream add NAME --subjects \"%[2]s\"'", d.client.servers, filter)
	if time.Since(d.missingSince) >= goneAfter {
		return nil, connector.Permanent(err)
	}
	return nil, err
}

// Encode refuses what the server would, since a checkpoint that holds such a message could never be delivered.
func (d *destination) Encode(into *outbox.Records, rows *batch.Batch) error {
	maker := subjects{parts: d.parts}
	return format.EachRow(d.encoder, rows, func(row int, text []byte) error {
		subject := maker.of(rows, row)
		switch {
		case len(subject) > maxSubject:
			return fmt.Errorf("the subject %.80q... has %d bytes, and the limit is %d; shorten the column's values in a transform", subject, len(subject), maxSubject)
		case len(text)+headerRoom > d.maxSize:
			return fmt.Errorf("the row %.80q... needs %d bytes as a message with its headers, and stream %s takes %d; "+
				"shorten or filter it in a transform, or raise the stream's max_msg_size and the server's max_payload",
				text, len(text)+headerRoom, d.stream.Name, d.maxSize)
		case d.taken != nil && !slices.ContainsFunc(d.taken, func(taken string) bool { return covers(taken, string(subject)) }):
			return fmt.Errorf("stream %s takes the subjects %q, and a row has %s; add that to the stream, or filter the row out", d.stream.Name, d.taken, subject)
		}
		into.Add(subject, []byte{subjectEnd}, text)
		return nil
	})
}

func messageOf(record []byte) *nats.Msg {
	subject, data, _ := bytes.Cut(record, []byte{subjectEnd})
	return &nats.Msg{Subject: string(subject), Data: data}
}

func (d *destination) Send(ctx context.Context, records [][]byte) (int, error) {
	return d.client.publishAll(ctx, d.stream.Name, len(records), func(i int) *nats.Msg { return messageOf(records[i]) })
}

func (d *destination) Deliver(ctx context.Context, parcel outbox.Parcel) error {
	return (&courier{client: d.client, ledger: d.ledger(), stream: d.stream.Name, parcel: parcel, ids: idsOf(parcel)}).deliver(ctx)
}

func (d *destination) ledger() ledger { return ledger{client: d.client, bucket: d.spec.ProgressBucket} }

func (d *destination) Close() error {
	d.client.close()
	return nil
}
