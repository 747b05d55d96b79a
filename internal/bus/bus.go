// Package bus carries protocol messages over core NATS, at most once each.
package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/neap-stream/neap/internal/protocol"
)

// The errors that callers tell apart.
var (
	ErrDisconnected = errors.New("NATS cannot be reached")
	// ErrNoAnswer leaves the request's outcome unknown.
	ErrNoAnswer = errors.New("no answer")
)

const (
	// firstFailureTimeout bounds the wait for the reason why the first attempt failed, which is already on its way.
	firstFailureTimeout = 2 * time.Second
	// complaintInterval is how often a failure to connect is logged again while it lasts.
	complaintInterval = 30 * time.Second
)

// Conn is a connection that outlives any outage of the server.
type Conn struct {
	nats     *nats.Conn
	endpoint Endpoint
	log      *slog.Logger
	changed  chan struct{}

	mu sync.Mutex
	// refused is why the server last turned this connection away, until it is admitted or the server is gone.
	refused      error
	complainedAt time.Time
}

// Connect returns at once, and keeps trying in the background while the server is away. A server that refuses the
// first attempt is an [ErrRefused]. Later refusals are logged and retried, since running tasks must outlive them.
func Connect(endpoint Endpoint, name string, log *slog.Logger) (*Conn, error) {
	options, err := endpoint.options()
	if err != nil {
		return nil, err
	}
	c := &Conn{endpoint: endpoint, log: log, changed: make(chan struct{}, 1)}
	var tried bool // The callbacks run one at a time.
	connected := func(*nats.Conn) {
		log.Debug("connected to NATS", "nats", endpoint.String())
		tried = true
		c.admitted()
		c.signal()
	}
	firstFailure := make(chan error, 1)
	failed := func(_ *nats.Conn, err error) {
		if !tried {
			firstFailure <- err
		}
		if refused := refusal(endpoint, err); tried || refused == nil {
			c.complain(err, refused)
		}
		tried = true
	}
	options = append(options,
		nats.Name(name),
		nats.RetryOnFailedConnect(true),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(200*time.Millisecond),
		// A buffer would deliver stale heartbeats after an outage.
		nats.ReconnectBufSize(-1),
		// A silent server must be noticed well within the heartbeat timeout, or every peer would look dead.
		nats.PingInterval(time.Second),
		nats.MaxPingsOutstanding(2),
		nats.FlusherTimeout(2*time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.IgnoreAuthErrorAbort(),
		nats.ConnectHandler(connected),
		nats.ReconnectHandler(connected),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			log.Warn("lost the connection to NATS; retrying", "nats", endpoint.String(), "error", err)
			c.signal()
		}),
		nats.ReconnectErrHandler(failed),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if !isAboutCredentials(err) { // That comes again with each attempt.
				log.Warn("NATS error", "error", err)
			}
		}),
	)
	if c.nats, err = nats.Connect(endpoint.URL, options...); err != nil {
		return nil, fmt.Errorf("--nats is not usable; give a URL such as %s: %w", DefaultURL, err)
	}
	if c.nats.IsConnected() {
		return c, nil
	}
	select {
	case err = <-firstFailure:
	case <-time.After(firstFailureTimeout):
	}
	if refused := refusal(endpoint, err); refused != nil {
		c.nats.Close()
		return nil, refused
	}
	return c, nil
}

// complain logs a failed attempt if it is the first of its kind for a while. refused is nil if the server is away.
func (c *Conn) complain(err, refused error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	news := refused != nil && c.refused == nil
	if c.refused = refused; !news && time.Since(c.complainedAt) < complaintInterval {
		return
	}
	if c.complainedAt = time.Now(); refused != nil {
		c.log.Error("NATS refuses this service; retrying", "error", refused)
	} else {
		c.log.Warn("NATS cannot be reached yet; retrying. Start it, or name another with --nats", "nats", c.endpoint.String(), "error", err)
	}
}

func (c *Conn) admitted() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refused, c.complainedAt = nil, time.Time{}
}

func (c *Conn) signal() {
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Changed yields a value after the connection has come or gone. It has one reader.
func (c *Conn) Changed() <-chan struct{} { return c.changed }

// Check returns ErrDisconnected while the server is away or refuses.
func (c *Conn) Check() error {
	if c.nats.IsConnected() {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.refused != nil {
		return fmt.Errorf("%w: %w", ErrDisconnected, c.refused)
	}
	return fmt.Errorf("%w at %s", ErrDisconnected, c.endpoint)
}

// Publish sends a message. Messages repeat, so one that cannot be sent is dropped.
func (c *Conn) Publish(subject protocol.Subject, message protocol.Message) { c.Offer(subject, message) }

// Offer is Publish for a message that may be too large. If it is, Offer returns its size and the server's limit, and otherwise zeros.
func (c *Conn) Offer(subject protocol.Subject, message protocol.Message) (size, limit int) {
	data, err := protocol.Encode(message)
	if err == nil {
		err = c.nats.Publish(string(subject), data)
	}
	if err != nil && c.nats.IsConnected() {
		c.log.Error("cannot send a message", "subject", subject, "bytes", len(data), "error", err)
		if errors.Is(err, nats.ErrMaxPayload) {
			return len(data), int(c.nats.MaxPayload())
		}
	}
	return 0, 0
}

// Subscribe calls receive for each message on a subject, one at a time. replyTo is empty except for requests.
func (c *Conn) Subscribe(subject protocol.Subject, receive func(message protocol.Message, replyTo protocol.Subject)) error {
	_, err := c.nats.Subscribe(string(subject), func(raw *nats.Msg) {
		message, err := protocol.Decode(raw.Data)
		if err != nil {
			c.log.Warn("ignoring a message", "subject", subject, "error", err)
			return
		}
		receive(message, protocol.Subject(raw.Reply))
	})
	return err
}

// Request sends an idempotent request, again and again, until it is answered or ctx ends.
func (c *Conn) Request(ctx context.Context, subject protocol.Subject, request protocol.Message) (protocol.Message, error) {
	data, err := protocol.Encode(request)
	if err != nil {
		return nil, err
	}
	// All the attempts share one inbox. Otherwise a server that is slower than the repeats would never be heard.
	inbox, err := c.nats.SubscribeSync(c.nats.NewInbox())
	if err != nil {
		return nil, ErrDisconnected
	}
	defer func() { _ = inbox.Unsubscribe() }() // Fails only if the connection is closed.
	for patience := 250 * time.Millisecond; ; patience = min(2*patience, 2*time.Second) {
		if err := c.Check(); err != nil {
			return nil, err
		}
		// Any other failure is like a lost message.
		if err := c.nats.PublishRequest(string(subject), inbox.Subject, data); errors.Is(err, nats.ErrMaxPayload) {
			return nil, fmt.Errorf("the request has %d bytes: %w", len(data), err)
		}
		if answer := awaitAnswer(ctx, inbox, patience); answer != nil {
			return protocol.Decode(answer.Data)
		}
		if ctx.Err() != nil {
			return nil, ErrNoAnswer
		}
	}
}

// awaitAnswer returns nil only after its patience or ctx has run out.
func awaitAnswer(ctx context.Context, inbox *nats.Subscription, patience time.Duration) *nats.Msg {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answer, err := inbox.NextMsgWithContext(ctx)
	if err != nil {
		<-ctx.Done() // "No responders" comes back at once.
		return nil
	}
	return answer
}

// Close sends what is buffered, if it can, and disconnects.
func (c *Conn) Close() {
	if c.nats.IsConnected() {
		_ = c.nats.FlushTimeout(time.Second) // Best effort: peers fall back on their timeouts.
	}
	c.nats.Close()
}
