package kafka

import (
	"errors"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestABatchOfTooManyMessagesIsOneBadRow(t *testing.T) {
	for count, wantRefused := range map[int32]bool{maxBatchMessages: false, maxBatchMessages + 1: true} {
		header := kmsg.RecordBatch{Length: batchHeaderSize - epochAt, Magic: 2, NumRecords: count}
		refused := false
		r := &reader{source: &Source{cluster: &cluster{}}, feed: &feed{}, reject: func(bad connector.BadRow) error {
			refused = strings.Contains(bad.Err.Error(), "more than 1000000 messages")
			return nil
		}}
		r.source.feeds = []*feed{r.feed}
		r.source.putBack(r.feed, recordBatch{data: header.AppendTo(nil), after: position{offset: int64(count)}})
		err := r.unpackNext() // The batch has no checksum, so unpacking it fails.
		if passed := errors.Is(err, connector.ErrFetching) && r.at.offset == int64(count); refused != wantRefused || passed != wantRefused {
			t.Errorf("%d messages: refused is %v, the offset is %d, and the error %v", count, refused, r.at.offset, err)
		}
	}
}
