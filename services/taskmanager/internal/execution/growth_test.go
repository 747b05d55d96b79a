package execution

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
)

const watchJob = `name: watch
vertices:
  - {id: cars, source: {file: {path: '%s', format: csv, watch: 100ms}, columns: "n BIGINT, ts TIMESTAMP", rate: %d}}
  - {id: out, input: cars, sink: {file: {path: '%s', format: json}}}
`

var timedWatchJob = strings.Replace(watchJob, "rate:", "event-time: {column: ts}, rate:", 1)

// awaitOutput commits until there are some number of rows.
func (r *rig) awaitOutput(rows int) {
	r.t.Helper()
	deploytest.Eventually(r.t, "the output", func() bool {
		r.commit()
		return len(r.committed()) >= rows
	})
}

func TestEachWatchedFileIsReadOnceAcrossRescales(t *testing.T) {
	for name, job := range map[string]string{"by hash": watchJob, "with event time": timedWatchJob} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.job = job
			r.replaceInput(nil)
			var want []string
			drop := func() {
				for range 6 {
					n := len(want)
					r.addInput(fmt.Sprint(n, ".csv"), fmt.Sprintf("n,ts\n%d,%d\n", n, firstSecond+n))
					want = append(want, fmt.Sprintf(`{"n":%d`, n))
				}
			}
			for _, subtasks := range []string{"aba", "a", "abcab"} {
				r.deploy(subtasks)
				drop()
				r.awaitOutput(len(want))
				if r.hosts[0].progress().Exhausted || len(r.orders.Splits["cars"]) > 0 {
					t.Fatalf("the first host is exhausted, or the jobmaster was told of %v", r.orders.Splits)
				}
				drop()
				r.checkpoint() // It is never stored.
				r.stop()
			}
			r.deploy("ab")
			r.awaitOutput(len(want))
			if slices.Sort(want); !slices.Equal(r.committed(), want) {
				t.Fatalf("got %q, want %q", r.committed(), want)
			}

			for n := 1; n < len(want); n++ {
				r.must(os.Remove(filepath.Join(r.input, fmt.Sprint(n, ".csv"))))
			}
			deploytest.Eventually(t, "the files to be forgotten", func() bool {
				r.commit()
				return len(r.storedCheckpoint().Splits("cars")) == 1
			})
		})
	}
}

func TestWatchedFilesCloseWindowsAtAnyParallelismAndADrainClosesTheLast(t *testing.T) {
	r := newRig(t)
	r.job = strings.Replace(timedWatchJob, "{id: out, input: cars,",
		`{id: counts, input: cars, window: {key-by: n, tumble: 1s, select: "n, COUNT(*) AS seen"}}`+"\n  - {id: out, input: counts,", 1)
	r.replaceInput(map[string]string{"a.csv": fmt.Sprintf("n,ts\n1,%d\n", firstSecond)})
	r.deploy("abab")
	r.addInput("b.csv", fmt.Sprintf("n,ts\n2,%d\n", firstSecond+1000))
	r.awaitOutput(1)
	if got := r.committed(); len(got) != 1 {
		t.Fatalf("before the drain: %q", got)
	}
	r.drain = true
	r.commit()
	if got := r.committed(); len(got) != 2 {
		t.Errorf("after the drain: %q", got)
	}
}
