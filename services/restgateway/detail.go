package restgateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Flink's clients expect a key for every status, whether or not it applies.
var (
	jobStatuses = []protocol.JobStatus{
		protocol.StatusInitializing, protocol.StatusCreated, protocol.StatusRunning, protocol.StatusRestarting,
		protocol.StatusFailing, protocol.StatusCancelling, protocol.StatusFinished, protocol.StatusCanceled,
		protocol.StatusFailed, protocol.StatusSuspended,
	}
	taskStatuses = []api.TaskStatus{
		api.TaskStatusCREATED, api.TaskStatusSCHEDULED, api.TaskStatusDEPLOYING, api.TaskStatusRUNNING,
		api.TaskStatusFINISHED, api.TaskStatusCANCELING, api.TaskStatusCANCELED, api.TaskStatusFAILED,
	}
)

func (g *gateway) GetJob(ctx context.Context, request api.GetJobRequestObject) (api.GetJobResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	// The job is read first: if it has ended, the checkpoints read after it are final.
	newestFirst, err := g.store.Checkpoints(ctx, job.Run.Job)
	if err != nil && !errors.Is(err, store.ErrUnreadable) {
		return nil, jobRefusal(request.Jobid, err)
	}
	return api.GetJob200JSONResponse(job.detail(latestParts(newestFirst), err)), nil
}

// latestParts holds the job's counts. A checkpoint's record outlives its files, so an ended job has them too.
func latestParts(newestFirst []store.Checkpoint) []protocol.Part {
	for _, checkpoint := range newestFirst {
		if checkpoint.Status == store.CheckpointCompleted {
			return checkpoint.Parts
		}
	}
	return nil
}

func (v jobView) detail(parts []protocol.Part, rowsErr error) api.JobDetail {
	var failures []string
	if failure := v.failure(); failure != "" {
		failures = append(failures, failure)
	}
	if v.unreadable != nil {
		failures = append(failures, "the job's schedule cannot be shown: "+v.unreadable.Error())
	}
	if rowsErr != nil {
		failures = append(failures, "the job's row counts cannot be shown: "+rowsErr.Error())
	}
	if v.Damage != "" && !strings.Contains(v.failure(), v.Damage) {
		failures = append(failures, "the job's record is damaged: "+v.Damage)
	}
	jobPlan, err := v.plan()
	if err != nil {
		failures = append(failures, "the job's graph cannot be shown: "+err.Error())
		jobPlan = &plan.Plan{}
		jobPlan.Settings.Reactive = true
	}
	mode := api.JobDetailSchedulerModeAdaptive
	if jobPlan.Settings.Reactive {
		mode = api.JobDetailSchedulerModeReactive
	}
	timestamps, entered := map[string]int64{}, v.timestamps()
	for _, status := range jobStatuses {
		timestamps[string(status)] = max(0, epochMillis(entered[status]))
	}
	summary := v.summary()
	return api.JobDetail{
		Jid:            summary.Jid,
		Name:           summary.Name,
		State:          summary.State,
		SchedulerState: summary.SchedulerState,
		StartTime:      summary.StartTime,
		EndTime:        summary.EndTime,
		Duration:       summary.Duration,
		SchedulerMode:  mode,
		Slots:          v.slots(jobPlan),
		Restarts:       v.schedule.Restarts,
		Rescales:       v.schedule.Rescales,
		Failure:        optional(strings.Join(failures, "\n")),
		Waiting:        optional(v.waiting()),
		MaxParallelism: cmp.Or(jobPlan.Settings.MaxParallelism, -1),
		Now:            v.now.UnixMilli(),
		Timestamps:     timestamps,
		StatusCounts:   v.byTaskStatus(len(jobPlan.Vertices)),
		Vertices:       convert(jobPlan.Vertices, func(vertex *plan.Vertex) api.VertexDetail { return v.vertex(vertex, parts) }),
		Plan: api.Plan{Jid: v.id(), Name: v.Name, Nodes: convert(jobPlan.Vertices, func(vertex *plan.Vertex) api.PlanNode {
			return api.PlanNode{
				Id:          vertex.ID,
				Parallelism: len(v.slotsOf(vertex.Chain)),
				Operator:    vertex.Operator(),
				Inputs:      inputsOf(vertex),
			}
		})},
	}
}

// slots counts a slot-sharing group as its widest chain, since one slot holds a subtask of each.
func (v jobView) slots(jobPlan *plan.Plan) api.JobSlots {
	groups := map[string]api.JobSlots{}
	for _, chain := range jobPlan.Chains {
		group := groups[chain.SlotSharingGroup]
		groups[chain.SlotSharingGroup] = api.JobSlots{Sufficient: max(group.Sufficient, chain.Min), Desired: max(group.Desired, chain.Max)}
	}
	var slots api.JobSlots
	for _, group := range groups {
		slots.Sufficient += group.Sufficient
		slots.Desired += group.Desired
	}
	if !v.ended() {
		slots.Granted = v.schedule.Slots
	}
	return slots
}

// slotsOf gives the slot of each of a chain's subtasks.
func (v jobView) slotsOf(chain *plan.Chain) []protocol.Slot {
	for _, placed := range v.layout() {
		if placed.Chain == chain.ID() {
			return placed.Slots
		}
	}
	return nil
}

func (v jobView) byTaskStatus(count int) map[string]int {
	counts := map[string]int{}
	for _, status := range taskStatuses {
		counts[string(status)] = 0
	}
	counts[string(v.taskStatus())] = count
	return counts
}

func (v jobView) vertex(vertex *plan.Vertex, parts []protocol.Part) api.VertexDetail {
	slots := v.slotsOf(vertex.Chain)
	var rows protocol.RowCounts
	var backlog *int64
	for _, part := range parts {
		rows = rows.Plus(part.Counts[vertex.ID])
		if records, known := part.Backlog[vertex.ID]; known {
			backlog = new(*cmp.Or(backlog, new(int64)) + records)
		}
	}
	detail := api.VertexDetail{
		Id:                 vertex.ID,
		Name:               vertex.ID,
		Chain:              vertex.Chain.ID(),
		SlotSharingGroupId: vertex.Chain.SlotSharingGroup,
		MaxParallelism:     vertex.Chain.KeyGroups,
		Parallelism:        len(slots),
		Status:             v.taskStatus(),
		StartTime:          -1,
		EndTime:            epochMillis(v.endedAt()),
		Duration:           -1,
		Tasks:              v.byTaskStatus(len(slots)),
		Rows:               api.RowCounts{Late: rows.Late, Bad: rows.Bad, Ahead: rows.Ahead},
		Backlog:            backlog,
		Taskmanagers:       convert(slots, func(slot protocol.Slot) string { return string(slot.TaskManager) }),
	}
	if !v.ended() {
		detail.Blocked = optional(v.schedule.Blocked[vertex.ID])
	}
	if len(slots) > 0 {
		detail.StartTime = epochMillis(v.schedule.RunningSince)
		detail.Duration = millisBetween(v.schedule.RunningSince, v.horizon())
	}
	return detail
}

// inputsOf names each input as the job file does, so a side output is "payments.errors". A join's left one comes first.
func inputsOf(vertex *plan.Vertex) []api.PlanInput {
	var inputs []api.PlanInput
	add := func(from *plan.Outlet, strategy api.PlanInputShipStrategy) {
		inputs = append(inputs, api.PlanInput{Num: len(inputs), Id: from.Name, ShipStrategy: strategy})
	}
	for _, producer := range vertex.Chain.Vertices {
		for _, outlet := range producer.Outlets() {
			if slices.Contains(outlet.Chained, vertex) {
				add(outlet, api.PlanInputShipStrategyFORWARD)
			}
		}
	}
	if vertex != vertex.Chain.Head {
		return inputs
	}
	strategy := api.PlanInputShipStrategyREBALANCE
	if vertex.Keyed {
		strategy = api.PlanInputShipStrategyHASH
	}
	for _, right := range []bool{false, true} {
		for _, edge := range vertex.Chain.In {
			if edge.Right == right {
				add(edge.From, strategy)
			}
		}
	}
	return inputs
}
