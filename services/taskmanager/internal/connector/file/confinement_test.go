package file_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/file"
)

const leadsOutside = "leads outside the folders"

func TestASourceFollowsLinksThatStayInside(t *testing.T) {
	allowed, second := filepath.Join(t.TempDir(), "data [1]"), t.TempDir()
	put(t, allowed+"/in/..2026_01_01/mounted.csv", "n\n1\n")
	put(t, allowed+"/beside.csv", "n\n2\n")
	put(t, second+"/other.csv", "n\n3\n")
	for link, target := range map[string]string{
		"..data": "..2026_01_01", "mounted.csv": "..data/mounted.csv", // as Kubernetes mounts a volume
		"absolute.csv": allowed + "/beside.csv", "other.csv": second + "/other.csv", ".cache": t.TempDir(),
	} {
		must(t, os.Symlink(target, filepath.Join(allowed, "in", link)))
	}
	for path, prefix := range map[string]string{"/in": "", "/in/*.csv": "", "/i*/*.csv": "in/", "/in/{*/x,*}.csv": "", "/in/**/*.csv": ""} {
		source := newWatchingSource(allowed+path, jobspec.CSV, 0, allowed, second)
		splits, err := source.Discover()
		if want := []string{prefix + "absolute.csv", prefix + "mounted.csv", prefix + "other.csv"}; err != nil || !slices.Equal(splits, want) {
			t.Fatalf("%s: got %q (%v), want %q", path, splits, err, want)
		}
		for i, value := range []int64{2, 1, 3} {
			wantRest(t, source, splits[i], nil, value)
		}
	}
}

func TestASourceFindsNothingThroughALinkThatLeadsOutside(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	put(t, outside+"/a.csv", "n\n1\n")
	put(t, allowed+"/files/own.csv", "n\n2\n")
	must(t, os.Symlink(outside, allowed+"/folder"))
	must(t, os.Symlink(outside+"/a.csv", allowed+"/files/a.csv"))
	for path, blamed := range map[string]string{
		"/folder": "/folder", "/folder/a.csv": "/folder/a.csv", "/folder/*.csv": "/folder", "/fol*/a.csv": "/folder", "/{folder,x}/a.csv": "/folder",
		"/files": "/files/a.csv", "/files/a.csv": "/files/a.csv", "/files/*.csv": "/files/a.csv", "/**/a.csv": "/files/a.csv",
	} {
		for _, watch := range []time.Duration{0, time.Nanosecond} {
			_, err := newWatchingSource(allowed+path, jobspec.CSV, watch, allowed).Discover()
			wantPermanent(t, err, allowed+blamed, leadsOutside, "--allow-path")
		}
	}
}

func TestASplitIsJudgedWhenItIsOpened(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	put(t, outside+"/a.csv", "n\n1\n2\n")
	put(t, allowed+"/a.csv", "n\n1\n2\n")
	source := newWatchingSource(allowed, jobspec.CSV, 0, allowed)
	_, position, err := readOnce(source, "a.csv", nil, 1)
	must(t, err)
	must(t, os.Remove(allowed+"/a.csv"))
	must(t, os.Symlink(outside+"/a.csv", allowed+"/a.csv"))
	must(t, os.Symlink(outside, allowed+"/.hidden"))
	// A savepoint may name a split that no listing would.
	for split, cause := range map[string]string{
		"a.csv": leadsOutside, ".hidden/a.csv": leadsOutside, "../" + filepath.Base(outside) + "/a.csv": "not part of input",
	} {
		_, _, err := readOnce(source, split, position, 1)
		wantPermanent(t, err, cause)
	}
}

func newConfinedSink(folder, within string, deployment protocol.DeploymentID) connector.Sink {
	attempt := connector.Attempt{Run: protocol.Run{Token: "ab12"}, Vertex: "out", Deployment: deployment}
	return file.NewSink(&jobspec.File{Path: folder, Format: jobspec.CSV}, []string{within}, jobspec.ExactlyOnce, schema, attempt)
}

func TestASinkWritesThroughALinkOnlyWhileThatStaysInside(t *testing.T) {
	allowed, outside := t.TempDir(), filepath.Join(t.TempDir(), "moved")
	must(t, os.Mkdir(allowed+"/real", 0o777))
	must(t, os.Symlink(allowed+"/real", allowed+"/link"))
	sink := newConfinedSink(allowed+"/link/out", allowed, 1)
	w := openWriter(t, sink, 0)
	must(t, sink.Commit([][]byte{prepare(t, w, 1)}))
	pending := prepare(t, w, 2)

	must(t, os.Rename(allowed+"/real", outside))
	must(t, os.Symlink(outside, allowed+"/real"))
	successor := newConfinedSink(allowed+"/link/out", allowed, 2)
	_, openErr := successor.Open(0)
	for _, err := range []error{w.Write(rowsOf(3)), sink.Commit([][]byte{pending}), successor.Recover(nil), openErr} {
		wantPermanent(t, err, allowed+"/link/out", leadsOutside, "--allow-path")
	}
	wantContents(t, outside+"/out", map[string]string{
		"part-ab12-out-00000001-00000-0000000000.csv": "n\n1\n", ".part-ab12-out-00000001-00000-0000000001.csv": "n\n2\n",
	})
}

func TestAnInheritedCommitRenamesNothingOutside(t *testing.T) {
	allowed, outside := t.TempDir(), t.TempDir()
	commit := prepare(t, openWriter(t, newSink(outside, "cd34", "out", 1), 0), 1)
	before := contents(t, outside)
	wantPermanent(t, newConfinedSink(allowed+"/out", allowed, 1).Recover([][]byte{commit}), outside, leadsOutside)
	wantContents(t, outside, before)
}
