package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func wantSplits(t *testing.T, source connector.Source, want ...string) {
	t.Helper()
	if got, err := source.Discover(); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q (%v), want %q", got, err, want)
	}
}

func TestAGlobHasASplitPerMatch(t *testing.T) {
	root := filepath.Join(t.TempDir(), "files [copy 2]")
	for _, name := range []string{"a.csv", "b.csv.gz", "[a].csv", ".part.csv", "_x.csv", "y/1/c.csv", "y/d.csv", "y/_tmp/e.csv", "z/1"} {
		put(t, filepath.Join(root, name), "n\n1\n")
	}
	must(t, os.Symlink("..", filepath.Join(root, "z/loop")))
	for glob, want := range map[string]string{
		"*.csv":           "[a].csv a.csv",
		"?.csv{,.gz}":     "a.csv b.csv.gz",
		"**/[c-e].csv":    "y/1/c.csv y/d.csv",
		"*/1/c.csv":       "y/1/c.csv",
		"{y,z,a.csv}/1/*": "y/1/c.csv",
		"y/*":             "1/c.csv d.csv",
		"y/**":            "1/c.csv d.csv",
		"_*.csv":          "_x.csv",
		"*/_tmp/*":        "y/_tmp/e.csv",
		"[a].csv":         "[a].csv",
	} {
		t.Run(glob, func(t *testing.T) {
			source := newSource(root+"/"+glob, jobspec.CSV)
			wantSplits(t, source, strings.Fields(want)...)
			for split := range strings.FieldsSeq(want) {
				wantRest(t, source, split, nil, 1)
			}
		})
	}
}

func TestAGlobThatFindsNothingFailsTheJob(t *testing.T) {
	root := t.TempDir()
	put(t, root+"/in/a.csv", "")
	put(t, root+"/outside.csv", "")
	for glob, want := range map[string]string{
		"*.json": "matches no files", "gone/*": "matches no files", "[a.csv": "not a valid glob", "{..,x}/outside.csv": root,
	} {
		_, err := newSource(root+"/in/"+glob, jobspec.CSV).Discover()
		if wantPermanent(t, err, want); want == "matches no files" && !connector.IsAbsent(err) {
			t.Errorf("%s: the input is not absent", glob)
		}
	}
}

func age(t *testing.T, path string, by time.Duration) {
	t.Helper()
	must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-by)))
}

func wantExists(t *testing.T, source connector.Source, split string, want bool) {
	t.Helper()
	checker := source.(interface{ Exists(string) (bool, error) })
	if got, err := checker.Exists(split); err != nil || got != want {
		t.Fatalf("%s exists: got %v (%v), want %v", split, got, err, want)
	}
}

func TestAWatchedFileIsListedOnceItHasSettled(t *testing.T) {
	for _, within := range []string{"", "/*.csv", "/a.csv"} {
		root := filepath.Join(t.TempDir(), "in")
		path := filepath.Join(root, "a.csv")
		source := newWatchingSource(root+within, jobspec.CSV, time.Hour)
		if source.(connector.Growing).DiscoveryInterval() != time.Hour || !source.Bounded() {
			t.Fatal("the source does not grow by bounded splits")
		}
		wantSplits(t, source)

		put(t, path, "")
		age(t, path, 2*time.Hour)
		wantSplits(t, source)
		put(t, path, "n\n1\n")
		wantSplits(t, source)
		age(t, path, 2*time.Hour)
		wantSplits(t, source, "a.csv")
		wantRest(t, source, "a.csv", nil, 1)

		age(t, path, 0)
		wantSplits(t, source, "a.csv")
		restarted := newWatchingSource(root+within, jobspec.CSV, time.Hour)
		wantSplits(t, restarted)
		wantExists(t, restarted, "a.csv", true)

		must(t, os.RemoveAll(root))
		wantSplits(t, source)
		wantExists(t, source, "a.csv", true)
		must(t, os.Mkdir(root, 0o700))
		wantExists(t, source, "a.csv", false)
		put(t, path, "n\n2\n")
		wantSplits(t, source)
	}
}

func TestAFileFromAClockThatIsAheadSettlesToo(t *testing.T) {
	root := t.TempDir()
	put(t, root+"/a", "n\n1\n")
	age(t, root+"/a", -time.Hour)
	source := newWatchingSource(root, jobspec.CSV, time.Millisecond)
	wantSplits(t, source)
	time.Sleep(2 * time.Millisecond)
	wantSplits(t, source, "a")
}

func TestAWatchedFolderMayHoldAnyNumberOfFiles(t *testing.T) {
	root := t.TempDir()
	put(t, root+"/.data", "n\n1\n")
	age(t, root+"/.data", 2*time.Hour)
	var want []string
	for i := range 4097 {
		want = append(want, fmt.Sprintf("%04d", i))
		must(t, os.Link(root+"/.data", filepath.Join(root, want[i])))
	}
	must(t, os.Symlink("not there yet", root+"/link"))
	wantSplits(t, newWatchingSource(root, jobspec.CSV, time.Hour), want...)
}
