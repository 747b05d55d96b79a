package jobmaster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

func TestABlockedSinkIsShownAndKeepsItsCheckpointFromTimingOut(t *testing.T) {
	c := runningCluster(t, map[string]string{"execution.checkpointing.timeout": "5s"})
	const sink = "out"
	c.b.slowToAck, c.b.Blocked = true, map[string]string{sink: "it cannot be reached"}
	c.Advance(time.Minute)
	if schedule, _ := c.stored(); schedule.Blocked[sink] != "it cannot be reached (on taskmanager b)" {
		t.Errorf("the stored reasons are %q", schedule.Blocked)
	}
	c.wantRunning(1, 2)
	c.wantFailures()

	c.b.Blocked = nil
	c.Advance(7 * time.Second)
	if schedule, _ := c.stored(); len(schedule.Blocked) > 0 {
		t.Errorf("the stored reasons are still %q", schedule.Blocked)
	}
	c.wantFailures(protocol.CheckpointFailure)
}

func TestACrowdedSinkGetsOneCheckpointEarly(t *testing.T) {
	c := runningCluster(t, map[string]string{"execution.checkpointing.interval": "1h"})
	for _, needed := range []protocol.CheckpointID{0, 1, 1, 2} {
		c.a.Needed, c.b.Needed = needed, needed
		if c.Advance(5 * time.Second); c.a.told.Stored != needed {
			t.Fatalf("with checkpoint %d needed, %d is stored", needed, c.a.told.Stored)
		}
	}
}

func TestAnOperationIsRefusedWhileASinkIsBlockedButNotASource(t *testing.T) {
	for vertex, failure := range map[string]string{"out": `vertex "out" is blocked: it is away`, "cars": ""} {
		c := runningCluster(t, nil)
		c.b.Blocked = map[string]string{vertex: "it is away"}
		c.Advance(time.Second)
		c.ask(protocol.Operation{Kind: protocol.TakeSavepoint})
		c.Advance(time.Second)
		c.wantCompletion(failure)
		c.wantRunning(1, 2)
	}
}

func TestAStartAtTheLatestIsSavedAtOnce(t *testing.T) {
	for start, stored := range map[string]protocol.CheckpointID{"earliest": 0, "latest": 1} {
		job := strings.Replace(jobFile, "generator: {cars: {count: 2}}", "columns: n BIGINT, kafka: {brokers: a, topics: t, format: json, start: "+start+"}", 1)
		c := newCluster(t, compile(t, job, map[string]string{"execution.checkpointing.interval": "1h"}))
		c.grant(c.a, c.b)
		if c.Advance(5 * time.Second); c.a.told.Stored != stored {
			t.Errorf("starting at the %s, checkpoint %d is stored", start, c.a.told.Stored)
		}
		c.wantRunning(1, 2)
	}
}

func TestNoCheckpointFollowsTheFinalOneWhileItsCommitTakesLong(t *testing.T) {
	c := runningCluster(t, nil)
	c.a.Exhausted, c.b.Exhausted, c.b.slowToCommit, c.b.Needed = true, true, true, 9
	if c.Advance(time.Minute); c.a.told.Barrier.Checkpoint != 1 {
		t.Errorf("the newest barrier is %+v", c.a.told.Barrier)
	}
	c.b.slowToCommit = false
	c.Advance(2 * time.Second)
	c.wantResult(protocol.StatusFinished)
}
