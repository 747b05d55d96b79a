package store

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
)

// Document is a record that is stored as JSON.
type Document interface {
	Schedule | History | Checkpoint | Origin | protocol.Requirements | protocol.Operation | protocol.Completion
}

// envelope puts the format in front of a body, so that it can be checked before the body is interpreted.
type envelope[Body any] struct {
	Format int   `json:"format"`
	Body   *Body `json:"body"`
}

// Encode returns the stored form of a document, which carries [FormatVersion].
func Encode[D Document](document D) ([]byte, error) {
	encoded, err := json.Marshal(envelope[D]{Format: FormatVersion, Body: &document})
	if err != nil {
		return nil, fmt.Errorf("encoding a %T: %w", document, err)
	}
	return encoded, nil
}

// Decode reads one of a job's documents. Its errors wrap [ErrUnreadable].
func Decode[D Document](job protocol.JobID, encoded []byte) (D, error) {
	var (
		stored         envelope[json.RawMessage]
		document, none D
	)
	unreadable := func(problem string) error {
		return fmt.Errorf("%w: a %T of job %s, in format version %d, %s", ErrUnreadable, none, job, stored.Format, problem)
	}
	const damaged = "is damaged (%v); restore the database from a backup, or cancel the job and submit it again"

	switch err := json.Unmarshal(encoded, &stored); {
	case stored.Format > FormatVersion:
		return none, unreadable(fmt.Sprintf("comes from a newer release, and this one reads up to version %d; upgrade Neap", FormatVersion))
	case err != nil:
		return none, unreadable(fmt.Sprintf(damaged, err))
	case stored.Format < 1 || stored.Body == nil:
		return none, unreadable(fmt.Sprintf(damaged, "its format or its body is missing"))
	}
	if err := json.Unmarshal(*stored.Body, &document); err != nil {
		return none, unreadable(fmt.Sprintf(damaged, err))
	}
	return document, nil
}

// decodeOptional returns nil for a document that is absent.
func decodeOptional[D Document](job protocol.JobID, encoded []byte) (document *D, err error) {
	if encoded != nil {
		document = new(D)
		*document, err = Decode[D](job, encoded)
	}
	return document, err
}

// JobDocuments is the stored form of a job's Origin and Requirements. An absent document is nil.
type JobDocuments struct {
	Origin, Requirements []byte
	// RequirementsVersion outlasts the document, which an upgrade removes.
	RequirementsVersion int64
}

// EncodeJobDocuments returns the documents of a new job.
func EncodeJobDocuments(job Job) (documents JobDocuments, err error) {
	if job.Origin != nil {
		if documents.Origin, err = Encode(*job.Origin); err != nil {
			return JobDocuments{}, err
		}
	}
	documents.RequirementsVersion = job.Requirements.Version
	if len(job.Requirements.Chains) > 0 {
		documents.Requirements, err = Encode(job.Requirements)
	}
	return documents, err
}

// DecodeInto sets a job's Origin and Requirements, or else its Damage.
func (d JobDocuments) DecodeInto(job *Job) {
	origin, originErr := decodeOptional[Origin](job.Run.Job, d.Origin)
	requirements, requirementsErr := decodeOptional[protocol.Requirements](job.Run.Job, d.Requirements)
	if err := cmp.Or(originErr, requirementsErr); err != nil {
		job.Origin, job.Requirements, job.Damage = nil, protocol.Requirements{}, err.Error()
		return
	}
	job.Origin, job.Requirements, job.Damage = origin, protocol.Requirements{Version: d.RequirementsVersion}, ""
	if requirements != nil {
		job.Requirements.Chains = requirements.Chains
	}
}

// DecodeOperation reads an operation, whose completion is nil until it has ended. Its errors wrap [ErrUnreadable].
func DecodeOperation(job protocol.JobID, request, completion []byte) (Operation, error) {
	operation, requestErr := Decode[protocol.Operation](job, request)
	end, completionErr := decodeOptional[protocol.Completion](job, completion)
	if err := cmp.Or(requestErr, completionErr); err != nil {
		return Operation{}, err
	}
	return Operation{Operation: operation, Completion: end}, nil
}

// DecodeReadableOperations reads requests in order, and leaves out those that cannot be read.
func DecodeReadableOperations(job protocol.JobID, requests [][]byte) []protocol.Operation {
	var operations []protocol.Operation
	for _, request := range requests {
		if operation, err := Decode[protocol.Operation](job, request); err == nil {
			operations = append(operations, operation)
		}
	}
	return operations
}
