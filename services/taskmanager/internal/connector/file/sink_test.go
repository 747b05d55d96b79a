package file_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/file"
)

func newSink(folder, token, vertex string, deployment protocol.DeploymentID) connector.Sink {
	attempt := connector.Attempt{Run: protocol.Run{Token: token}, Vertex: vertex, Deployment: deployment}
	return file.NewSink(&jobspec.File{Path: folder, Format: jobspec.CSV}, nil, jobspec.ExactlyOnce, schema, attempt)
}

func rowsOf(values ...int64) *batch.Batch {
	rows := batch.New(schema)
	rows.Columns[0].Ints = values
	return rows
}

func openWriter(t rapid.TB, sink connector.Sink, subtask int) connector.Writer {
	t.Helper()
	w, err := sink.Open(subtask)
	must(t, err)
	return w
}

// prepare writes values, and returns their commit once they are synced.
func prepare(t rapid.TB, w connector.Writer, values ...int64) []byte {
	t.Helper()
	must(t, w.Write(rowsOf(values...)))
	prepared, err := w.Prepare()
	must(t, err)
	must(t, prepared.Sync())
	return prepared.Commit
}

func contents(t rapid.TB, folder string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(folder)
	must(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		must(t, err)
		files[entry.Name()] = string(content)
	}
	return files
}

func wantContents(t *testing.T, folder string, want map[string]string) {
	t.Helper()
	if diff := cmp.Diff(want, contents(t, folder)); diff != "" {
		t.Errorf("the folder differs (-want +got):\n%s", diff)
	}
}

func TestOutputAppearsOnCommitAndOnlyOnce(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "new", "out")
	sink := newSink(folder, "ab12", "out", 3)
	w := openWriter(t, sink, 7)
	first, second := prepare(t, w, 1, 2), prepare(t, w, 3)
	for range 2 {
		must(t, sink.Commit([][]byte{first}))
		wantContents(t, folder, map[string]string{
			"part-ab12-out-00000003-00007-0000000000.csv":  "n\n1\n2\n",
			".part-ab12-out-00000003-00007-0000000001.csv": "n\n3\n",
		})
	}
	if want := "\x01" + folder + "/part-ab12-out-00000003-00007-0000000001.csv"; string(second) != want {
		t.Errorf("the commit, a stored format, is %q, want %q", second, want)
	}
}

func TestJSONFilesHaveNoHeader(t *testing.T) {
	folder := t.TempDir()
	attempt := connector.Attempt{Run: protocol.Run{Token: "r"}, Vertex: "a/b", Deployment: 1}
	sink := file.NewSink(&jobspec.File{Path: folder, Format: jobspec.JSON}, nil, jobspec.ExactlyOnce, schema, attempt)
	must(t, sink.Commit([][]byte{prepare(t, openWriter(t, sink, 0), 1)}))
	wantContents(t, folder, map[string]string{"part-r-a%2Fb-00000001-00000-0000000000.jsonl": "{\"n\":1}\n"})
}

func TestNoRowsMakeNoFile(t *testing.T) {
	folder := t.TempDir()
	w := openWriter(t, newSink(folder, "r", "out", 1), 0)
	must(t, w.Write(rowsOf()))
	if prepared, err := w.Prepare(); prepared != nil || err != nil {
		t.Errorf("prepared %v (%v)", prepared, err)
	}
	must(t, w.Close())
	wantContents(t, folder, map[string]string{})
}

func TestCloseDiscardsOnlyWhatWasNotPrepared(t *testing.T) {
	folder := t.TempDir()
	w := openWriter(t, newSink(folder, "r", "out", 1), 0)
	many := slices.Repeat([]int64{1}, 50_000)
	must(t, w.Write(rowsOf(many...)))
	must(t, w.Write(rowsOf(2)))
	prepared, err := w.Prepare()
	must(t, err)
	must(t, w.Write(rowsOf(many...)))
	must(t, w.Close())
	must(t, prepared.Sync())
	wantContents(t, folder, map[string]string{".part-r-out-00000001-00000-0000000000.csv": "n\n" + strings.Repeat("1\n", len(many)) + "2\n"})
}

func TestRecoveryFinishesAPartialCommitAndSweepsTheRest(t *testing.T) {
	folder := t.TempDir()
	old := newSink(folder, "r", "out", 1)
	zombie := openWriter(t, old, 0)
	listed := [][]byte{prepare(t, zombie, 1), prepare(t, openWriter(t, old, 1), 2)}
	must(t, old.Commit(listed[:1]))
	unlisted := prepare(t, zombie, 3)
	must(t, zombie.Write(rowsOf(4)))

	must(t, newSink(folder, "r", "out", 2).Recover(listed))
	wantPermanent(t, old.Commit([][]byte{unlisted}), "part-r-out-00000001-00000-0000000001.csv", "neither it nor")
	must(t, zombie.Close())
	wantContents(t, folder, map[string]string{
		"part-r-out-00000001-00000-0000000000.csv": "n\n1\n",
		"part-r-out-00000001-00001-0000000000.csv": "n\n2\n",
	})
}

func TestALaterCommitSweepsWhatAThawedWriterLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		zombie, sink := openWriter(t, newSink(folder, "r", "out", 1), 0), newSink(folder, "r", "out", 2)
		must(t, sink.Recover(nil))
		prepare(t, zombie, 1)
		w := openWriter(t, sink, 0)
		commit := prepare(t, w, 2)
		prepare(t, w, 3)
		time.Sleep(time.Minute)
		must(t, sink.Commit([][]byte{commit}))
		wantContents(t, folder, map[string]string{
			"part-r-out-00000002-00000-0000000000.csv":  "n\n2\n",
			".part-r-out-00000002-00000-0000000001.csv": "n\n3\n",
		})
	})
}

func TestSweepsGrowRarerAsTheFolderFills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		sink := newSink(folder, "r", "out", 2)
		must(t, sink.Recover(nil))
		var sweptAt []int
		for minute := 1; minute <= 60; minute++ {
			put(t, filepath.Join(folder, ".part-r-out-00000001-00000-0000000000.csv"), "")
			time.Sleep(time.Minute)
			if must(t, sink.Commit(nil)); len(contents(t, folder)) == 0 {
				sweptAt = append(sweptAt, minute)
			}
		}
		if want := []int{1, 3, 7, 15, 31}; !slices.Equal(sweptAt, want) {
			t.Errorf("it swept at the minutes %v, want %v", sweptAt, want)
		}
	})
}

func TestRecoveryKeepsWhatIsNotItsOwnPast(t *testing.T) {
	folder := t.TempDir()
	for _, other := range []connector.Sink{
		newSink(folder, "r", "out-1", 5), newSink(folder, "r", "out-1", 6),
		newSink(folder, "other", "out-1", 1),
		newSink(folder, "r", "out", 1), newSink(folder, "r", "out-1-1", 1), newSink(folder, "r", "out-1-00000001", 1), newSink(folder, "r", "out-10", 1),
	} {
		prepare(t, openWriter(t, other, 0), 1)
	}
	for _, name := range []string{".gitignore", "part-r-out-1-00000001-00000-0000000000.csv", ".part-r-out-1-00000001-00000-0000000000.csv.bak"} {
		put(t, filepath.Join(folder, name), "")
	}
	want := contents(t, folder)
	prepare(t, openWriter(t, newSink(folder, "r", "out-1", 4), 0), 1)
	must(t, newSink(folder, "r", "out-1", 5).Recover(nil))
	wantContents(t, folder, want)
}

func TestACommitRemembersItsFolder(t *testing.T) {
	before, after := t.TempDir(), filepath.Join(t.TempDir(), "out")
	commit := prepare(t, openWriter(t, newSink(before, "r1", "out", 1), 0), 1)
	must(t, newSink(after, "r2", "out", 1).Recover([][]byte{commit}))
	wantContents(t, before, map[string]string{"part-r1-out-00000001-00000-0000000000.csv": "n\n1\n"})
	wantContents(t, after, map[string]string{})
}

func TestAFailedRecoverySweepsNothing(t *testing.T) {
	folder := t.TempDir()
	w := openWriter(t, newSink(folder, "r", "out", 1), 0)
	lost, kept := prepare(t, w, 1), prepare(t, w, 2)
	must(t, os.Remove(filepath.Join(folder, ".part-r-out-00000001-00000-0000000000.csv")))
	sink := newSink(folder, "r", "out", 2)
	wantPermanent(t, sink.Recover([][]byte{lost, kept}), folder, "neither it nor")
	for _, foreign := range []string{"", "\x02" + string(kept[1:]), "\x01" + folder + "/notes.txt"} {
		wantPermanent(t, sink.Recover([][]byte{[]byte(foreign)}), "did not write")
	}
	wantPermanent(t, sink.Recover([][]byte{[]byte("\x02another layout")}), folder, "has format version 2")
	wantContents(t, folder, map[string]string{".part-r-out-00000001-00000-0000000001.csv": "n\n2\n"})
}

func TestANameIsNeverReused(t *testing.T) {
	for _, committed := range []bool{false, true} {
		folder := t.TempDir()
		sink := newSink(folder, "r", "out", 1)
		commit := prepare(t, openWriter(t, sink, 0), 1)
		if committed {
			must(t, sink.Commit([][]byte{commit}))
		}
		want := contents(t, folder)
		twin := openWriter(t, sink, 0)
		if err := twin.Write(rowsOf(2)); !errors.Is(err, os.ErrExist) {
			t.Errorf("writing under a used name: %v", err)
		}
		if prepared, err := twin.Prepare(); prepared != nil || err == nil {
			t.Errorf("a writer that failed prepared %v (%v)", prepared, err)
		}
		must(t, twin.Close())
		wantContents(t, folder, want)
	}
}

func TestAPathThatIsAFileFailsTheJob(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	put(t, path, "")
	for _, folder := range []string{path, filepath.Join(path, "below")} {
		sink := newSink(folder, "r", "out", 1)
		_, err := sink.Open(0)
		wantPermanent(t, err, path, "must be a folder")
		wantPermanent(t, sink.Recover(nil), path, "must be a folder")
	}
}

func TestCrashesNeitherLoseNorRepeatRows(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "out")
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(folder))
		// The stored checkpoint: the rows that it covers, and its commits.
		var want []int64
		var listed [][]byte
		last := protocol.DeploymentID(rapid.IntRange(2, 4).Draw(t, "deployments"))
		for deployment := protocol.DeploymentID(1); deployment < last; deployment++ {
			sink := newSink(folder, "r", "out", deployment)
			w := openWriter(t, sink, 0)
			must(t, sink.Recover(listed))
			var rows []int64
			var pending [][]byte
			for range rapid.IntRange(0, 3).Draw(t, "barriers") {
				rows = append(rows, int64(len(want)+len(rows)))
				pending = append(pending, prepare(t, w, rows[len(rows)-1]))
				if rapid.Bool().Draw(t, "stored") {
					want, rows, listed = append(want, rows...), nil, pending
					must(t, sink.Commit(listed[:rapid.IntRange(0, len(listed)).Draw(t, "committed")]))
				}
			}
		}
		must(t, newSink(folder, "r", "out", last).Recover(listed))
		if files := contents(t, folder); len(files) != len(want) {
			t.Fatalf("the folder holds %v, want %d files", files, len(want))
		}
		if len(want) == 0 {
			return
		}
		source := newSource(folder, jobspec.CSV)
		splits, err := source.Discover()
		must(t, err)
		var got []int64
		for _, split := range splits {
			values, _, err := readOnce(source, split, nil, 10)
			if !errors.Is(err, io.EOF) {
				t.Fatal(err)
			}
			got = append(got, values...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("in name order the output is %v, want %v", got, want)
		}
	})
}

func TestAtLeastOnceRowsAreVisibleAtOnceAndStay(t *testing.T) {
	folder := t.TempDir()
	attempt := connector.Attempt{Run: protocol.Run{Token: "ab12"}, Vertex: "out", Deployment: 1}
	w := openWriter(t, file.NewSink(&jobspec.File{Path: folder, Format: jobspec.JSON}, nil, jobspec.AtLeastOnce, schema, attempt), 0)
	const first, second = "part-ab12-out-00000001-00000-0000000000.jsonl", "part-ab12-out-00000001-00000-0000000001.jsonl"
	must(t, w.Write(rowsOf(1)))
	wantContents(t, folder, map[string]string{first: "{\"n\":1}\n"})
	if commit := prepare(t, w, 2); commit != nil {
		t.Errorf("there is something to commit: %q", commit)
	}
	must(t, w.Write(rowsOf(3)))
	must(t, w.Close())
	must(t, newSink(folder, "ab12", "out", 2).Recover(nil))
	wantContents(t, folder, map[string]string{first: "{\"n\":1}\n{\"n\":2}\n", second: "{\"n\":3}\n"})
}
