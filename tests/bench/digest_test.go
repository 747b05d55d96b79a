//go:build bench

package bench

import (
	"bufio"
	"bytes"
	"hash/maphash"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/tests/harness"
)

var digestSeed = maphash.MakeSeed()

// digest stands for a multiset of rows, whichever engine has spelt them.
type digest struct {
	rows int
	sum  uint64
}

// add takes a flat JSON object without spaces, whose strings hold no commas.
func (d *digest) add(row []byte) {
	plain := make([]byte, 0, 256)
	for member := range bytes.SplitSeq(bytes.Trim(row, "{}"), []byte(",")) {
		name, value, _ := bytes.Cut(member, []byte(":"))
		plain = append(appendPlain(append(plain, name...), bytes.Trim(value, `"`)), ',')
	}
	d.rows, d.sum = d.rows+1, d.sum+maphash.Bytes(digestSeed, plain)
}

// appendPlain drops a timestamp's T and Z, and the zeros that end its fraction or a number's.
func appendPlain(plain, value []byte) []byte {
	if len(value) == 0 || value[0] < '0' || value[0] > '9' {
		return append(plain, value...)
	}
	if value = bytes.TrimSuffix(value, []byte("Z")); bytes.IndexByte(value, '.') >= 0 {
		value = bytes.TrimSuffix(bytes.TrimRight(value, "0"), []byte("."))
	}
	if date, clock, found := bytes.Cut(value, []byte("T")); found {
		return append(append(append(plain, date...), ' '), clock...)
	}
	return append(plain, value...)
}

func (d *digest) addFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 0)
	for lines.Scan() {
		d.add(lines.Bytes())
	}
	return lines.Err()
}

// digestOf reads the committed files of either engine's sink.
func digestOf(t *testing.T, folder string) (whole digest) {
	files, err := filepath.Glob(filepath.Join(folder, "part-*"))
	harness.Must(t, err)
	parts := make([]digest, len(files))
	var readers errgroup.Group
	for at, file := range files {
		readers.Go(func() error { return parts[at].addFile(file) })
	}
	harness.Must(t, readers.Wait())
	for _, part := range parts {
		whole.rows, whole.sum = whole.rows+part.rows, whole.sum+part.sum
	}
	return whole
}

// agreement requires all the outputs that it is shown to be the same, and not empty.
type agreement struct {
	first  digest
	author string
}

func (a *agreement) require(t *testing.T, output digest) {
	t.Helper()
	if a.author == "" {
		a.first, a.author = output, t.Name()
	}
	if output != a.first || output.rows == 0 {
		t.Fatalf("the output is %+v, and that of %s was %+v", output, a.author, a.first)
	}
	t.Logf("%d rows of output, as in %s", output.rows, a.author)
}

func TestADigestIgnoresOnlyOrderAndSpelling(t *testing.T) {
	of := func(rows ...string) (d digest) {
		for _, row := range rows {
			d.add([]byte(row))
		}
		return d
	}
	const row, other = `{"n":10,"x":1.500,"at":"2026-01-01T00:00:10.120Z"}`, `{"at":"2026-01-01T00:00:10Z"}`
	if of(row, other) != of(`{"at":"2026-01-01 00:00:10"}`, `{"n":10.0,"x":1.5,"at":"2026-01-01 00:00:10.12"}`) {
		t.Error("order or spelling changes the digest")
	}
	for _, rows := range [][]string{{row}, {row, row}, {row, other, other}, {`{"n":1,"x":1.5,"at":"2026-01-01T00:00:10.120Z"}`, other}} {
		if of(rows...) == of(row, other) {
			t.Errorf("%q passes for other rows", rows)
		}
	}
}
