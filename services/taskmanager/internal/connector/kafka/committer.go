package kafka

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const (
	lastOffsetsTime = 2 * time.Second
	warningInterval = time.Minute
)

// committer shows a source's progress as the offsets of a group, which it does not join.
// It repeats nothing, since each checkpoint brings all the offsets again.
type committer struct {
	group   string
	cluster *cluster
	client  *kgo.Client
	env     *connector.Env

	wake          signal
	closing, done chan struct{}
	abandon       context.CancelFunc
	quietUntil    time.Time

	mu      sync.Mutex
	pending map[partition]position
}

func startCommitter(group string, cluster *cluster, client *kgo.Client, env *connector.Env) *committer {
	ctx, abandon := context.WithCancel(context.Background())
	c := &committer{
		group: group, cluster: cluster, client: client, env: env, pending: map[partition]position{},
		wake: newSignal(), closing: make(chan struct{}), done: make(chan struct{}), abandon: abandon,
	}
	go c.run(ctx)
	return c
}

func (c *committer) offer(offsets map[partition]position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.Copy(c.pending, offsets)
	c.wake.raise()
}

func (c *committer) run(ctx context.Context) {
	defer close(c.done)
	for {
		select {
		case <-c.wake:
			c.flush(ctx)
		case <-c.closing:
			c.flush(ctx)
			return
		}
	}
}

func (c *committer) flush(ctx context.Context) {
	c.mu.Lock()
	offsets := c.pending
	c.pending = map[partition]position{}
	c.mu.Unlock()
	if len(offsets) == 0 {
		return
	}
	if err := c.commit(ctx, offsets); err != nil && time.Now().After(c.quietUntil) {
		c.quietUntil = time.Now().Add(warningInterval)
		c.env.Warn("a source's offsets are not committed; the job goes on, but tools show too much lag",
			c.cluster.explain("commit the offsets of group "+c.group, err))
	}
}

func (c *committer) commit(ctx context.Context, offsets map[partition]position) error {
	ofTopic := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for of, at := range offsets {
		committed := kmsg.NewOffsetCommitRequestTopicPartition()
		committed.Partition, committed.Offset, committed.LeaderEpoch = of.number, at.offset, at.epoch
		ofTopic[of.topic] = append(ofTopic[of.topic], committed)
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = c.group
	for name, partitions := range ofTopic {
		request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: name, Partitions: partitions})
	}
	response, err := ask[*kmsg.OffsetCommitResponse](ctx, c.client, request)
	if err != nil {
		return err
	}
	for _, t := range response.Topics {
		for _, p := range t.Partitions {
			err = cmp.Or(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return err
}

func (c *committer) close() {
	defer c.abandon()
	defer time.AfterFunc(lastOffsetsTime, c.abandon).Stop()
	close(c.closing)
	<-c.done
}
