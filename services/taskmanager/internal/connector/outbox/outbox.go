// Package outbox makes a sink of a system that has no prepare-then-commit.
//
// Rows wait in memory, and each checkpoint holds those that are not delivered yet. Once it is
// stored they go to the [Destination], which keeps a [Mark] for each [Lane] beside the data. So
// a parcel may be delivered again, at any later time and by several taskmanagers at once, and
// each of its records still arrives once.
//
// At least once, rows are sent as they come, and nothing is kept.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Destination is an outside system. It is safe for concurrent use.
//
// An error that is not [connector.Permanent] is shown to the user, and the call is made again,
// so no call may hang on a system that does not answer.
type Destination interface {
	// Check connects, and makes sure that the rows have a place. No other method but Close is called until it has succeeded.
	Check(ctx context.Context) error
	// Encode adds a record for each row. A record is part of the stored format. An error fails the job.
	Encode(into *Records, rows *batch.Batch) error
	// Deliver makes the parcel's records after the lane's mark visible, in order, and moves the mark over them.
	// The two must stay in step whatever fails, and whoever else delivers the same parcel.
	Deliver(ctx context.Context, parcel Parcel) error
	// Send makes records visible in order, and keeps no mark. With an error, it returns how many are known to have arrived.
	Send(ctx context.Context, records [][]byte) (sent int, err error)
	Close() error
}

// Lane is the output of one subtask number, through all the deployments of a run.
type Lane struct {
	Run     protocol.Run
	Vertex  string
	Subtask int
}

// String returns a name for the lane alone, of letters, digits, ".", "-" and "_". It is part of the stored format.
func (l Lane) String() string {
	return fmt.Sprintf("%s.%s.%s.%d", l.Run.Job, l.Run.Token, l.Vertex, l.Subtask)
}

// Mark is a place in a lane: so many records of a deployment, after all that earlier ones have released.
// The zero Mark is that of a lane to which nothing was delivered.
type Mark struct {
	Deployment protocol.DeploymentID `json:"deployment"`
	Records    int64                 `json:"records"`
}

// Compare orders marks.
func (m Mark) Compare(other Mark) int {
	return cmp.Or(cmp.Compare(m.Deployment, other.Deployment), cmp.Compare(m.Records, other.Records))
}

// Parcel is the records that one subtask wrote between two barriers.
type Parcel struct {
	Lane    Lane
	From    Mark
	Records [][]byte
}

// After returns the mark that follows the parcel's first so many records.
func (p Parcel) After(records int) Mark {
	return Mark{Deployment: p.From.Deployment, Records: p.From.Records + int64(records)}
}

// Delivered returns how many of the parcel's records a lane's mark covers. If the mark is short of an
// earlier parcel, which was delivered, it returns an error made by [InDoubt]; keeper says where marks are kept.
func (p Parcel) Delivered(mark Mark, keeper string) (int, error) {
	switch {
	case mark.Compare(p.After(len(p.Records))) >= 0:
		return len(p.Records), nil
	case mark.Compare(p.From) >= 0:
		return int(mark.Records - p.From.Records), nil
	case p.From.Records == 0:
		return 0, nil
	}
	return 0, InDoubt(fmt.Errorf("%s has lost its record of this job's output (%s), as after a deletion or a restore from a backup", keeper, p.Lane))
}

type doubtError struct{ error }

// InDoubt makes the permanent error of a Deliver that cannot find out how much of its parcel has arrived.
func InDoubt(cause error) error {
	return connector.Permanent(doubtError{fmt.Errorf("%w, so it is not known which rows of the last checkpoint have arrived; "+
		"resume --from the job's checkpoint folder, with delivery: at-least-once to send them again or with --drop-state to leave them out", cause)})
}

// IsInDoubt reports whether err, or an error that it wraps, was made by [InDoubt].
func IsInDoubt(err error) bool { return errors.As(err, new(doubtError)) }
