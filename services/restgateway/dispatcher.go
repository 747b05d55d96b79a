package restgateway

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/protocol"
)

var refusalStatus = map[protocol.Outcome]int{
	protocol.Invalid:     http.StatusBadRequest,
	protocol.NotFound:    http.StatusNotFound,
	protocol.Conflict:    http.StatusConflict,
	protocol.Unavailable: http.StatusServiceUnavailable,
}

// command succeeds once the dispatcher has stored a request. If the request
// may have left and its outcome is unknown, the error ends with doubt.
func (g *gateway) command(ctx context.Context, request protocol.Message, doubt string) (warning string, err error) {
	if err := g.bus.Check(); err != nil {
		return "", busRefusal(err)
	}
	answer, err := g.bus.Request(ctx, protocol.ToDispatchers, request)
	if verdict, ok := answer.(protocol.Verdict); ok && err == nil && verdict.Outcome == protocol.Accepted {
		return verdict.Warning, nil
	}
	refusal := dispatcherRefusal(answer, err)
	if refusal.status == http.StatusServiceUnavailable {
		return "", refuse(refusal.status, "%v; %s", refusal, doubt)
	}
	return "", refusal
}

// ask puts a question to the leading dispatcher.
func ask[Answer protocol.Message](ctx context.Context, g *gateway, question protocol.Message) (Answer, error) {
	message, err := g.bus.Request(ctx, protocol.ToDispatchers, question)
	answer, ok := message.(Answer)
	if ok && err == nil {
		return answer, nil
	}
	return answer, dispatcherRefusal(message, err)
}

// dispatcherRefusal explains why a request did not get the answer that it hoped for.
func dispatcherRefusal(answer protocol.Message, err error) *refusalError {
	if err != nil {
		return busRefusal(err)
	}
	verdict, _ := answer.(protocol.Verdict)
	if status, known := refusalStatus[verdict.Outcome]; known {
		return refuse(status, "%s", verdict.Reason)
	}
	return refuse(http.StatusServiceUnavailable, "the dispatcher's answer is not understood; run the same release of every service")
}

func unanswered(waited time.Duration) *refusalError {
	return refuse(http.StatusServiceUnavailable, "no dispatcher answered within %s; check that one is running and can reach NATS and Postgres", waited)
}

func busRefusal(err error) *refusalError {
	switch {
	case errors.Is(err, bus.ErrNoAnswer):
		return unanswered(answerTimeout)
	case errors.Is(err, bus.ErrDisconnected):
		return refuse(http.StatusServiceUnavailable, "%v; check that it is running", err)
	case errors.Is(err, nats.ErrMaxPayload):
		return refuse(http.StatusRequestEntityTooLarge, "%v; shorten the job, or raise the NATS server's max_payload", err)
	}
	return refuse(http.StatusServiceUnavailable, "the dispatcher's answer cannot be read: %v", err)
}
