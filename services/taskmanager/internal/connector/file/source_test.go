package file_test

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/file"
)

var schema = batch.Schema{{Name: "n", Type: batch.Type{Kind: batch.BigInt}}}

func newSource(path string, format jobspec.Format) connector.Source {
	return newWatchingSource(path, format, 0)
}

func newWatchingSource(path string, format jobspec.Format, watch time.Duration, within ...string) connector.Source {
	return file.NewSource(&plan.Source{
		File:    &jobspec.FileInput{File: jobspec.File{Path: path, Format: format}, Watch: watch},
		Records: plan.Records{Format: format, Columns: []plan.SourceColumn{{Field: schema[0], From: []plan.PathStep{{Name: "n"}}}}, TimeColumn: -1},
	}, within)
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t rapid.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func gzipped(t rapid.TB, text string) string {
	var compressed strings.Builder
	w := gzip.NewWriter(&compressed)
	_, err := io.WriteString(w, text)
	must(t, errors.Join(err, w.Close()))
	return compressed.String()
}

func wantPermanent(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !connector.IsPermanent(err) {
		t.Fatalf("got %v, want a permanent error", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q: %v", part, err)
		}
	}
}

// readOnce opens a split, reads one batch and closes it.
func readOnce(source connector.Source, split string, from []byte, limit int) (values []int64, next []byte, err error) {
	r, err := source.Open(split, from, connector.FailOnBadRow)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	rows := batch.New(schema)
	err = r.Read(rows, limit)
	return rows.Columns[0].Ints, r.Position(), err
}

func wantRest(t *testing.T, source connector.Source, split string, from []byte, want ...int64) {
	t.Helper()
	if got, _, err := readOnce(source, split, from, 10_000); !errors.Is(err, io.EOF) || !slices.Equal(got, want) {
		t.Errorf("%s: got %v (%v), want %v", split, got, err, want)
	}
}

func TestAFolderHasASplitPerVisibleFile(t *testing.T) {
	root, elsewhere := filepath.Join(t.TempDir(), ".in"), filepath.Join(t.TempDir(), "linked")
	for _, name := range []string{"b", "a/z", "a.csv", ".hidden", "_SUCCESS", ".git/x", "a/_tmp/x"} {
		put(t, filepath.Join(root, name), "n\n1\n")
	}
	put(t, filepath.Join(root, "empty"), "")
	put(t, elsewhere, "n\n2\n")
	must(t, os.Symlink(elsewhere, filepath.Join(root, "link")))

	source := newSource(root, jobspec.CSV)
	splits, err := source.Discover()
	must(t, err)
	if diff := cmp.Diff([]string{"a.csv", "a/z", "b", "empty", "link"}, splits); diff != "" || !source.Bounded() {
		t.Errorf("bounded is %v; splits differ: %s", source.Bounded(), diff)
	}
	wantRest(t, source, "a/z", nil, 1)
	wantRest(t, source, "link", nil, 2)
	wantRest(t, source, "empty", nil)
}

func TestAFileIsOneSplitWhateverItsName(t *testing.T) {
	path := filepath.Join(t.TempDir(), "_in.jsonl")
	put(t, path, `{"n":1}`)
	source := newSource(path, jobspec.JSON)
	if splits, err := source.Discover(); err != nil || !slices.Equal(splits, []string{"_in.jsonl"}) {
		t.Fatalf("got %q (%v)", splits, err)
	}
	wantRest(t, source, "_in.jsonl", nil, 1)
}

func TestUnusableInputFailsTheJob(t *testing.T) {
	for name, c := range map[string]struct {
		prepare func(t *testing.T, path string)
		want    string
	}{
		"missing":           {func(*testing.T, string) {}, "read on the taskmanagers"},
		"only hidden files": {func(t *testing.T, path string) { put(t, path+"/.x", "") }, "holds no files"},
		"broken link": {func(t *testing.T, path string) {
			put(t, path+"/a", "")
			must(t, os.Symlink("gone", path+"/b"))
		}, "no such file"},
		"link to a folder": {func(t *testing.T, path string) {
			put(t, path+"/a", "")
			must(t, os.Symlink(".", path+"/b"))
		}, "links to folders are not followed"},
		"too many files": {func(t *testing.T, path string) {
			for i := range 4097 {
				put(t, fmt.Sprintf("%s/%d/%d", path, i%2, i), "")
			}
		}, "more than 4096 files"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "in")
			c.prepare(t, path)
			_, err := newSource(path, jobspec.CSV).Discover()
			wantPermanent(t, err, path, c.want)
		})
	}
}

func TestASplitThatIsNotInTheInputFailsTheJob(t *testing.T) {
	root := t.TempDir()
	put(t, root+"/in/a", "")
	put(t, root+"/outside", "")
	for _, c := range []struct{ path, split string }{{"in", "gone"}, {"in", "../outside"}, {"in/a", "other"}, {"gone", "gone"}} {
		_, err := newSource(filepath.Join(root, c.path), jobspec.CSV).Open(c.split, nil, connector.FailOnBadRow)
		wantPermanent(t, err, c.split)
	}
}

func TestResumingAtEveryPositionEqualsOneRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	rapid.Check(t, func(t *rapid.T) {
		format, text, layout := jobspec.JSON, "", "{\"n\":%d,\"pad\":\"%s\"}"
		if rapid.Bool().Draw(t, "csv") {
			format, text, layout = jobspec.CSV, "n,pad\n", "%d,\"\n%s\""
		}
		want := rapid.SliceOfN(rapid.Int64(), 0, 20).Draw(t, "values")
		for _, n := range want {
			text += fmt.Sprintf(layout, n, strings.Repeat("x", rapid.IntRange(0, 40_000).Draw(t, "pad"))) +
				rapid.SampledFrom([]string{"\n", "\r\n", "\n\n"}).Draw(t, "line end")
		}
		if rapid.Bool().Draw(t, "unterminated") {
			text = strings.TrimSpace(text)
		}
		if rapid.Bool().Draw(t, "compressed") {
			text = gzipped(t, text)
		}
		put(t, path, text)

		source := newSource(path, format)
		r, err := source.Open("in", nil, connector.FailOnBadRow)
		must(t, err)
		at := r.Position()
		must(t, r.Close())
		var got, values []int64
		for !errors.Is(err, io.EOF) {
			must(t, err)
			if rapid.Bool().Draw(t, "restart") {
				source = newSource(path, format)
			}
			values, at, err = readOnce(source, "in", at, rapid.IntRange(1, 5).Draw(t, "limit"))
			got = append(got, values...)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		if values, _, err := readOnce(source, "in", at, 1); len(values) > 0 || !errors.Is(err, io.EOF) {
			t.Fatalf("after the end: got %v (%v)", values, err)
		}
	})
}

func TestResumingInAChangedFile(t *testing.T) {
	body := strings.Repeat("1234\n", 2000)
	read := "n\n1\n" + body + "2\n"
	for name, c := range map[string]struct{ before, after, refusal string }{
		"grown":                 {read, read + "3\n", ""},
		"corrected further on":  {read + "oops\n", read + "3\n", ""},
		"truncated":             {read, read[:100], "truncated after the job had read 2003 lines"},
		"other start":           {read, "n\n9\n" + body + "2\n3\n", "replaced or edited"},
		"same start, other end": {read, "n\n1\n" + body + "99\n3\n", "replaced or edited"},
		"last line completed":   {strings.TrimSpace(read), strings.TrimSpace(read) + "3\n", "extended within its last line"},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "in")
			put(t, path, c.before)
			source := newSource(path, jobspec.CSV)
			_, at, err := readOnce(source, "in", nil, 2002)
			must(t, err)
			put(t, path, c.after)
			if c.refusal == "" {
				wantRest(t, source, "in", at, 3)
				return
			}
			_, err = source.Open("in", at, connector.FailOnBadRow)
			wantPermanent(t, err, path, c.refusal)
		})
	}
}

func TestTruncationWhileReadingIsNotAnEnd(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	put(t, path, "n\n"+strings.Repeat("1\n", 100_000))
	r, err := newSource(path, jobspec.CSV).Open("in", nil, connector.FailOnBadRow)
	must(t, err)
	defer r.Close()
	must(t, os.Truncate(path, 100_000))
	wantPermanent(t, r.Read(batch.New(schema), 200_000), path, "truncated")
}

func TestLineNumbersSurviveAResume(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	put(t, path, "n,z\n1,\"\n\"\n\n2,\nx,\n")
	source := newSource(path, jobspec.CSV)
	_, at, err := readOnce(source, "in", nil, 1)
	must(t, err)
	_, _, err = readOnce(source, "in", at, 10)
	wantPermanent(t, err, path+", line 6")
}

func TestThePositionIsAStoredFormat(t *testing.T) {
	const sum = "\xad\x65\x22\x9c\x30\x8e\xff\x2d"
	const stored = "\x01\x04\x00\x00\x00\x00\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00" + sum + sum + "\x00"
	path := filepath.Join(t.TempDir(), "in")
	put(t, path, "n\n1\n2\n")
	source := newSource(path, jobspec.CSV)
	wantRest(t, source, "in", []byte(stored), 2)
	for _, other := range []string{"", "\x02" + stored[1:], stored[:20], stored + "x"} {
		_, err := source.Open("in", []byte(other), connector.FailOnBadRow)
		wantPermanent(t, err, "saved position")
	}
	_, err := source.Open("in", []byte("\x02another layout"), connector.FailOnBadRow)
	wantPermanent(t, err, "has format version 2", "run the newer release")
}

func TestAReopenedFileGoesOnWithoutDecompressingItsStartAgain(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	compressed := gzipped(t, "n\n1\n2\n3\n")
	put(t, path, compressed)
	info, err := os.Stat(path)
	must(t, err)
	source := newSource(path, jobspec.CSV)
	_, at, err := readOnce(source, "in", nil, 1)
	must(t, err)

	put(t, path, strings.Repeat("?", len(compressed))) // Only a second look at the start would notice.
	must(t, os.Chtimes(path, time.Time{}, info.ModTime()))
	wantRest(t, source, "in", at, 2, 3)
}

func TestAReopenedFileUsesItsNewReject(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	put(t, path, "n\n1\nx\n2\n")
	source := newSource(path, jobspec.CSV)
	_, at, err := readOnce(source, "in", nil, 1)
	must(t, err)
	var places []string
	r, err := source.Open("in", at, func(bad connector.BadRow) error { places = append(places, bad.Position); return nil })
	must(t, err)
	defer r.Close()
	rows := batch.New(schema)
	if err := r.Read(rows, 10); !errors.Is(err, io.EOF) || rows.Len() != 1 || !slices.Equal(places, []string{path + ", line 3"}) {
		t.Errorf("got %d rows and bad ones at %q (%v)", rows.Len(), places, err)
	}
}
