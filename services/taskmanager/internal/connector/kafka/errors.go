package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"syscall"

	"github.com/twmb/franz-go/pkg/kerr"
)

const (
	loginRemedy = "check the mechanism, user and password under sasl, and that the port takes SASL"
	tlsRemedy   = "check ca, cert, key and server-name under tls, and that the port takes TLS"
)

var errNoAnswer = errors.New("no answer came in time")

// explain names the place, the cause and a remedy. Doing is as in "read topic clicks".
func (c *cluster) explain(doing string, cause error) error {
	if errors.Is(cause, context.DeadlineExceeded) {
		cause = errNoAnswer
	}
	return fmt.Errorf("%s: cannot %s: %w; %s", c.name, doing, clauseError{cause}, remedyFor(cause))
}

// clauseError drops the full stop of one of the client's sentences, so that a remedy can follow.
type clauseError struct{ error }

func (e clauseError) Error() string { return strings.TrimSuffix(e.error.Error(), ".") }
func (e clauseError) Unwrap() error { return e.error }

func remedyFor(cause error) string {
	switch {
	case isRefusedLogin(cause):
		return loginRemedy
	case isTLSMismatch(cause):
		return tlsRemedy
	case isAny(cause, kerr.TopicAuthorizationFailed):
		return "allow the user Describe and Read on the topic, and Write for a sink"
	case isAny(cause, kerr.GroupAuthorizationFailed):
		return "allow the user Read on the group; a sink's groups start with " + lanePrefix
	case isAny(cause, kerr.TransactionalIDAuthorizationFailed):
		return "allow the user Write on the transactional ids that start with " + lanePrefix
	case isAny(cause, kerr.ClusterAuthorizationFailed):
		return "allow the user Write on the topic, and before Kafka 2.8 IdempotentWrite on the cluster"
	case isAny(cause, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID):
		return "create the topic, or correct its name"
	case isAny(cause, kerr.UnknownMemberID, kerr.IllegalGeneration, kerr.RebalanceInProgress):
		return "choose a group that no consumer has joined"
	case isAny(cause, kerr.ProducerFenced, kerr.InvalidProducerEpoch):
		return "another taskmanager is delivering the same output; if this lasts, stop the one that has left the cluster"
	case isAny(cause, kerr.CoordinatorNotAvailable):
		return "check that there are as many brokers as offsets.topic.replication.factor and transaction.state.log.replication.factor ask for"
	case isAny(cause, kerr.MessageTooLarge, kerr.RecordListTooLarge):
		return "raise the topic's max.message.bytes, and resume the job"
	case isAny(cause, kerr.InvalidRecord):
		return "a compacted topic needs a key in each message; change the topic's cleanup.policy, and resume the job"
	case errors.As(cause, new(*kerr.Error)):
		return "if this lasts, check the health of the brokers and of the topic's replicas"
	}
	return "check that the brokers run, and that the taskmanagers can reach the addresses that they advertise"
}

func isAny(err error, kinds ...error) bool {
	return slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) })
}

func isRefusedLogin(err error) bool {
	return isAny(err, kerr.SaslAuthenticationFailed, kerr.UnsupportedSaslMechanism, kerr.IllegalSaslState)
}

func isTLSMismatch(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "remote error" { // A TLS alert has no exported type.
		return !strings.Contains(failed.Error(), "internal error")
	}
	return errors.As(err, new(*tls.CertificateVerificationError)) || errors.As(err, new(tls.RecordHeaderError))
}

func isHangUp(err error) bool { return isAny(err, io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET) }
