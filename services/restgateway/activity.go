package restgateway

import (
	"context"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

const defaultSpan = 5 * time.Minute

func (g *gateway) GetActivity(ctx context.Context, request api.GetActivityRequestObject) (api.GetActivityResponseObject, error) {
	job, err := g.readJob(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	span := defaultSpan
	if request.Params.Span != nil {
		span = time.Duration(*request.Params.Span) * time.Second
	}
	activity, err := g.inspect(ctx, job, span)
	if err != nil {
		return nil, err
	}
	shown := api.GetActivity200JSONResponse{
		Now: time.Now().UnixMilli(), Vertices: convert(activity.Vertices, vertexActivity),
		Timeline: convert(activity.Timeline, func(point protocol.ActivityPoint) api.ActivityPoint {
			return api.ActivityPoint{
				Time: point.At.UnixMilli(), ReadRate: point.ReadRate, WriteRate: point.WriteRate, Backlog: point.Backlog, Parallelism: point.Parallelism,
			}
		}),
	}
	if progress := activity.Progress; progress != nil {
		if shown.Progress = (&api.InputProgress{Done: progress.Done}); progress.Remaining > 0 {
			shown.Progress.Remaining = new(progress.Remaining.Milliseconds())
		}
	}
	return shown, nil
}

// inspect leaves out the last figures of tasks that the job is known to have stopped.
func (g *gateway) inspect(ctx context.Context, job jobView, span time.Duration) (protocol.Activity, error) {
	activity, err := ask[protocol.Activity](ctx, g, protocol.Inspect{Run: job.Run, Span: span})
	if job.taskStatus() != api.TaskStatusRUNNING {
		activity = protocol.Activity{Timeline: activity.Timeline}
	}
	return activity, err
}

func vertexActivity(vertex protocol.VertexActivity) api.VertexActivity {
	shown := api.VertexActivity{
		Id: vertex.ID, InRate: vertex.InRate, OutRate: vertex.OutRate, Busy: vertex.Busy, Backpressured: vertex.Backpressured,
		Watermark: vertex.Watermark, Subtasks: []api.SubtaskActivity{},
	}
	if vertex.Source != nil {
		shown.Backlog = vertex.Source.Backlog
	}
	for index, subtask := range vertex.Subtasks {
		shown.Subtasks = append(shown.Subtasks, api.SubtaskActivity{
			Index: index, Taskmanager: string(subtask.TaskManager), InRate: subtask.InRate,
			Busy: subtask.Busy, Backpressured: subtask.Backpressured, Watermark: subtask.Watermark,
		})
	}
	return shown
}
