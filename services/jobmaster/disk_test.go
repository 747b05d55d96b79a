package jobmaster_test

import (
	"errors"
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

// unpublishAll leaves the folder as a jobmaster does that dies between storing a checkpoint and publishing it.
func (c *cluster) unpublishAll() {
	job, err := c.store.Job(c.t.Context(), run.Job)
	must(c.t, err)
	folder := blob.Open(job.CheckpointDir)
	must(c.t, errors.Join(folder.DeleteAll(), folder.Prepare()))
}

var jobMasters = map[string]func(*cluster){"one jobmaster": func(*cluster) {}, "a new one": (*cluster).failOver}

func TestADiskWithNoRoomForMetadataIsReportedAndWaitedFor(t *testing.T) {
	for name, meanwhile := range jobMasters {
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

func TestANewJobMasterSaysThatTheDiskIsFullThoughTheLastDidNot(t *testing.T) {
	c := runningCluster(t, nil)
	c.Advance(3 * time.Second)
	c.unpublishAll()
	c.diskFull = true
	c.failOver()
	c.Advance(10 * time.Second)
	if schedule, _ := c.stored(); !strings.Contains(schedule.Unpublished, "no room") {
		t.Errorf("the stored reason is %q", schedule.Unpublished)
	}
}

func TestAJobThatWaitsForItsDiskCanBeCancelled(t *testing.T) {
	for name, meanwhile := range jobMasters {
		t.Run(name, func(t *testing.T) {
			c := runningCluster(t, nil)
			c.diskFull = true
			c.Advance(10 * time.Second)
			meanwhile(c)
			c.Advance(10 * time.Second)
			c.assignment.Cancel = true
			c.assign()
			c.Advance(10 * time.Second)
			c.wantResult(protocol.StatusCanceled)
		})
	}
}
