package jobmaster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
)

func TestACheckpointFolderThatComesToLeadOutsideFailsTheJob(t *testing.T) {
	outside := t.TempDir()
	for name, next := range map[string]func(*cluster){"a checkpoint": func(*cluster) {}, "a new jobmaster": (*cluster).failOver} {
		t.Run(name, func(t *testing.T) {
			spec, err := jobspec.Unmarshal(graphOf(t, nil))
			must(t, err)
			spec.Confinement.State = []string{filepath.Dir(t.TempDir())} // It holds all this subtest's folders.
			graph, err := jobspec.Marshal(spec)
			must(t, err)
			c := newCluster(t, graph)
			c.grant(c.a, c.b)
			c.Advance(3 * time.Second)
			c.wantResult("")

			folder, moved := c.folder.Locate(""), filepath.Join(outside, name)
			must(t, os.Rename(folder, moved))
			must(t, os.Symlink(moved, folder))
			must(t, os.Remove(moved+"/chk-1-_metadata"))
			next(c)
			c.Advance(2 * time.Second)
			if c.wantResult(protocol.StatusFailed); !strings.Contains(c.demand().Result.Failure, "leads outside") {
				t.Errorf("the result is %+v", c.demand().Result)
			}
			if written, _ := filepath.Glob(moved + "/*_metadata*"); len(written) > 0 {
				t.Errorf("the jobmaster wrote %q", written)
			}
		})
	}
}
