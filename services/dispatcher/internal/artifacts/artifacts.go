// Package artifacts is a dispatcher's work on the files that come with jobs. All of it is I/O, so it runs in calls.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Store is what a Keeper needs of the store.
type Store interface {
	store.Identified
	store.Leases
	OpenJobs(ctx context.Context) ([]store.OpenJob, error)
	Schedule(ctx context.Context, job protocol.JobID) (store.Schedule, store.History, error)
	DeleteJob(ctx context.Context, fence store.Fence, run protocol.Run) error
}

// Keeper holds one cluster's artifacts. It is safe for concurrent use.
type Keeper struct {
	*artifact.Shelf
	Uploads *artifact.Uploads
	store   Store
}

// NewKeeper returns the keeper of a checkpoint folder's artifacts. A nil now is the real clock.
func NewKeeper(checkpointDir string, jobs Store, now func() time.Time) *Keeper {
	shelf := artifact.NewShelf(checkpointDir, jobs.Identity, now)
	return &Keeper{Shelf: shelf, Uploads: artifact.NewUploads(shelf), store: jobs}
}

// ErrUnsupported is the answer of a dispatcher that has no Keeper.
var ErrUnsupported = errors.New("this dispatcher does not keep artifacts")

// Admit checks that a job's artifacts are stored, keeps them until the job is, and sets their Folder. k may be nil.
func (k *Keeper) Admit(ctx context.Context, job *jobspec.Job) error {
	var problems []error
	checked := map[jobspec.Artifact]bool{}
	for _, used := range job.Artifacts() {
		if k == nil {
			return ErrUnsupported
		}
		if used.Folder = k.Location(); !checked[*used] {
			checked[*used] = true
			problems = append(problems, k.admit(ctx, *used))
		}
	}
	return errors.Join(problems...)
}

func (k *Keeper) admit(ctx context.Context, used jobspec.Artifact) error {
	if used.Digest == "" {
		return fmt.Errorf("artifact %q has no digest; use 'neap submit' or 'neap upgrade', which upload it, or PUT the file to "+
			"/artifacts/DIGEST, where DIGEST is its SHA-256, and add artifact.%s=DIGEST to the query", used.Name, url.QueryEscape(used.Name))
	}
	switch _, err := k.Keep(ctx, used.Digest); {
	case errors.Is(err, artifact.ErrMissing):
		return fmt.Errorf("artifact %q is not stored; PUT the file to /artifacts/%s, and send the job again within %.0f minutes",
			used.Name, used.Digest, artifact.Grace.Minutes())
	case err != nil:
		return fmt.Errorf("artifact %q: %w", used.Name, err)
	}
	return nil
}
