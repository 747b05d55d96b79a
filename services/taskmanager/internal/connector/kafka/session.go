package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const (
	// transactionTimeout is how long the brokers let an abandoned transaction hold readers up, if nobody takes its lane over.
	transactionTimeout = time.Minute
	coordinatorPause   = 20 * time.Millisecond

	// markFormat is the metadata of a lane's offset, which is that of the topic's first partition. It is a stored format.
	markFormat  = "neap-mark-%d deployment=%d records=%d"
	markVersion = 1
)

// session is one producer epoch of a lane. It is of no use after an error.
type session struct {
	*producer
	// name is the lane's transactional id and its group.
	name string

	// These are set by takeOver.
	id    int64
	epoch int16
	mark  outbox.Mark
}

func newSession(to *destination, name string, records [][]byte) (*session, error) {
	p, err := to.newProducer(records, kgo.TransactionalID(name), kgo.TransactionTimeout(transactionTimeout))
	if err != nil {
		return nil, err
	}
	return &session{producer: p, name: name}, nil
}

// takeOver fences the lane's earlier sessions and ends their transaction. Only then is the mark final.
func (s *session) takeOver(ctx context.Context) (err error) {
	bounded, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if s.id, s.epoch, err = s.client.ProducerID(bounded); err != nil {
		return s.to.explain(err)
	}
	if s.id < 0 {
		return connector.Permanent(fmt.Errorf("%s has no transactions; give the sink delivery: at-least-once", s.to.cluster.name))
	}
	s.mark, err = s.readMark(ctx, true)
	return err
}

// readMark returns the zero mark if there is none. If stable is set, it waits for a transaction that is still ending.
func (s *session) readMark(ctx context.Context, stable bool) (mark outbox.Mark, err error) {
	var text string
	err = whileCoordinatorIsBusy(ctx, func() error {
		request := kmsg.NewPtrOffsetFetchRequest()
		request.Group, request.RequireStable = s.name, stable
		request.Topics = []kmsg.OffsetFetchRequestTopic{{Topic: s.to.topic, Partitions: []int32{0}}}
		response, err := ask[*kmsg.OffsetFetchResponse](ctx, s.client, request)
		if err != nil {
			return err
		}
		if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
			return err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return errLeftOut
		}
		found := response.Topics[0].Partitions[0]
		if found.Metadata != nil {
			text = *found.Metadata
		}
		return kerr.ErrorForCode(found.ErrorCode)
	})
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return mark, s.to.explain(err)
	}
	return decodeMark(fmt.Sprintf("the consumer group %s on %s", s.name, s.to.cluster.name), text)
}

func encodeMark(mark outbox.Mark) string {
	return fmt.Sprintf(markFormat, markVersion, mark.Deployment, mark.Records)
}

func decodeMark(group, text string) (mark outbox.Mark, err error) {
	var version int
	_, malformed := fmt.Sscanf(text, markFormat, &version, &mark.Deployment, &mark.Records)
	if err := connector.RefuseNewer("the progress in "+group, version, markVersion); err != nil {
		return mark, err
	}
	if text != "" && (malformed != nil || version != markVersion) {
		return mark, outbox.InDoubt(fmt.Errorf("%s holds %.80q, which this version did not write", group, text))
	}
	return mark, nil
}

// commit makes some records and the mark that follows them visible together.
func (s *session) commit(ctx context.Context, records [][]byte, after outbox.Mark) error {
	ctx, cancel := context.WithTimeout(ctx, transactionTimeout/2)
	defer cancel()
	end := s.endWithoutRecords
	if len(records) > 0 {
		if err := s.client.BeginTransaction(); err != nil {
			return s.to.explain(err)
		}
		if err := s.produce(ctx, records); err != nil {
			return s.abort(ctx, err)
		}
		end = s.endWithRecords
	}
	// The client may take a new epoch by itself, which drops the records so far. The mark is then refused, since it goes under the old one.
	if err := s.stageMark(ctx, after); err != nil {
		return s.abort(ctx, s.to.explain(err))
	}
	if err := end(ctx); err != nil {
		return s.to.explain(err)
	}
	s.mark = after
	return nil
}

func (s *session) stageMark(ctx context.Context, mark outbox.Mark) error {
	err := whileCoordinatorIsBusy(ctx, func() error {
		request := kmsg.NewPtrAddOffsetsToTxnRequest()
		request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Group = s.name, s.id, s.epoch, s.name
		response, err := ask[*kmsg.AddOffsetsToTxnResponse](ctx, s.client, request)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
	if err != nil {
		return err
	}
	return whileCoordinatorIsBusy(ctx, func() error {
		offset := kmsg.NewTxnOffsetCommitRequestTopicPartition()
		offset.Metadata = new(encodeMark(mark))
		request := kmsg.NewPtrTxnOffsetCommitRequest()
		request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Group = s.name, s.id, s.epoch, s.name
		request.Topics = []kmsg.TxnOffsetCommitRequestTopic{{Topic: s.to.topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{offset}}}
		response, err := ask[*kmsg.TxnOffsetCommitResponse](ctx, s.client, request)
		if err != nil {
			return err
		}
		if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return errLeftOut
		}
		return kerr.ErrorForCode(response.Topics[0].Partitions[0].ErrorCode)
	})
}

func (s *session) endWithRecords(ctx context.Context) error {
	if err := s.client.EndTransaction(ctx, kgo.TryCommit); err != nil {
		return err
	}
	id, epoch, err := s.client.ProducerID(ctx)
	if id != s.id || epoch != s.epoch {
		return cmp.Or[error](err, kerr.InvalidProducerEpoch)
	}
	return err
}

// endWithoutRecords commits a transaction that the client does not know of.
func (s *session) endWithoutRecords(ctx context.Context) error { return s.end(ctx, true) }

// abort spares readers the wait for the timeout when no session follows. It returns its cause.
func (s *session) abort(ctx context.Context, cause error) error {
	if connector.IsPermanent(cause) {
		_ = s.end(ctx, false)
	}
	return cause
}

func (s *session) end(ctx context.Context, commit bool) error {
	return whileCoordinatorIsBusy(ctx, func() error {
		request := kmsg.NewPtrEndTxnRequest()
		request.TransactionalID, request.ProducerID, request.ProducerEpoch, request.Commit = s.name, s.id, s.epoch, commit
		response, err := ask[*kmsg.EndTxnResponse](ctx, s.client, request)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(response.ErrorCode)
	})
}

// whileCoordinatorIsBusy repeats a request that was turned away because the last transaction's markers are still being written.
func whileCoordinatorIsBusy(ctx context.Context, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	for {
		err := try()
		if !isAny(err, kerr.ConcurrentTransactions, kerr.UnstableOffsetCommit) || connector.Sleep(ctx, coordinatorPause) != nil {
			return err
		}
	}
}
