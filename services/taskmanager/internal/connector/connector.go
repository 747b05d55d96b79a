// Package connector defines how tasks read from and write to the outside world.
//
// Nothing durable belongs to a subtask number: a read position belongs to a
// split, and output that awaits its commit belongs to the sink.
package connector

import (
	"errors"
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
)

// Source is a replayable input, divided into splits. It is safe for concurrent use.
type Source interface {
	// Discover lists the ids of the splits. An id means the same on every taskmanager.
	Discover() ([]string, error)
	// Open reads a split from a position that a reader returned, or from its start if that is nil.
	Open(split string, position []byte, reject Reject) (Reader, error)
	// Bounded reports whether every split has an end.
	Bounded() bool
}

// Growing is a Source that may gain splits while the job runs. Its Discover may then find none.
type Growing interface {
	Source
	// DiscoveryInterval says how often to call Discover. If it is zero, the source does not grow after all.
	DiscoveryInterval() time.Duration
}

// Widening is a Source whose splits are dealt out at the start, and that may gain more. It loses none.
type Widening interface {
	Source
	// Known is Discover, but does not wait: it lists what has been found so far.
	Known() []string
	// Earliest returns the position from which a split that was gained is read.
	Earliest() []byte
}

// Backlogged is a Source that knows how far behind it is.
type Backlogged interface {
	// Backlog counts the records of the open splits that have not been read. It does not wait.
	Backlog() int64
}

// Sized is a bounded Source that knows how large its splits are. Its readers are [Advancing].
type Sized interface {
	// Size is in a unit of the source's choice. It may wait for a disk.
	Size(split string) (float64, error)
}

// Advancing is a Reader that knows how far it has come.
type Advancing interface {
	// Share says about how much of the split has been read, from 0 to 1.
	Share() float64
}

// Reporting is a Source that tells its system how far it has read, for others to see.
type Reporting interface {
	// Stored takes the positions, by split, that a stored checkpoint has of the local subtasks. It does not wait.
	Stored(positions map[string][]byte)
}

// Starting is a Source or a Sink that connects in the background.
type Starting interface {
	// Ready waits until it has, or never will, or the tasks are halted.
	Ready() error
}

// BadRow is a record that cannot be read or computed.
type BadRow struct {
	// Raw is the record as it came. It is borrowed.
	Raw []byte
	// Position says where it is, as in "/data/a.csv, line 7". Err names the column and the value.
	Position string
	Err      error
}

// Reject applies on-error to a bad row. If it returns nil the reader passes over the record;
// otherwise the reader stays before it, and returns that error.
type Reject func(BadRow) error

// FailOnBadRow is the Reject of on-error: fail.
func FailOnBadRow(bad BadRow) error {
	return Permanent(fmt.Errorf("%s: %w", bad.Position, bad.Err))
}

// ErrNothingYet is what a Reader returns when its split has not ended, and has no record now.
var ErrNothingYet = errors.New("the split has no record yet")

// ErrFetching is ErrNothingYet from a Reader that does not know that it has caught up. Its split does not become idle.
var ErrFetching = errors.New("the split's next records are being fetched")

// Reader reads one split in order.
type Reader interface {
	// Read takes up to limit records, bad ones included, and appends the others to the columns of an
	// empty batch. It leaves its Times alone, and does not wait for records to come. It returns
	// io.EOF at the end of the split, and ErrNothingYet or ErrFetching if it has no more at hand, each with or without rows.
	// The event-time column is never NULL.
	Read(into *batch.Batch, limit int) error
	// Position returns where the next Read starts. It is part of the stored format.
	Position() []byte
	Close() error
}

// Attempt identifies one deployment of a sink vertex. No two attempts are equal.
type Attempt struct {
	Run        protocol.Run
	Vertex     string
	Deployment protocol.DeploymentID
	// Parallelism counts the vertex's subtasks on all taskmanagers.
	Parallelism int
}

// Sink is an output with a two-phase commit. It is safe for concurrent use.
type Sink interface {
	// Recover is called once per attempt, on one taskmanager, with the commits that the restored
	// checkpoint lists. It completes them, and discards what else older attempts of the run left.
	Recover(commits [][]byte) error
	// Open returns a subtask's writer. It may be called before or during Recover.
	Open(subtask int) (Writer, error)
	// Commit releases prepared output, in order, once its checkpoint is stored. It is idempotent.
	Commit(commits [][]byte) error
}

// Deciding is a Sink whose delivery the job does not choose.
type Deciding interface {
	// Defers reports whether its rows become visible only when they are committed.
	Defers() bool
}

// Writer takes one subtask's rows.
type Writer interface {
	Write(rows *batch.Batch) error
	// Prepare is called at a barrier and must not wait for a disk. It returns the
	// output written since the last call, or nil if nothing awaits a commit.
	Prepare() (*Prepared, error)
	// Close discards what was not prepared.
	Close() error
}

// Holder is a Writer whose output stays in memory until it is committed.
type Holder interface {
	Fill() Fill
}

// Fill says how much a sink holds.
type Fill int

// A Crowded sink needs a checkpoint soon. A Full one should get no more rows than a barrier has ahead of it.
const (
	Roomy Fill = iota
	Crowded
	Full
)

// Prepared is output that waits for a checkpoint.
type Prepared struct {
	// Commit is what the sink needs to release the output. It is part of the stored format.
	// It is nil for output that is visible already.
	Commit []byte
	// Sync makes the output durable. It is called exactly once, off the record path.
	Sync func() error
}

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that a restart would only repeat, so that it fails the job.
func Permanent(err error) error { return permanentError{err} }

// IsPermanent reports whether err, or an error that it wraps, was marked by Permanent.
func IsPermanent(err error) bool {
	return errors.As(err, new(permanentError))
}

type absentError struct{ error }

func (e absentError) Unwrap() error { return e.error }

// Absent marks the error of a Discover that found no input at all.
func Absent(err error) error { return absentError{err} }

// IsAbsent reports whether err, or an error that it wraps, was marked by Absent.
func IsAbsent(err error) bool {
	return errors.As(err, new(absentError))
}
