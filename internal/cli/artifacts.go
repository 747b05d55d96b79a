package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/artifact"
	"github.com/neap-stream/neap/internal/jobspec"
)

const (
	// uploadTries outlasts a change of the leading dispatcher.
	uploadTries = 3
	uploadRest  = time.Second
)

// locateArtifacts gives each of a job's artifacts its digest. Until a dispatcher
// has the job, an artifact's Folder is the one that its name starts from.
func locateArtifacts(job *jobspec.Job, jobFile string) error {
	digests := map[string]string{}
	for _, used := range job.Artifacts() {
		var err error
		if used.Folder, err = filepath.Abs(filepath.Dir(jobFile)); err != nil {
			return err
		}
		if digests[used.Name] == "" {
			if digests[used.Name], err = digestOf(pathOf(used)); err != nil {
				return unreadableArtifact(used, jobFile, err)
			}
		}
		used.Digest = digests[used.Name]
	}
	return nil
}

func pathOf(used *jobspec.Artifact) string {
	if filepath.IsAbs(used.Name) {
		return used.Name
	}
	if filepath.IsLocal(used.Name) {
		return filepath.Join(used.Folder, used.Name)
	}
	// Join would take a .. back along a link to the folder, and not to its real parent.
	return used.Folder + string(filepath.Separator) + used.Name
}

func digestOf(path string) (string, error) {
	// Opening a pipe could block, and its contents could not be read again.
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a regular file; name one file that holds the whole table")
	case info.Size() > artifact.MaxSize:
		return "", fmt.Errorf("%w; compress it with gzip, or leave out what the job does not read", artifact.ErrTooLarge)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return artifact.Digest(file)
}

func unreadableArtifact(used *jobspec.Artifact, jobFile string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if errors.Is(err, fs.ErrNotExist) && !filepath.IsAbs(used.Name) {
		start := "the job file's folder"
		if jobFile == stdinPath {
			start = "the working directory"
		}
		err = fmt.Errorf("%w; its path starts from %s", err, start)
	}
	return fmt.Errorf("cannot use the artifact %q at %s: %w", used.Name, pathOf(used), err)
}

// artifactFiles returns the paths of a loaded job's artifacts, by digest.
func artifactFiles(job *jobspec.Job) map[string]string {
	files := map[string]string{}
	for _, used := range job.Artifacts() {
		files[used.Digest] = pathOf(used)
	}
	return files
}

// upload sends those of a loaded job's artifacts that the cluster does not have.
func (f *clientFlags) upload(ctx context.Context, job *jobspec.Job) error {
	client, err := f.client()
	if err != nil {
		return err
	}
	files := artifactFiles(job)
	digests := slices.Sorted(maps.Keys(files))
	if len(digests) > 1 {
		// Asking again renews the grace of those that came before a slow upload.
		digests = append(digests, digests[:len(digests)-1]...)
	}
	for _, digest := range digests {
		if err := uploadPatiently(ctx, client, digest, files[digest]); err != nil {
			return fmt.Errorf("cannot upload the artifact %s: %w", files[digest], err)
		}
	}
	return nil
}

func uploadPatiently(ctx context.Context, client *api.ClientWithResponses, digest, path string) error {
	for try := 1; ; try++ {
		begun, err := uploadUnlessStored(ctx, client, digest, path)
		if _, passing := errors.AsType[unavailableError](err); !passing || try == uploadTries || (try == 1 && !begun) {
			return err
		}
		select {
		case <-time.After(uploadRest):
		case <-ctx.Done():
			return errInterrupted
		}
	}
}

func uploadUnlessStored(ctx context.Context, client *api.ClientWithResponses, digest, path string) (begun bool, err error) {
	_, err = fetched(client.GetArtifactWithResponse(ctx, digest))
	if _, missing := errors.AsType[notFoundError](err); !missing {
		return false, err
	}
	file, err := os.Open(path)
	if err != nil {
		return false, badUsage(err)
	}
	defer file.Close()
	_, err = fetched(client.PutArtifactWithBodyWithResponse(ctx, digest, artifactMediaType, file))
	return true, err
}

const artifactMediaType = "application/octet-stream"

// timeoutOf allows for the time that a request's body takes.
func timeoutOf(request *http.Request) time.Duration {
	if request.Header.Get("Content-Type") == artifactMediaType {
		return artifact.UploadTimeout + time.Minute
	}
	return requestTimeout
}
