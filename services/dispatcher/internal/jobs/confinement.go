package jobs

import (
	"bytes"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/store"
)

// Admission sees the links that exist on the dispatcher at that moment. The confinement
// that it stores in the graph holds every process to the same folders, at each access.

// confinement returns that of a new job, or of an upgrade if current is set.
func (p Policy) confinement(current *plan.Plan) jobspec.Confinement {
	if p.AllowedPaths == nil {
		return jobspec.Confinement{}
	}
	if current == nil {
		return jobspec.Confinement{Files: directories(p.AllowedPaths), State: directories(p.stateRoots())}
	}
	// The checkpoint folder and the origin were admitted with the job, and no upgrade changes them.
	next := jobspec.Confinement{Files: directories(p.AllowedPaths), State: current.Confinement.State, Trusted: current.Confinement.Trusted}
	if len(current.Confinement.Files) == 0 {
		next.Trusted = pathsOf(current)
	}
	return next
}

// savepointBounds returns the folders that a savepoint must stay in. The default one was admitted with the job, perhaps under other flags.
func (p Policy) savepointBounds(asked string, job jobspec.Confinement) []string {
	switch {
	case asked != "":
		return directories(p.stateRoots())
	case p.AllowedPaths == nil || len(job.Files) == 0:
		return nil
	}
	folders := slices.Concat(directories(p.stateRoots()), job.Files, job.State, job.Trusted)
	slices.Sort(folders)
	return slices.Compact(folders)
}

// directories leaves out the locations on S3, which has no links.
func directories(locations []string) []string {
	return slices.DeleteFunc(slices.Clone(locations), blobpath.IsS3)
}

func pathsOf(p *plan.Plan) (paths []string) {
	for _, vertex := range p.Vertices {
		switch {
		case vertex.Source != nil && vertex.Source.File != nil:
			paths = append(paths, vertex.Source.File.Path)
		case vertex.Sink != nil && vertex.Sink.File != nil:
			paths = append(paths, vertex.Sink.File.Path)
		}
	}
	return paths
}

// sameGraph ignores the confinements, which depend on who submitted a graph and on the dispatcher's flags.
func sameGraph(a, b []byte) bool { return bytes.Equal(unconfined(a), unconfined(b)) }

func unconfined(graph []byte) []byte {
	spec, err := jobspec.Unmarshal(graph)
	if err != nil {
		return graph
	}
	spec.Confinement = jobspec.Confinement{}
	if encoded, err := jobspec.Marshal(spec); err == nil {
		return encoded
	}
	return graph
}

// checkpointsOf opens a job's folder for deleting. A job whose graph is damaged is still cleaned up.
func checkpointsOf(job store.Job, env Env) blob.Folder {
	if spec, err := jobspec.Unmarshal(job.Graph); err == nil {
		return env.folder(job.CheckpointDir, spec.Confinement.State)
	}
	return env.OpenFolder(job.CheckpointDir)
}

// folder opens a location that must stay within some folders, if any are given.
func (e Env) folder(location string, within []string) blob.Folder {
	if blobpath.IsS3(location) {
		return e.OpenFolder(location)
	}
	return blob.Confine(e.OpenFolder(location), within)
}
