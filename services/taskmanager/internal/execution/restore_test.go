package execution

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
)

// runPartly commits some of the output at parallelism 3, and leaves the job running slowly.
func (r *rig) runPartly() {
	r.t.Helper()
	r.rate = 150
	r.deploy("aba")
	deploytest.Eventually(r.t, "some output", func() bool {
		r.commit()
		return len(r.committed()) > 0
	})
	r.rate = 0
}

// save stops the job, and has the next deployment inherit a savepoint that was moved. Nothing else is left of its state.
func (r *rig) save() (dir string) {
	r.t.Helper()
	r.stop()
	first, moved := filepath.Join(r.t.TempDir(), "first"), filepath.Join(r.t.TempDir(), "moved")
	r.must(snapshot.Export(blob.Open(r.checkpoints), snapshot.Metadata{Manifest: *r.stored}, blob.Open(first)))
	r.must(os.Rename(first, moved))
	r.must(os.RemoveAll(r.checkpoints))
	dir, metadata, err := snapshot.Locate(blob.Open, moved)
	r.must(err)
	r.stored, r.inherited = &metadata.Manifest, &protocol.Inheritance{Dir: dir}
	return dir
}

func (r *rig) finish(subtasks string) {
	r.t.Helper()
	r.deploy(subtasks)
	r.exhaust()
	r.commit()
	r.stop()
	r.inherited = nil
}

func TestAMovedSavepointResumesAtAnotherParallelismAndIsNotBuiltOn(t *testing.T) {
	r := newRig(t)
	r.runPartly()
	savepoint := blob.Open(r.save())
	before, err := savepoint.List()
	r.must(err)
	r.finish("cd")
	r.expectEverything()
	if after, _ := savepoint.List(); !slices.Equal(before, after) {
		t.Errorf("the savepoint had %q and has %q", before, after)
	}
	r.must(savepoint.DeleteAll())
	r.finish("a")
	r.expectEverything()
}

func TestAMissingFileOfASavepointIsPermanent(t *testing.T) {
	r := newRig(t)
	r.finish("a")
	file := filepath.Join(r.save(), r.stored.Parts[0].Index.File)
	r.must(os.Remove(file))
	r.start("a")
	if got := r.awaitFailure(); got.Kind != protocol.PermanentFailure || !strings.Contains(got.Message, file+" is missing") {
		t.Errorf("got %+v", got)
	}
}

func TestAnotherRunsCheckpointHasItsOutputCommitted(t *testing.T) {
	onOneAndTwoHosts(t, func(t *testing.T, r *rig) {
		r.stored = r.checkpoint()
		r.stop()
		r.inherited, r.checkpoints = &protocol.Inheritance{Dir: r.checkpoints}, t.TempDir()
		r.deploy("c")
		r.expectEverything()
	})
}

func TestDroppedStateIsNeitherRestoredNorBuiltOn(t *testing.T) {
	r := newRig(t)
	r.finish("a")
	r.output, r.inherited = t.TempDir(), &protocol.Inheritance{DropState: []string{"cars", "top", "out"}}
	r.finish("b")
	r.expectEverything()
	if files := r.stored.Parts[0].Files; len(files) != 1 {
		t.Errorf("the first checkpoint needs %q", files)
	}
}

func TestAnHeirAlsoReadsNewFiles(t *testing.T) {
	r := newRig(t)
	late, aside := filepath.Join(r.input, "1.csv"), filepath.Join(r.input, "_1.csv")
	r.must(os.Rename(late, aside))
	r.finish("a")
	r.must(os.Rename(aside, late))
	r.must(os.Remove(filepath.Join(r.input, "0.csv")))
	r.inherited = &protocol.Inheritance{}
	r.finish("ab")
	r.expectEverything()
}

func TestAnHeirNeedsNoInputThatWasReadToItsEnd(t *testing.T) {
	r := newRig(t)
	r.finish("a")
	r.must(os.RemoveAll(r.input))
	for range 2 { // The folder is missing, and then empty.
		r.inherited = &protocol.Inheritance{}
		r.finish("a")
		r.expectEverything()
		r.must(os.MkdirAll(r.input, 0o777))
	}
}

func TestAnHeirFailsWithoutInputThatItHasYetToRead(t *testing.T) {
	r := newRig(t)
	r.rate = 1
	r.deploy("a")
	r.commit()
	r.save()
	r.must(os.RemoveAll(r.input))
	r.start("a")
	if got := r.awaitFailure(); got.Kind != protocol.PermanentFailure || got.Vertex != "cars" {
		t.Errorf("got %+v", got)
	}
}

func TestADrainIsNotTheEndOfTheInput(t *testing.T) {
	r := newRig(t)
	r.rate = 3
	r.deploy("ab")
	r.drain = true
	r.commit()
	r.drain = false
	if r.hosts[1].progress().Exhausted {
		t.Error("a drained source counts as exhausted")
	}
	r.commit()
	r.save()
	r.rate = 0
	r.finish("c")
	r.expectEverything()
}
