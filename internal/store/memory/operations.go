package memory

import (
	"context"
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// operationTable holds one job's operations, oldest first.
type operationTable []*operationRow

type operationRow struct {
	trigger protocol.TriggerID
	// completion is nil until the operation has ended.
	request, completion []byte
}

// find returns nil for an unknown trigger.
func (t *operationTable) find(trigger protocol.TriggerID) *operationRow {
	for _, row := range *t {
		if row.trigger == trigger {
			return row
		}
	}
	return nil
}

func (t *operationTable) read(job protocol.JobID, trigger protocol.TriggerID) (store.Operation, error) {
	row := t.find(trigger)
	if row == nil {
		return store.Operation{}, fmt.Errorf("%w: %s with operation %s", store.ErrNotFound, job, trigger)
	}
	return store.DecodeOperation(job, row.request, row.completion)
}

func (t *operationTable) pending() (requests [][]byte) {
	for _, row := range *t {
		if row.completion == nil {
			requests = append(requests, row.request)
		}
	}
	return requests
}

// prune forgets all but the newest [store.KeptOperations] completed operations.
func (t *operationTable) prune() {
	surplus := len(*t) - len(t.pending()) - store.KeptOperations
	for ; surplus > 0; surplus-- {
		oldest := slices.IndexFunc(*t, func(row *operationRow) bool { return row.completion != nil })
		*t = slices.Delete(*t, oldest, oldest+1)
	}
}

// InsertOperation implements [store.JobWriter].
func (s *Store) InsertOperation(ctx context.Context, fence store.Fence, job protocol.JobID, operation protocol.Operation) (stored store.Operation, err error) {
	request, err := store.Encode(operation)
	if err != nil {
		return store.Operation{}, err
	}
	err = s.writeJob(ctx, fence, job, func(row *jobRow) (err error) {
		if row.operations.find(operation.Trigger) == nil {
			row.operations = append(row.operations, &operationRow{trigger: operation.Trigger, request: request})
		}
		stored, err = row.operations.read(job, operation.Trigger)
		return err
	})
	return stored, err
}

// CompleteOperation implements [store.JobWriter].
func (s *Store) CompleteOperation(ctx context.Context, fence store.Fence, job protocol.JobID, completion protocol.Completion, upgrade *store.Upgrade) error {
	document, err := store.Encode(completion)
	if err != nil {
		return err
	}
	return s.writeJob(ctx, fence, job, func(row *jobRow) error {
		operation := row.operations.find(completion.Trigger)
		if operation == nil || operation.completion != nil {
			return nil
		}
		row.operations.prune() // Going first spares this operation, however old it is.
		operation.completion = document
		if upgrade != nil {
			row.job.Name, row.job.Graph, row.documents.Requirements = upgrade.Name, slices.Clone(upgrade.Graph), nil
		}
		return nil
	})
}

// Operation implements [store.Reader].
func (s *Store) Operation(ctx context.Context, job protocol.JobID, trigger protocol.TriggerID) (operation store.Operation, err error) {
	err = s.readJob(ctx, job, func(row *jobRow) (err error) {
		operation, err = row.operations.read(job, trigger)
		return err
	})
	return operation, err
}
