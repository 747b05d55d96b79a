package jetstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	js "github.com/nats-io/nats.go/jetstream"
)

// These calls go to a stream's leader. The library's own reads may be served by a replica that is behind.

// refusal is the server's answer to a request that it understood.
type refusal struct {
	Code        js.ErrorCode `json:"err_code"`
	Description string       `json:"description"`
}

func (r *refusal) Error() string { return r.Description }

func refusedWith(err error, code js.ErrorCode) bool {
	refused, is := errors.AsType[*refusal](err)
	return is && refused.Code == code
}

// request returns the answer to a message; doing completes "cannot ...".
func (c *client) request(ctx context.Context, doing string, request *nats.Msg) (*nats.Msg, error) {
	ctx, release := c.whileConnected(ctx)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	reply, err := c.conn.RequestMsgWithContext(ctx, request)
	if err != nil {
		return nil, c.explain(doing, err)
	}
	return reply, nil
}

// ask decodes the answer to a request. If that is a [refusal], the error wraps it.
func ask[Answer any](ctx context.Context, c *client, doing string, request *nats.Msg) (answer Answer, err error) {
	reply, err := c.request(ctx, doing, request)
	if err != nil {
		return answer, err
	}
	var outcome struct {
		Error *refusal `json:"error"`
	}
	if err = errors.Join(json.Unmarshal(reply.Data, &outcome), json.Unmarshal(reply.Data, &answer)); outcome.Error != nil {
		err = outcome.Error
	}
	if err != nil {
		return answer, fmt.Errorf("cannot %s: NATS at %s says: %w", doing, c.servers, err)
	}
	return answer, nil
}

func apiRequest[Body any](operation string, body Body) *nats.Msg {
	data, _ := json.Marshal(body) // Every body is plain data.
	return &nats.Msg{Subject: js.DefaultAPIPrefix + operation, Data: data}
}

type infoRequest struct {
	DeletedDetails bool `json:"deleted_details,omitempty"`
}

func (c *client) streamInfo(ctx context.Context, stream string, request infoRequest) (*js.StreamInfo, error) {
	info, err := ask[*js.StreamInfo](ctx, c, "look at stream "+stream, apiRequest("STREAM.INFO."+stream, request))
	if err == nil && info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
		// A replica that knows no leader answers from its own store.
		return nil, fmt.Errorf("stream %s on NATS at %s has no leader; check that most of its servers run and reach each other", stream, c.servers)
	}
	return info, err
}

// streamsFor lists the streams that take some subject of a filter.
func (c *client) streamsFor(ctx context.Context, filter string) ([]string, error) {
	answer, err := ask[struct{ Streams []string }](ctx, c, "list the streams", apiRequest("STREAM.NAMES", map[string]string{"subject": filter}))
	return answer.Streams, err
}

// query picks a stored message: the last on some subjects, or the first on them from a sequence number on.
type query struct {
	From    uint64 `json:"seq,omitempty"`
	FirstOn string `json:"next_by_subj,omitempty"`
	LastOn  string `json:"last_by_subj,omitempty"`
}

// stored is a message in a stream. The zero value stands for none.
type stored struct {
	Sequence uint64 `json:"seq"`
	Headers  []byte `json:"hdrs"`
	Data     []byte `json:"data"`
}

func (c *client) find(ctx context.Context, stream string, which query) (stored, error) {
	answer, err := ask[struct{ Message stored }](ctx, c, "read from stream "+stream, apiRequest("STREAM.MSG.GET."+stream, which))
	if refusedWith(err, js.JSErrCodeMessageNotFound) {
		return stored{}, nil
	}
	return answer.Message, err
}

// requireLimits refuses a stream that deletes what has been consumed.
func requireLimits(info *js.StreamInfo, why, otherwise string) error {
	if info.Config.Retention == js.LimitsPolicy {
		return nil
	}
	return fmt.Errorf("stream %s has %s retention, and so deletes messages that %s; use a stream with limits retention%s",
		info.Config.Name, info.Config.Retention, why, otherwise)
}
