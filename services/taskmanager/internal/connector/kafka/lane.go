package kafka

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/outbox"
)

const (
	// lanePrefix starts the names of a sink's transactional ids and groups. It is part of the stored format.
	lanePrefix = "neap."

	// A transaction is small enough to end well within its timeout, and between two tries of a rival.
	transactionBytes   = 4 << 20
	transactionRecords = 50_000
)

// lane delivers the parcels of an [outbox.Lane].
type lane struct {
	to   *destination
	name string

	mu sync.Mutex
	// session is nil before the first use and after an error.
	session *session
	// markedAt is when a mark was last written or found to cover a parcel, or zero.
	markedAt time.Time
}

func newLane(to *destination, id outbox.Lane) *lane {
	return &lane{to: to, name: lanePrefix + id.String()}
}

func (l *lane) deliver(ctx context.Context, parcel outbox.Parcel) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer func() {
		if err != nil {
			l.endSession()
		}
	}()
	// A session whose mark is short of the parcel has been overtaken by another.
	if l.session != nil && (!l.session.takes(parcel.Records) || parcel.From.Records > 0 && l.session.mark.Compare(parcel.From) < 0) {
		l.endSession()
	}
	if l.session == nil {
		if covered, err := l.beginUnlessCovered(ctx, parcel); covered || err != nil {
			return err
		}
	}
	done, err := parcel.Delivered(l.session.mark, fmt.Sprintf("the consumer group %s on %s", l.name, l.to.cluster.name))
	for err == nil && done < len(parcel.Records) {
		records := firstTransaction(parcel.Records[done:])
		done += len(records)
		err = l.session.commit(ctx, records, parcel.After(done))
		l.markedAt = time.Now()
	}
	return err
}

// beginUnlessCovered looks before it fences, so that a thawed taskmanager seldom disturbs its successor.
// A mark never falls, so even an old one is proof of delivery.
func (l *lane) beginUnlessCovered(ctx context.Context, parcel outbox.Parcel) (covered bool, err error) {
	if l.session, err = newSession(l.to, l.name, parcel.Records); err != nil {
		return false, err
	}
	seen, err := l.session.readMark(ctx, false)
	if err != nil {
		return false, err
	}
	if seen.Compare(parcel.After(len(parcel.Records))) < 0 {
		return false, l.session.takeOver(ctx)
	}
	l.markedAt = time.Now()
	l.endSession()
	return true, nil
}

func firstTransaction(records [][]byte) [][]byte {
	count := 0
	for size := 0; count < min(len(records), transactionRecords) && size < transactionBytes; count++ {
		size += len(records[count])
	}
	return records[:count]
}

// keepMark writes the mark again while the lane is quiet. The brokers would otherwise let it expire,
// and whoever recovers the next parcel could not tell how much of it has arrived.
func (l *lane) keepMark() {
	ctx, interval := l.to.running, l.to.timing.renewal
	var quietUntil time.Time
	for connector.Sleep(ctx, interval/2) == nil {
		if err := l.renew(ctx, interval); err != nil && ctx.Err() == nil && time.Now().After(quietUntil) {
			quietUntil = time.Now().Add(warningInterval)
			l.to.env.Warn("a sink cannot renew its record of what it has delivered, and keeps trying", err)
		}
	}
}

func (l *lane) renew(ctx context.Context, interval time.Duration) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.markedAt.IsZero() || time.Since(l.markedAt) < interval {
		return nil
	}
	if l.session == nil {
		if l.session, err = newSession(l.to, l.name, nil); err != nil {
			return err
		}
		err = l.session.takeOver(ctx)
	}
	if err == nil && l.session.mark.Deployment != l.to.attempt.Deployment { // The mark is lost, or another deployment's to keep.
		l.markedAt = time.Time{}
		l.endSession()
		return nil
	}
	if err == nil {
		err = l.session.commit(ctx, nil, l.session.mark)
	}
	if err != nil {
		l.endSession()
		return err
	}
	l.markedAt = time.Now()
	return nil
}

func (l *lane) endSession() {
	if l.session != nil {
		l.session.close()
		l.session = nil
	}
}

func (l *lane) release() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.endSession()
}
