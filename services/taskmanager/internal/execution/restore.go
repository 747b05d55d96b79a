package execution

import (
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

// restore starts the tasks from the deployment's checkpoint, if it has one.
func (d *deployer) restore() error {
	groups := d.emptyGroups()
	for _, prepare := range []func() error{
		func() error { return d.openCheckpoint(d.deployment.Restore) },
		d.makeConnectors, d.discoverSplits, d.recoverSinks,
		func() error { return d.loadAll(groups) },
	} {
		if err := prepare(); err != nil {
			return err
		}
	}
	d.shelve(d.deployment.Restore, d.assemble(groups))
	if err := d.mesh.Connect(d.tasksCtx); err != nil {
		return err
	}
	if splits := d.awaitSplits(); splits != nil {
		d.startTasks(splits)
		d.beginCheckpoints()
	}
	return nil
}

// openCheckpoint reads the indexes of what is to be restored, and makes the writer of the next checkpoints.
func (d *deployer) openCheckpoint(manifest *protocol.Manifest) (err error) {
	own, inherited := d.folder(d.deployment.CheckpointDir), d.deployment.Inherited
	if err := own.Prepare(); err != nil {
		return fmt.Errorf("cannot make the checkpoint folder, which every taskmanager must be able to write to: %w", err)
	}
	foreign := d.restoresForeign()
	if foreign {
		d.restored, err = snapshot.OpenForeign(d.folder(inherited.Dir), manifest)
	} else {
		d.restored, err = snapshot.Open(own, manifest)
	}
	if err != nil {
		return err
	}
	if inherited != nil {
		// A vertex that starts afresh uses its sequence numbers again, so the writer must not know the old segments.
		d.restored.Drop(func(id string) bool {
			return slices.Contains(inherited.DropState, id) || !slices.ContainsFunc(d.plan.Vertices, func(v *plan.Vertex) bool { return v.ID == id })
		})
	}
	if foreign {
		d.writer = snapshot.NewFullWriter(own, d.host.ID)
	} else {
		d.writer = snapshot.NewWriter(d.restored, d.host.ID)
	}
	return nil
}

// folder opens the run's checkpoint folder, or the one that it inherits state from.
func (d *deployer) folder(location string) blob.Folder {
	return blob.Confine(blob.Open(location), d.plan.Confinement.State)
}

func (d *deployer) restoresForeign() bool {
	return d.deployment.Inherited != nil && d.deployment.Inherited.Dir != ""
}

// shelve keeps the segments that the tasks begin with, for a restart, in place of those of earlier deployments.
func (d *deployer) shelve(restored *protocol.Manifest, states []snapshot.State) {
	var held heldCheckpoint
	if restored != nil && !d.restoresForeign() {
		held = heldCheckpoint{restored.Checkpoint, d.restored.Hold(states)}
	}
	d.shelf.restored(d.deployment.Layout.Number, held)
}

// carriedCounts returns the restored counts of the vertices whose first subtask is here. So exactly one part of each checkpoint has them.
func (d *deployer) carriedCounts() (carried []snapshot.State) {
	for _, vertex := range d.ledVertices() {
		carried = append(carried, snapshot.State{Vertex: vertex.ID, Counts: d.restored.Counts(vertex.ID)})
	}
	return carried
}
