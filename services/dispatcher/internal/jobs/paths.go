package jobs

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/confine"
)

// Policy says where a job may keep files. Its locations are absolute paths, or on S3.
type Policy struct {
	CheckpointDir, SavepointDir string
	// BaseDir is where relative paths start.
	BaseDir string
	// AllowedPaths bounds the job's paths. It is nil for the operator's own job, which may name any.
	AllowedPaths []string
}

// stateRoots bounds savepoints, and is nil if AllowedPaths is.
func (p Policy) stateRoots() []string {
	if p.AllowedPaths == nil {
		return nil
	}
	return slices.Concat(p.AllowedPaths, []string{p.SavepointDir, p.CheckpointDir})
}

// resolver makes paths absolute, and collects what is wrong with them. It reads the file system, so it runs in a call.
type resolver struct {
	Policy
	env      Env
	problems []error
}

// path resolves a path that the job reads or writes.
func (r *resolver) path(place, path string) string {
	if blobpath.IsURL(path) {
		r.problems = append(r.problems, fmt.Errorf("%s: a URL is not a path of a local or mounted file system", place))
		return ""
	}
	return r.location(r.AllowedPaths, place, path)
}

// statePath resolves a place for savepoints, which may be a file URL, and may also be in the cluster's own folders.
func (r *resolver) statePath(place, path string) string {
	if parsed, err := url.Parse(path); err == nil && parsed.Scheme == "file" && parsed.Host == "" && parsed.Path != "" {
		path = parsed.Path
	}
	return r.location(r.stateRoots(), place, path)
}

// location resolves a path or an s3:// location, which must be in one of the roots unless they are nil.
// One that is malformed resolves to nothing, so that no later message quotes it.
func (r *resolver) location(roots []string, place, path string) string {
	if err := blobpath.Check(path); err != nil {
		r.problems = append(r.problems, fmt.Errorf("%s: %w", place, err))
		return ""
	}
	if path == "~" || strings.HasPrefix(path, "~/") {
		r.problems = append(r.problems, fmt.Errorf("%s: only a shell expands the ~ of %s; write the path in full", place, path))
	}
	if !filepath.IsAbs(path) && !blobpath.IsS3(path) {
		path = filepath.Join(r.BaseDir, path)
	}
	path = blobpath.Clean(path)
	holds := func(root string) bool { return blobpath.Within(r.withoutLinks(root), r.withoutLinks(path)) }
	if roots != nil && !slices.ContainsFunc(roots, holds) {
		r.problems = append(r.problems, fmt.Errorf("%s: %s is outside the folders that jobs may use (%s); "+
			"choose a path in one of them, or start the dispatcher with --allow-path", place, path, strings.Join(roots, ", ")))
	}
	return path
}

func (r *resolver) withoutLinks(location string) string {
	if blobpath.IsS3(location) {
		return location
	}
	return r.env.ResolveLinks(location)
}

func (r *resolver) err() error { return errors.Join(r.problems...) }

// Names reports whether from is one of the ways to name the saved state in dir: as itself, by a file
// in it, or by the folder that holds it. It goes by the paths alone, since the state may be gone.
func (p Policy) Names(from, dir string) bool {
	paths := resolver{Policy: Policy{BaseDir: p.BaseDir}}
	from = paths.statePath("from", from)
	return from == dir || blobpath.Dir(from) == dir || from == blobpath.Dir(dir)
}

// ResolveLinks is the real Env.ResolveLinks.
func ResolveLinks(path string) string { return confine.ResolveLinks(path) }
