package cli

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func withRunningJob(t *testing.T, adjust ...func(*restgateway.Config)) *gatewaytest.Cluster {
	t.Helper()
	cluster := gatewaytest.Start(t, adjust...)
	cluster.Put(gatewaytest.Job{ID: firstID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running()})
	return cluster
}

func TestOperationsPrintTheirResultAlone(t *testing.T) {
	const path = "/a b/100%/savepoint-1"
	cluster := withRunningJob(t)
	cluster.CompleteOperations(protocol.Completion{Checkpoint: 7, Savepoint: path})
	for command, test := range map[string]struct {
		printed string
		sent    protocol.Operation
	}{
		"checkpoint abc":      {"7", protocol.Operation{Kind: protocol.TakeCheckpoint}},
		"savepoint abc":       {path, protocol.Operation{Kind: protocol.TakeSavepoint}},
		"savepoint abc /d":    {path, protocol.Operation{Kind: protocol.TakeSavepoint, Directory: "/d"}},
		"stop abc /d --drain": {path, protocol.Operation{Kind: protocol.StopJob, Directory: "/d", Drain: true}},
		"upgrade abc - --drop-state a --drop-state b --savepoint-dir /d": {
			path, protocol.Operation{Kind: protocol.UpgradeJob, Directory: "/d", DropState: []string{"a", "b"}},
		},
	} {
		if got := against(t, cluster.URL, strings.Fields(command)...); got != (outcome{stdout: test.printed + "\n"}) {
			t.Errorf("%s: got %+v", command, got)
		}
		request, _ := cluster.LastRequest().(protocol.Operate)
		if diff := cmp.Diff(test.sent, request.Operation, cmpopts.IgnoreFields(protocol.Operation{}, "Trigger", "Graph")); diff != "" {
			t.Errorf("%s sent (-want +got):\n%s", command, diff)
		}
	}
	against(t, cluster.URL, "stop", "abc", "--json").succeeds(t, `"jobid": "`+firstID, `"savepoint": "`+path)
	against(t, cluster.URL, "stop", "abc", "/d", "/e").fails(t, exitBadUsage, `unexpected argument "/e"`)
}

func TestOperationsThatDoNotSucceed(t *testing.T) {
	cluster := withRunningJob(t)
	against(t, cluster.URL, "savepoint", firstID, "--timeout=300ms").fails(t, exitFailure, "within 300ms", "still applies")
	cluster.CompleteOperations(protocol.Completion{Failure: "the disk is full"})
	against(t, cluster.URL, "stop", firstID).fails(t, exitFailure, "could not stop job "+firstID+": the disk is full")

	ending := withRunningJob(t, func(config *restgateway.Config) {
		config.Store = &slowEnd{Store: config.Store, status: protocol.StatusCanceled}
	})
	against(t, ending.URL, "checkpoint", firstID).fails(t, exitFailure, "ended as CANCELED before the checkpoint")
}

func TestSubmitFromASavepointWarnsOnStandardError(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Answer(func(protocol.Message) protocol.Message {
		return protocol.Verdict{Outcome: protocol.Accepted, Warning: "rows may repeat"}
	})
	got := against(t, cluster.URL, "submit", "-", "--from", "/a b", "--drop-state", "cars")
	sent, _ := cluster.LastRequest().(protocol.Submit)
	if got != (outcome{stdout: string(sent.Job) + "\n", stderr: "neap: warning: rows may repeat\n"}) || sent.From != "/a b" || len(sent.DropState) != 1 {
		t.Errorf("sent %q without %q, and got %+v", sent.From, sent.DropState, got)
	}
	// An unset shell variable must not start the job from nothing.
	against(t, cluster.URL, "submit", "-", "--from", "").fails(t, exitBadUsage, "--from is empty")
}

func TestRescale(t *testing.T) {
	cluster := withRunningJob(t)
	rescale := func(flags ...string) outcome {
		return against(t, cluster.URL, append([]string{"rescale", "abc"}, flags...)...)
	}
	rescale("--max=4").succeeds(t, "cars 1 4 fastest 2 4 out 2 4")
	rescale("--vertex=out", "--min=3").succeeds(t, "cars 1 4 fastest 3 4 out 3 4")
	rescale("--min=4", "--timeout=300ms").fails(t, exitFailure, "within 300ms")
	rescale("--min=4", "--no-wait", "--json").succeeds(t, `"lowerBound": 4`)
	rescale().fails(t, exitBadUsage, "--min, --max or both")
	rescale("--max=2").fails(t, exitBadUsage, "lower bound (4) exceeds")
	rescale("--vertex=fastes", "--max=2").fails(t, exitBadUsage, `did you mean "fastest"?`)

	cluster.Put(gatewaytest.Job{ID: secondID, Source: strings.Replace(gatewaytest.TopSpeed, "adaptive", "reactive", 1)})
	against(t, cluster.URL, "rescale", secondID, "--max=2").fails(t, exitFailure, "is reactive", "-Dscheduler-mode=adaptive")
}
