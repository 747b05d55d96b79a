package jetstream

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	// answerTimeout is how long the server may be silent when it owes an answer.
	answerTimeout = 10 * time.Second
	dialTimeout   = 5 * time.Second
	reconnectWait = 200 * time.Millisecond
)

var errDisconnected = errors.New("the connection broke")

// client is a connection that reconnects for ever, and buffers nothing meanwhile. It is safe for concurrent use once connected.
type client struct {
	// servers is for messages, and has no login in it.
	servers string
	urls    string
	options []nats.Option
	conn    *nats.Conn

	mu sync.Mutex
	// session ends when the connection next breaks.
	session    context.Context
	endSession context.CancelFunc
	// complaint is the last thing that went wrong outside any call.
	complaint   error
	complaintAt time.Time
}

// newClient does not connect. Its error is permanent.
func newClient(spec jobspec.NATS, secrets *connector.Secrets, vertex string) (c *client, err error) {
	c = &client{}
	if c.urls, err = secrets.Reveal(spec.URL); err != nil {
		return nil, err
	}
	if c.servers, err = hostsOf(c.urls); err != nil {
		return nil, err
	}
	if c.options, err = loginOptions(spec, secrets); err != nil {
		return nil, err
	}
	c.session, c.endSession = context.WithCancel(context.Background())
	c.options = append(c.options,
		nats.Name("neap "+vertex), nats.Timeout(dialTimeout), nats.MaxReconnects(-1), nats.ReconnectWait(reconnectWait), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectBufSize(-1), nats.PingInterval(answerTimeout/2), nats.FlusherTimeout(answerTimeout), nats.ReconnectOnFlusherError(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { c.renewSession() }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { c.complain(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { c.complain(err) }))
	return c, nil
}

// hostsOf never repeats a malformed URL, any part of which may be a password.
func hostsOf(urls string) (string, error) {
	var hosts []string
	for one := range strings.SplitSeq(urls, ",") {
		if one = strings.TrimSpace(one); !strings.Contains(one, "://") {
			one = "nats://" + one
		}
		parsed, err := url.Parse(one)
		if err != nil || parsed.Hostname() == "" || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
			return "", connector.Permanent(errors.New("url is not the address of a NATS server; write nats://HOST:4222, " +
				"with commas between several, and give a login in the fields user and password"))
		}
		hosts = append(hosts, parsed.Host)
	}
	return strings.Join(hosts, ", "), nil
}

func loginOptions(spec jobspec.NATS, secrets *connector.Secrets) (options []nats.Option, err error) {
	reveal := func(field jobspec.Confidential) string {
		text, failure := secrets.Reveal(field)
		err = cmp.Or(err, failure)
		return text
	}
	user, password, token, credentials, seed := reveal(spec.User), reveal(spec.Password), reveal(spec.Token), reveal(spec.Credentials), reveal(spec.NKey)
	encryption, tlsErr := secrets.TLS(spec.TLS)
	if err = cmp.Or(err, tlsErr); err != nil {
		return nil, err
	}
	if encryption != nil {
		options = append(options, nats.Secure(encryption))
	}
	switch {
	case credentials != "":
		if _, err := nkeys.ParseDecoratedUserNKey([]byte(credentials)); err != nil {
			return nil, connector.Permanent(errors.New("credentials holds no user's seed; give the whole text of a .creds file, with its line breaks"))
		}
		return append(options, nats.UserCredentialBytes([]byte(credentials))), nil
	case seed != "":
		keys, err := nkeys.ParseDecoratedUserNKey([]byte(seed))
		if err != nil {
			return nil, connector.Permanent(errors.New("nkey is not a user's seed; give the one that starts with SU"))
		}
		public, err := keys.PublicKey()
		return append(options, nats.Nkey(public, keys.Sign)), err
	}
	return append(options, nats.UserInfo(user, password), nats.Token(token)), nil
}

// connect may be repeated until it succeeds, and does nothing after that.
func (c *client) connect() (err error) {
	if c.conn != nil {
		return nil
	}
	if c.conn, err = nats.Connect(c.urls, c.options...); err == nil {
		return nil
	}
	c.conn = nil
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired), errors.Is(err, nats.ErrAuthRevoked), errors.Is(err, nats.ErrNkeysNotSupported):
		return connector.Permanent(fmt.Errorf("NATS at %s refused the login (%w); correct user and password, token, credentials or nkey", c.servers, err))
	case untrusted, errors.Is(err, nats.ErrSecureConnWanted), strings.Contains(err.Error(), "remote error: tls:"):
		return connector.Permanent(fmt.Errorf("NATS at %s and this job disagree about TLS (%w); correct the ca, cert and key under tls", c.servers, err))
	}
	return c.unreachable(err)
}

func (c *client) unreachable(cause error) error {
	return fmt.Errorf("NATS at %s cannot be reached (%w); check that it is running, and that the taskmanagers can reach that address", c.servers, cause)
}

func (c *client) renewSession() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endSession()
	c.session, c.endSession = context.WithCancel(context.Background())
}

func (c *client) complain(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.complaint, c.complaintAt = err, time.Now()
}

// whileConnected returns a context that also ends when the connection breaks, since no answer will come then.
func (c *client) whileConnected(ctx context.Context) (context.Context, context.CancelFunc) {
	c.mu.Lock()
	defer c.mu.Unlock()
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(c.session, func() { cancel(errDisconnected) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}

// explain words the failure of a call that got no answer; doing completes "cannot ...".
func (c *client) explain(doing string, err error) error {
	c.mu.Lock()
	complaint := c.complaint
	if time.Since(c.complaintAt) > 2*answerTimeout {
		complaint = nil
	}
	c.mu.Unlock()
	switch {
	case !c.conn.IsConnected():
		return c.unreachable(cmp.Or(complaint, errDisconnected))
	case errors.Is(complaint, nats.ErrPermissionViolation):
		return fmt.Errorf("cannot %s on NATS at %s: %w; allow the job's user that subject", doing, c.servers, complaint)
	case errors.Is(err, nats.ErrNoResponders):
		return fmt.Errorf("cannot %s: nothing answers on NATS at %s; check that JetStream is enabled there (nats-server --jetstream), and that the stream exists and has a leader",
			doing, c.servers)
	}
	return fmt.Errorf("cannot %s: NATS at %s does not answer (%w); check the server and the network", doing, c.servers, err)
}

// next waits for a subscription's next message.
func next(ctx context.Context, inbox <-chan *nats.Msg, patience time.Duration) (*nats.Msg, error) {
	select {
	case message := <-inbox:
		return message, nil
	default:
	}
	timer := time.NewTimer(patience)
	defer timer.Stop()
	select {
	case message := <-inbox:
		return message, nil
	case <-timer.C:
		return nil, nats.ErrTimeout
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (c *client) close() {
	if c.conn != nil {
		c.conn.Close()
	}
}
