//go:build bench

package bench

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/tests/harness"
)

// inputParts gives each of two subtasks a file.
const inputParts = 2

// eventFiles is a folder of JSON lines, in which record i is in file i mod 2.
type eventFiles struct {
	folder  string
	records int
	// sizes is in bytes, by path.
	sizes map[string]float64
}

// appendEvent appends record i, without the end of its line.
type appendEvent func(line []byte, i int) []byte

func writeEvents(t *testing.T, records int, event appendEvent) eventFiles {
	folder, err := filepath.EvalSymlinks(t.TempDir()) // As /proc will name it.
	harness.Must(t, err)
	path := func(part int) string { return filepath.Join(folder, fmt.Sprintf("part-%d.jsonl", part)) }
	var writers errgroup.Group
	for part := range inputParts {
		writers.Go(func() error { return writePart(path(part), part, records, event) })
	}
	harness.Must(t, writers.Wait())

	files := eventFiles{folder: folder, records: records, sizes: map[string]float64{}}
	for part := range inputParts {
		info, err := os.Stat(path(part))
		harness.Must(t, err)
		files.sizes[path(part)] = float64(info.Size())
	}
	t.Logf("the input is %d records in %.0f MB", records, files.bytes()/(1<<20))
	return files
}

// writePart syncs the file, so that the kernel is not writing it while a job is timed.
func writePart(path string, part, records int, event appendEvent) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 1<<20)
	for i := part; i < records; i += inputParts {
		_, _ = out.Write(append(event(out.AvailableBuffer(), i), '\n')) // Flush reports an error.
	}
	return errors.Join(out.Flush(), file.Sync(), file.Close())
}

func (f eventFiles) bytes() (total float64) {
	for _, size := range f.sizes {
		total += size
	}
	return total
}

func appendNumber(line []byte, before string, n int) []byte {
	return strconv.AppendInt(append(line, before...), int64(n), 10)
}
