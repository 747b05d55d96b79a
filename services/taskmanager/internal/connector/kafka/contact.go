package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	probeTime = 2 * time.Second
	// hangUpsOfARefusal is how often a broker must greet and then hang up before that is no accident.
	hangUpsOfARefusal = 3
)

// firstContact describes topics for a connector that has not reached the brokers yet.
// Its errors are permanent if the job's settings are at fault.
type firstContact struct {
	*cluster
	absences absences
}

func (c *firstContact) describe(ctx context.Context, client *kgo.Client, names []string) (map[string]topic, error) {
	topics, err := describeTopics(ctx, client, names)
	if c.absences.note(topics); err != nil {
		return nil, c.diagnose(ctx, err)
	}
	for _, name := range names {
		if cause := topics[name].err; cause != nil {
			err := c.explain("find topic "+name, cause)
			if c.absences.confirmed(name) || isAny(cause, kerr.TopicAuthorizationFailed, kerr.InvalidTopicException) {
				err = connector.Permanent(err)
			}
			return nil, err
		}
	}
	return topics, nil
}

// diagnose looks further into a connection that was closed. A broker does that to a client
// with the wrong protocol, but so does a proxy whose broker is down.
func (c *cluster) diagnose(ctx context.Context, cause error) error {
	if isRefusedLogin(cause) || isTLSMismatch(cause) {
		return connector.Permanent(c.explain("connect", cause))
	}
	if failed, ok := errors.AsType[*net.OpError](cause); ok && failed.Op == "dial" {
		return c.explain("connect", cause)
	}
	seed := c.seeds[rand.N(len(c.seeds))]
	configured, anonymous := &cluster{seeds: []string{seed}, tls: c.tls, login: c.login}, &cluster{seeds: []string{seed}, tls: c.tls}
	var finding string
	switch refuses := configured.hangsUpAfterGreeting(ctx, anonymous); {
	case refuses && c.login == nil:
		finding = "hangs up on a client that does not log in; add sasl, with a mechanism, a user and a password"
	case refuses:
		finding = "hangs up at the login; " + loginRemedy
	case c.tls != nil && (&cluster{seeds: []string{seed}}).greets(ctx):
		finding = "does not take TLS; remove tls, or give the port of a TLS listener"
	case c.tls == nil && speaksTLS(ctx, seed):
		finding = "takes only TLS; add tls: {}, with a ca if the system does not trust its certificate"
	default:
		return c.explain("connect", cause)
	}
	return connector.Permanent(fmt.Errorf("%s %s", c.name, finding))
}

func (c *cluster) hangsUpAfterGreeting(ctx context.Context, anonymous *cluster) bool {
	for range hangUpsOfARefusal {
		request := kmsg.NewPtrMetadataRequest()
		request.Topics = []kmsg.MetadataRequestTopic{}
		if !anonymous.greets(ctx) || !isHangUp(c.probe(ctx, request)) {
			return false
		}
	}
	return anonymous.greets(ctx)
}

// greets sends the one request that needs no login.
func (c *cluster) greets(ctx context.Context) bool {
	return c.probe(ctx, kmsg.NewPtrApiVersionsRequest()) == nil
}

func (c *cluster) probe(ctx context.Context, request kmsg.Request) error {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	client, err := c.newClient(kgo.WithContext(ctx))
	if err != nil {
		return err
	}
	defer client.Close()
	_, err = client.SeedBrokers()[0].Request(ctx, request)
	return err
}

func speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, probeTime)
	defer cancel()
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil || isTLSMismatch(err) && !errors.As(err, new(tls.RecordHeaderError))
}
