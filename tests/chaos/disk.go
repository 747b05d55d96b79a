package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// diskFault has shell commands that break and mend the checkpoint disk, and what a job must say meanwhile.
type diskFault struct {
	name, breaks, mends string
	says                []string
}

var diskFaults = []diskFault{{
	name: "full",
	// It fills what the jobs' own deletions free, too.
	breaks: "(while [ ! -e /tmp/mend ]; do cat /dev/zero >>/checkpoints/ballast; sleep 0.05; done; rm /checkpoints/ballast) >/dev/null 2>&1 &",
	mends:  "touch /tmp/mend",
	says:   []string{"/checkpoints/", "no space left on device", "free some space"},
}, {
	name:   "read-only",
	breaks: "mount -o remount,ro /checkpoints",
	mends:  "mount -o remount,rw /checkpoints",
	says:   []string{"/checkpoints/", "read-only file system", "mount it for writing"},
}}

// BreakDisk makes the checkpoint disk full, and then read-only. Each time both jobs must say what is wrong,
// and go on by themselves once it is mended, though the taskmanager and the jobmaster have lost their memory meanwhile.
func BreakDisk(t *testing.T) {
	c := startCluster(t, 1, "tests/chaos/testdata/small-disk.yml")
	c.submit()
	disk := c.project.Containers("disk")[0]
	run := func(script string) {
		// A disk cannot become read-only while a file is open for writing.
		harness.Eventually(t, script, func() error {
			_, err := disk.Exec("sh", "-c", script)
			return err
		})
	}
	for _, broken := range diskFaults {
		run(broken.breaks)
		for _, j := range c.jobs {
			t.Logf("%s, on a %s disk: %s", j.jobFile(), broken.name, c.awaitComplaint(j, broken.says))
		}
		worker, master := c.containers[taskManager][0], c.containers["jobmaster"][0]
		harness.Must(t, errors.Join(worker.Kill(), master.Kill()))
		killedAt := time.Now()
		harness.Must(t, errors.Join(worker.Start(), master.Start()))
		for _, j := range c.jobs {
			c.awaitAnotherTry(j, broken.says, killedAt)
		}
		run(broken.mends)
		c.awaitCaughtUp()
	}
	c.requireExactOutput()
}

// awaitComplaint returns the job's diagnosis, once both that and an exception have all the phrases.
func (c *cluster) awaitComplaint(j job, phrases []string) (diagnosis string) {
	running := c.gateway(0).Job(j.id)
	harness.Eventually(c.t, fmt.Sprintf("%s to say %q", j.jobFile(), phrases), func() error {
		diagnosis = running.AwaitDiagnosis(api.DiagnosisCauseCHECKPOINTSFAILING).Message
		exceptions := running.Exceptions()
		if !hasAll(diagnosis, phrases) || !slices.ContainsFunc(exceptions, func(e api.Exception) bool { return hasAll(e.Stacktrace, phrases) }) {
			return fmt.Errorf("its diagnosis is %q, and its exceptions are %+v", diagnosis, exceptions)
		}
		return nil
	})
	return diagnosis
}

// awaitAnotherTry waits until a job has been restored on the broken disk and has met it again.
// A job whose newest checkpoint cannot be published is not restored, and says so.
func (c *cluster) awaitAnotherTry(j job, phrases []string, since time.Time) {
	running := c.gateway(0).Job(j.id)
	isNew := func(e api.Exception) bool { return e.Timestamp > since.UnixMilli() && hasAll(e.Stacktrace, phrases) }
	harness.Eventually(c.t, j.jobFile()+" to meet the broken disk again", func() error {
		exceptions := running.Exceptions()
		diagnosis := running.AwaitDiagnosis(api.DiagnosisCauseCHECKPOINTSFAILING).Message
		if slices.ContainsFunc(exceptions, isNew) || strings.Contains(diagnosis, "the jobmaster cannot write") {
			return nil
		}
		return fmt.Errorf("its exceptions are %+v", exceptions)
	})
}

func hasAll(text string, phrases []string) bool {
	return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(text, phrase) })
}
