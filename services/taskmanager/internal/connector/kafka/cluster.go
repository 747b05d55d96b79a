package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	dialTime = 5 * time.Second
	// answerTime is how long a request may take.
	answerTime = 15 * time.Second
	// clientRetryTime is how long the client repeats a request by itself, which hides the cause from the user.
	clientRetryTime = time.Second
)

// timing holds the waits that tests shorten.
type timing struct {
	// A broker may lag behind the controller, so a topic is missing only after it has been so for
	// missingAtStart, or for missingLater once it was seen.
	missingAtStart, missingLater time.Duration
	// renewal is how often a quiet lane's mark is written again. No broker keeps offsets for less than a minute.
	renewal time.Duration
}

var usualTiming = timing{missingAtStart: 3 * time.Second, missingLater: 15 * time.Second, renewal: 20 * time.Second}

// cluster is how to reach the brokers.
type cluster struct {
	seeds []string
	tls   *tls.Config
	login sasl.Mechanism
	// name stands for the cluster in messages.
	name string
}

func newCluster(spec jobspec.Kafka, secrets *connector.Secrets) (*cluster, error) {
	c := &cluster{}
	var lists []string
	for _, item := range spec.Brokers {
		list, err := secrets.Reveal(item)
		if err != nil {
			return nil, err
		}
		lists = append(lists, list)
		c.seeds = append(c.seeds, strings.Fields(strings.ReplaceAll(list, ",", " "))...)
	}
	c.name = "Kafka at " + secrets.Redact(strings.Join(lists, ","))
	isURL := func(seed string) bool { return strings.ContainsAny(seed, "/@") }
	if len(c.seeds) == 0 || slices.ContainsFunc(c.seeds, isURL) || kgo.ValidateOpts(kgo.SeedBrokers(c.seeds...)) != nil {
		return nil, connector.Permanent(errors.New("brokers is not a list of addresses; write each as HOST:PORT, with no scheme or login"))
	}
	var tlsErr, loginErr error
	c.tls, tlsErr = secrets.TLS(spec.TLS)
	c.login, loginErr = newLogin(spec.SASL, secrets)
	return c, errors.Join(tlsErr, loginErr)
}

func newLogin(spec *jobspec.SASL, secrets *connector.Secrets) (sasl.Mechanism, error) {
	if spec == nil {
		return nil, nil
	}
	user, userErr := secrets.Reveal(spec.User)
	password, passwordErr := secrets.Reveal(spec.Password)
	err := errors.Join(userErr, passwordErr)
	switch spec.Mechanism {
	case "scram-sha-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), err
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), err
	}
	return plain.Auth{User: user, Pass: password}.AsMechanism(), err
}

// newClient does not connect yet.
func (c *cluster) newClient(more ...kgo.Opt) (*kgo.Client, error) {
	seeds := slices.Clone(c.seeds)
	// A client starts at its first seed, which may be one that never answers.
	rand.Shuffle(len(seeds), func(i, j int) { seeds[i], seeds[j] = seeds[j], seeds[i] })
	options := []kgo.Opt{
		kgo.SeedBrokers(seeds...), kgo.ClientID("neap"), kgo.DisableClientMetrics(), kgo.MaxVersions(requestVersions()),
		kgo.DialTimeout(dialTime), kgo.MetadataMinAge(250 * time.Millisecond), kgo.MetadataMaxAge(time.Minute),
		kgo.RetryTimeoutFn(retryTime),
		kgo.RetryBackoffFn(func(failures int) time.Duration { return time.Duration(min(failures, 10)) * 50 * time.Millisecond }),
	}
	if c.tls != nil {
		options = append(options, kgo.DialTLSConfig(c.tls))
	}
	if c.login != nil {
		options = append(options, kgo.SASL(c.login))
	}
	client, err := kgo.NewClient(append(options, more...)...)
	if err != nil {
		return nil, connector.Permanent(fmt.Errorf("cannot make a client for %s: %w", c.name, err))
	}
	return client, nil
}

// requestVersions keeps to the offset requests that name topics. That also keeps to the
// transaction protocol that every broker speaks, in which an epoch lasts for many transactions.
func requestVersions() *kversion.Versions {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), 8)
	versions.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), 8)
	versions.SetMaxKeyVersion(kmsg.TxnOffsetCommit.Int16(), 3)
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 3)
	return versions
}

// retryTime never lets a commit be repeated: the first request could arrive late, and commit half of the next transaction.
func retryTime(key int16) time.Duration {
	if key == kmsg.EndTxn.Int16() {
		return time.Nanosecond
	}
	return clientRetryTime
}

// ask sends a request, and waits for a bounded time.
func ask[Response kmsg.Response](ctx context.Context, to kmsg.Requestor, request kmsg.Request) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	response, err := to.Request(ctx, request)
	typed, _ := response.(Response)
	return typed, err
}
