package jobmaster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
)

type fullFolder struct{ blob.Folder }

func (fullFolder) Publish(string, []byte) error { return fmt.Errorf("%w: no room", blob.ErrUnwritable) }

func (c *cluster) openFolder(location string) blob.Folder {
	if c.diskFull {
		return fullFolder{blob.Open(location)}
	}
	return blob.Open(location)
}

func TestADiskWithNoRoomForMetadataIsReportedAndWaitedFor(t *testing.T) {
	for name, meanwhile := range map[string]func(*cluster){"one jobmaster": func(*cluster) {}, "a new one": (*cluster).failOver} {
		t.Run(name, func(t *testing.T) {
			c := runningCluster(t, nil)
			c.diskFull = true
			c.Advance(10 * time.Second)
			meanwhile(c)
			c.Advance(10 * time.Second)
			if schedule, _ := c.stored(); !strings.Contains(schedule.Unpublished, "no room") {
				t.Errorf("the stored reason is %q", schedule.Unpublished)
			}

			c.diskFull = false
			c.Advance(10 * time.Second)
			if schedule, _ := c.stored(); schedule.Unpublished != "" {
				t.Errorf("the reason %q has outlived its cause", schedule.Unpublished)
			}
			c.wantRunning(1, 2)
			c.wantFailures(protocol.CheckpointFailure)
		})
	}
}

func TestAFullDiskDoesNotStopANewJobMasterWhoseCheckpointIsPublished(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(3 * time.Second)
	c.diskFull = true
	c.failOver()
	c.Advance(10 * time.Second)
	// Only a jobmaster that has adopted the job gets as far as the next checkpoint.
	c.wantFailures(protocol.CheckpointFailure)
}
