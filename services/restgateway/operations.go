package restgateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

var triggerPattern = regexp.MustCompile(`^[0-9a-fA-F]{32}$`)

func (g *gateway) TriggerCheckpoint(ctx context.Context, request api.TriggerCheckpointRequestObject) (api.TriggerCheckpointResponseObject, error) {
	triggered, err := g.trigger(ctx, request.Jobid, valueOf(request.Body).TriggerId, protocol.Operation{Kind: protocol.TakeCheckpoint})
	return api.TriggerCheckpoint202JSONResponse(triggered), err
}

func (g *gateway) TriggerSavepoint(ctx context.Context, request api.TriggerSavepointRequestObject) (api.TriggerSavepointResponseObject, error) {
	body := valueOf(request.Body)
	operation := protocol.Operation{Kind: protocol.TakeSavepoint, Directory: valueOf(body.TargetDirectory)}
	if valueOf(body.CancelJob) {
		operation.Kind, operation.Cancel = protocol.StopJob, true
	}
	triggered, err := g.trigger(ctx, request.Jobid, body.TriggerId, operation)
	return api.TriggerSavepoint202JSONResponse(triggered), err
}

func (g *gateway) StopJob(ctx context.Context, request api.StopJobRequestObject) (api.StopJobResponseObject, error) {
	body := valueOf(request.Body)
	triggered, err := g.trigger(ctx, request.Jobid, body.TriggerId,
		protocol.Operation{Kind: protocol.StopJob, Directory: valueOf(body.TargetDirectory), Drain: valueOf(body.Drain)})
	return api.StopJob202JSONResponse(triggered), err
}

func (g *gateway) UpgradeJob(ctx context.Context, request api.UpgradeJobRequestObject) (api.UpgradeJobResponseObject, error) {
	settings := request.Params.Settings
	named, graph, err := compileJob(request.Body, settings)
	if err != nil {
		return nil, err
	}
	if id := jobID(request.Jobid); named != "" && named != id {
		return nil, refuse(http.StatusBadRequest,
			"the new job has the id %s, but an upgrade keeps the id %s; remove `id` from the file, or correct it", named, id)
	}
	triggered, err := g.trigger(ctx, request.Jobid, nil, protocol.Operation{
		Kind: protocol.UpgradeJob, Directory: settings[TargetDirectoryKey], Graph: graph, DropState: droppedState(settings),
	})
	return api.UpgradeJob202JSONResponse(triggered), err
}

// trigger has the dispatcher store an operation, under the given trigger id or a new one.
func (g *gateway) trigger(ctx context.Context, id api.JobId, given *api.GivenTriggerId, operation protocol.Operation) (api.Triggered, error) {
	if given != nil && !triggerPattern.MatchString(*given) {
		return api.Triggered{}, refuse(http.StatusBadRequest, "the triggerId %q is not 32 hex digits; correct it, or leave it out", *given)
	}
	operation.Trigger = triggerID(cmp.Or(valueOf(given), protocol.RandomHex(16)))
	doubt := fmt.Sprintf("the %s may still take place, under the trigger id %s", operation.Kind, operation.Trigger)
	_, err := g.command(ctx, protocol.Operate{Job: jobID(id), Operation: operation}, doubt)
	return api.Triggered{RequestId: string(operation.Trigger)}, err
}

func triggerID(id api.TriggerId) protocol.TriggerID { return protocol.TriggerID(strings.ToLower(id)) }

func (g *gateway) GetCheckpointOperation(ctx context.Context, request api.GetCheckpointOperationRequestObject) (api.GetCheckpointOperationResponseObject, error) {
	info, err := g.readOperation(ctx, request.Jobid, request.Triggerid, protocol.TakeCheckpoint)
	return api.GetCheckpointOperation200JSONResponse(info), err
}

func (g *gateway) GetSavepointOperation(ctx context.Context, request api.GetSavepointOperationRequestObject) (api.GetSavepointOperationResponseObject, error) {
	info, err := g.readOperation(ctx, request.Jobid, request.Triggerid, protocol.TakeSavepoint, protocol.StopJob)
	return api.GetSavepointOperation200JSONResponse(info), err
}

func (g *gateway) GetUpgradeOperation(ctx context.Context, request api.GetUpgradeOperationRequestObject) (api.GetUpgradeOperationResponseObject, error) {
	info, err := g.readOperation(ctx, request.Jobid, request.Triggerid, protocol.UpgradeJob)
	return api.GetUpgradeOperation200JSONResponse(info), err
}

// readOperation reports on an operation, which must be of one of the given kinds.
func (g *gateway) readOperation(ctx context.Context, id api.JobId, trigger api.TriggerId, kinds ...protocol.OperationKind) (api.OperationInfo, error) {
	// The job is read first: a completion is stored before the job's result, so a result seen here means that none is to come.
	job, err := g.store.Job(ctx, jobID(id))
	if err != nil {
		return api.OperationInfo{}, jobRefusal(id, err)
	}
	operation, err := g.store.Operation(ctx, job.Run.Job, triggerID(trigger))
	if errors.Is(err, store.ErrNotFound) || (err == nil && !slices.Contains(kinds, operation.Kind)) {
		return api.OperationInfo{}, refuse(http.StatusNotFound, "job %s has no %s with the trigger id %s", job.Run.Job, kinds[0], triggerID(trigger))
	}
	if err != nil {
		return api.OperationInfo{}, storeRefusal(err)
	}
	result := resultOf(operation, job.Result)
	return api.OperationInfo{Status: queueStatus(result != nil), Operation: result}, nil
}

// resultOf returns nil while the operation is in progress.
func resultOf(operation store.Operation, end *protocol.Result) *api.OperationResult {
	switch done := operation.Completion; {
	case done == nil && end == nil:
		return nil
	case done == nil:
		reason := fmt.Sprintf("the job ended as %s before the %s completed", end.Status, operation.Kind)
		if end.Failure != "" {
			reason += ": " + end.Failure
		}
		return &api.OperationResult{FailureCause: failureCause(reason)}
	case done.Failure != "":
		reason := done.Failure
		if !strings.Contains(reason, done.Savepoint) {
			reason += "; the savepoint is kept at " + done.Savepoint
		}
		return &api.OperationResult{FailureCause: failureCause(reason)}
	case operation.Kind == protocol.TakeCheckpoint:
		return &api.OperationResult{CheckpointId: new(int64(done.Checkpoint))}
	case blobpath.IsS3(done.Savepoint):
		return &api.OperationResult{Location: new(done.Savepoint)}
	default:
		location := url.URL{Scheme: "file", OmitHost: true, Path: done.Savepoint}
		return &api.OperationResult{Location: new(location.String())}
	}
}

func queueStatus(completed bool) api.QueueStatus {
	if completed {
		return api.QueueStatus{Id: api.QueueStatusIdCOMPLETED}
	}
	return api.QueueStatus{Id: api.QueueStatusIdINPROGRESS}
}
