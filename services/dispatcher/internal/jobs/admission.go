package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/internal/store"
)

var (
	idPattern    = regexp.MustCompile(`^[0-9a-f]{32}$`)
	tokenPattern = regexp.MustCompile(`^[0-9a-f]{12}$`)
)

// admittedGraph is a checked job whose paths are absolute.
type admittedGraph struct {
	graph         []byte
	plan          *plan.Plan
	checkpointDir string
}

// Everything in this file reads the file system, so it runs in a call. An error is a refusal, unless it is artifact.ErrNotNow.

// admitGraph replaces any confinement that the graph came with.
func (p Policy) admitGraph(ctx context.Context, graph []byte, confinement jobspec.Confinement, env Env) (admitted admittedGraph, err error) {
	spec, err := jobspec.Unmarshal(graph)
	if err != nil {
		return admitted, err
	}
	settings, err := spec.Settings()
	if err != nil {
		return admitted, err
	}
	spec.Confinement = confinement
	if p.AllowedPaths != nil {
		p.AllowedPaths = slices.Concat(p.AllowedPaths, confinement.Trusted)
	}
	paths := resolver{Policy: p, env: env}
	for _, vertex := range spec.Vertices {
		if vertex.Source != nil && vertex.Source.File != nil {
			vertex.Source.File.Path = paths.pattern(fmt.Sprintf("vertex %q: source.file.path", vertex.ID), vertex.Source.File.Path)
		}
		if vertex.Sink != nil && vertex.Sink.File != nil {
			vertex.Sink.File.Path = paths.path(fmt.Sprintf("vertex %q: sink.file.path", vertex.ID), vertex.Sink.File.Path)
		}
	}
	if dir := settings.Checkpointing.Dir; dir != "" {
		admitted.checkpointDir = paths.location(p.AllowedPaths, "config: "+jobspec.CheckpointDirKey, dir)
	}
	if dir := settings.Checkpointing.SavepointDir; dir != "" {
		paths.statePath("config: "+jobspec.SavepointDirKey, dir)
	}
	if err := paths.err(); err != nil {
		return admitted, err
	}
	if admitted.plan, err = plan.Build(spec); err != nil {
		return admitted, err
	}
	if err := env.Artifacts.Admit(ctx, spec); err != nil {
		return admitted, err
	}
	admitted.graph, err = jobspec.Marshal(spec)
	return admitted, err
}

func (p Policy) admit(ctx context.Context, submit protocol.Submit, env Env) (store.Job, *plan.Plan, error) {
	if !idPattern.MatchString(string(submit.Job)) || !tokenPattern.MatchString(submit.Token) {
		return store.Job{}, nil, errors.New("the submission's id or token is malformed")
	}
	admitted, err := p.admitGraph(ctx, submit.Graph, p.confinement(nil), env)
	if err != nil {
		return store.Job{}, nil, err
	}
	if admitted.checkpointDir != "" {
		if err := env.folder(admitted.checkpointDir, admitted.plan.Confinement.State).Prepare(); err != nil {
			return store.Job{}, nil, fmt.Errorf("config: %s: cannot make the folder: %w", jobspec.CheckpointDirKey, err)
		}
	}
	return store.Job{
		Run: protocol.Run{Job: submit.Job, Token: submit.Token}, Name: admitted.plan.Name, Graph: admitted.graph,
		CheckpointDir: blobpath.Join(cmp.Or(admitted.checkpointDir, p.CheckpointDir), string(submit.Job)+"-"+submit.Token),
	}, admitted.plan, nil
}

// admitOrigin checks that the state to resume from is whole, and fits.
func (p Policy) admitOrigin(submit protocol.Submit, into *plan.Plan, env Env) (*store.Origin, snapshot.Metadata, error) {
	paths := resolver{Policy: p, env: env}
	path := paths.statePath("from", submit.From)
	if err := paths.err(); err != nil {
		return nil, snapshot.Metadata{}, err
	}
	open := func(location string) blob.Folder {
		return env.folder(location, into.Confinement.State)
	}
	dir, metadata, err := snapshot.Locate(open, path)
	if err != nil {
		return nil, metadata, err
	}
	if paths.statePath("from", dir); paths.err() != nil { // It may be a link in the folder that was named.
		return nil, metadata, paths.err()
	}
	origin := &store.Origin{Inheritance: protocol.Inheritance{Dir: dir, DropState: submit.DropState}, Manifest: metadata.Manifest}
	return origin, metadata, into.CheckFit(metadata.Vertices, submit.DropState)
}

func warningAbout(metadata snapshot.Metadata) string {
	switch metadata.Kind {
	case snapshot.KindSavepoint:
		return fmt.Sprintf("job %s ran on after this savepoint, so what it wrote since will be written again; "+
			"'neap stop' takes a savepoint that repeats nothing", metadata.Run.Job)
	case snapshot.KindDrained:
		return "this savepoint was taken with --drain, so windows that were open then have fired early"
	default:
		return ""
	}
}

// admitOperation returns the operation as it is to be stored.
func (p Policy) admitOperation(ctx context.Context, op protocol.Operation, job store.Job, env Env) (protocol.Operation, error) {
	if !idPattern.MatchString(string(op.Trigger)) {
		return op, errors.New("the trigger id is malformed")
	}
	if op.Kind == protocol.TakeCheckpoint {
		return op, nil
	}
	current, err := plan.Load(job.Graph)
	if err != nil {
		return op, fmt.Errorf("the job's graph cannot be read: %w", err)
	}
	paths := resolver{Policy: p, env: env}
	if op.Within = p.savepointBounds(op.Directory, current.Confinement); op.Directory == "" {
		paths.AllowedPaths = nil // The default was checked with the job, under that job's policy.
	}
	op.Directory = paths.statePath("the savepoint's folder", cmp.Or(op.Directory, current.Settings.Checkpointing.SavepointDir, p.SavepointDir))
	if blobpath.Within(job.CheckpointDir, op.Directory) {
		return op, fmt.Errorf("%s is in the job's checkpoint folder, which is deleted with the job; choose another", op.Directory)
	}
	if err := paths.err(); err != nil || op.Kind != protocol.UpgradeJob {
		return op, err
	}
	admitted, err := p.admitGraph(ctx, op.Graph, p.confinement(current), env)
	if err != nil {
		return op, err
	}
	op.Graph = admitted.graph
	return op, admitted.plan.CheckFit(current.StateShapes(), op.DropState)
}
