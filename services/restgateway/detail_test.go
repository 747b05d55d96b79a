package restgateway_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func TestRowCountsAreThoseOfTheLatestCompletedCheckpoint(t *testing.T) {
	type counts = map[string]protocol.RowCounts
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Schedule: gatewaytest.Running(), Checkpoints: []store.Checkpoint{
		{ID: 1, Status: store.CheckpointCompleted, Parts: []protocol.Part{{Counts: counts{"out": {Bad: 9}}}}},
		{ID: 2, Status: store.CheckpointCompleted, Parts: []protocol.Part{
			{Counts: counts{"cars": {Bad: 1, Ahead: 2}, "fastest": {Late: 3}}}, {}, {Counts: counts{"fastest": {Late: 4}, "removed": {Bad: 5}}},
		}},
		{ID: 3, Status: store.CheckpointFailed},
		{ID: 4, Status: store.CheckpointInProgress},
	}})
	check := func(when string) {
		var got []api.RowCounts
		for _, vertex := range get[api.JobDetail](t, cluster, somePath).Vertices {
			got = append(got, vertex.Rows)
		}
		wantEqual(t, when, got, []api.RowCounts{{Bad: 1, Ahead: 2}, {Late: 7}, {}})
	}
	check("while it runs")
	must(t, cluster.Store.RecordResult(t.Context(), cluster.Fence, someID, protocol.Result{Status: protocol.StatusFinished, EndedAt: at(7)}))
	must(t, cluster.Store.MarkClean(t.Context(), cluster.Fence, someID, false))
	check("once its checkpoints are discarded")
}

type unreadableCheckpoints struct{ restgateway.Store }

func (unreadableCheckpoints) Checkpoints(context.Context, protocol.JobID) ([]store.Checkpoint, error) {
	return nil, fmt.Errorf("%w: it is torn", store.ErrUnreadable)
}

func TestAJobWithAnUnreadableCheckpointIsStillShown(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Store = unreadableCheckpoints{config.Store} })
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed})
	if job := get[api.JobDetail](t, cluster, somePath); job.Failure == nil || !strings.Contains(*job.Failure, "row counts cannot be shown") {
		t.Errorf("the detail is %+v", job)
	}
}

func TestOnlyAWaitingJobHasAReasonToWait(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: gatewaytest.TopSpeed, Schedule: store.Schedule{
		State: store.WaitingForResources, Status: protocol.StatusCreated, Waiting: "why",
	}})
	wantEqual(t, "waiting", get[api.JobDetail](t, cluster, somePath).Waiting, new("why"))
	must(t, cluster.Store.RecordResult(t.Context(), cluster.Fence, someID, protocol.Result{Status: protocol.StatusFailed, EndedAt: at(7)}))
	wantEqual(t, "ended", get[api.JobDetail](t, cluster, somePath).Waiting, nil)
}

func TestThePlanShowsJoinsAndSideOutputs(t *testing.T) {
	cluster := gatewaytest.Start(t)
	cluster.Put(gatewaytest.Job{ID: someID, Source: `
name: pairs
vertices:
  - {id: a, source: {generator: {cars: {count: 1}}, event-time: {column: ts}}}
  - {id: b, source: {generator: {cars: {count: 1}}, event-time: {column: ts}}}
  - id: pairs
    inputs: {l: b, r: a}
    join: {on-error: route, condition: l.car = r.car, within: {from: 0s, to: 1s}, select: l.car}
  - {id: out, input: pairs, sink: {discard: {}}}
  - {id: rejects, input: pairs.errors, sink: {discard: {}}}
`})
	got := map[string]string{}
	for _, node := range get[api.JobDetail](t, cluster, somePath).Plan.Nodes {
		got[node.Id] = node.Operator
		for _, input := range node.Inputs {
			got[node.Id] += fmt.Sprintf(" %d:%s:%s", input.Num, input.Id, input.ShipStrategy)
		}
	}
	wantEqual(t, "plan", got, map[string]string{
		"a": "source", "b": "source", "pairs": "join 0:b:HASH 1:a:HASH", "out": "sink 0:pairs:FORWARD", "rejects": "sink 0:pairs.errors:FORWARD",
	})
}
