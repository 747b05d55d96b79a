//go:build integration

package browser

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// streamViews returns the URL of a JetStream server in which page views arrive for as long as the test runs.
func streamViews(t *testing.T) string {
	t.Helper()
	broker, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	harness.Must(t, err)
	broker.Start()
	t.Cleanup(broker.Shutdown)
	if !broker.ReadyForConnections(harness.Patience) {
		t.Fatal("NATS did not start")
	}
	conn, err := nats.Connect(broker.ClientURL(), nats.Timeout(harness.Patience))
	harness.Must(t, err)
	t.Cleanup(conn.Close)
	streams, err := conn.JetStream(nats.MaxWait(harness.Patience))
	harness.Must(t, err)
	_, err = streams.AddStream(&nats.StreamConfig{Name: "VIEWS", Subjects: []string{"views.*"}, Storage: nats.MemoryStorage})
	harness.Must(t, err)

	var publisher sync.WaitGroup
	t.Cleanup(publisher.Wait)
	publisher.Go(func() {
		for ; t.Context().Err() == nil; harness.Pace(t.Context().Done()) {
			for page := range 4 {
				if err := conn.Publish(fmt.Sprintf("views.%d", page), fmt.Appendf(nil, `{"page": %d}`, page)); err != nil {
					t.Errorf("publishing a view: %v", err)
					return
				}
			}
		}
	})
	return broker.ClientURL()
}

func TestAJobIsSubmittedRescaledSavedAndCancelled(t *testing.T) {
	t.Parallel()
	cluster := harness.NewSandbox(t).Serve("--slots", "0")
	cluster.Gateway.AwaitSlots(0)
	p := open(t, cluster.Gateway.URL+"/")
	p.await("#running-jobs", "No job is running")
	p.await("#taskmanagers", "None has joined")
	p.await("#advice", "No job needs slots")
	p.await("#ended-jobs", "No job has ended")
	p.screenshot("empty")

	p.press("#to-submit")
	p.fill("#job-text", readFile(t, "testdata/views.yaml"))
	p.await("#params-hint", "This job uses nats")
	p.tabTo("#params")
	p.keys("nats=" + streamViews(t))
	p.press("#submit-job")
	job := cluster.Gateway.Job(p.jobID())
	p.await("#diagnosis", "^Waiting for slots .*1 more slot")
	p.await("#scheduler", "Waiting for resources")
	p.await("#chart", "no figures yet")
	p.screenshot("waiting")

	cluster.AddTaskManager(1)
	p.await("#diagnosis", "^Producing output Output is flowing")
	p.await("#vertex-totals", `×1 window in [1-9].*/s .* busy \d+% backpressure \d+% watermark 2\d\d\d-`)
	p.await(".legend", `Read [1-9].* Backlog \d.* Parallelism 1 `)
	p.awaitGone("#chart .rescale")

	cluster.AddTaskManager(2)
	p.await("#vertex-totals .parallelism", "×3$")
	p.await("#chart .rescale text", "(?m)^1 → 3$")
	p.await(".legend", "Parallelism 3 ")
	p.await("#scheduler tbody tr", "More slots came .* 1 → 3")
	p.press("#vertex-totals")
	hosts := job.AwaitParallelism(3).Vertices[1].Taskmanagers
	p.await("#subtasks tbody tr", fmt.Sprintf(`^0 %s \d.*/s \d+%% .*\n1 %s .*\n2 %s .*$`, hosts[0], hosts[1], hosts[2]))
	p.await("#checkpoints tbody", "Completed")
	p.screenshot("rescaled")

	p.press(`.bar a[href="#/"]`)
	p.await("#running-jobs tbody", "page-views .* Running Producing output 3 ")
	p.await("#stat-slots", "3 of 3")
	p.await("#taskmanagers tbody", "2 of 2")
	p.await("#advice li", `^page-views needs \d+ slots?, has 3 \w`)
	p.screenshot("cluster")
	p.press("#job-" + job.ID)

	p.press("#ask-savepoint")
	p.fill("#folder", cluster.Dir+"/saved")
	p.screenshot("confirm")
	p.press("#go-ahead")
	savepoint := p.await("#outcomes", `The savepoint is at file:(\S+)`)
	if files, err := os.ReadDir(savepoint); err != nil || len(files) == 0 || !strings.HasPrefix(savepoint, cluster.Dir+"/saved/") {
		t.Fatalf("the page names the savepoint %s, which has %d files: %v", savepoint, len(files), err)
	}

	p.press("#ask-cancel")
	p.await("#confirm", `^Cancel page-views\?`)
	p.press("#go-ahead")
	p.await("#outcomes", "The job is cancelled")
	p.await("#status", "Cancelled")
	p.awaitGone("#ask-cancel")
	job.AwaitState(api.JobStatusCANCELED)
	p.screenshot("cancelled")

	p.do(chromedp.Reload())
	p.await("#outcomes", "The savepoint is at ")
	p.press(`.bar a[href="#/"]`)
	p.await("#ended-jobs tbody", "page-views .* Cancelled")
}

func TestTheKeyboardAloneReadsAndStopsAJob(t *testing.T) {
	t.Parallel()
	cluster := harness.NewSandbox(t).Serve("--slots", "2")
	job := cluster.Gateway.Submit("testdata/branches.yaml", nil)
	job.AwaitState(api.JobStatusRUNNING)
	p := open(t, cluster.Gateway.URL+"/")
	p.await("#running-jobs", "branches")
	p.keys(kb.Tab + kb.Enter) // The link that skips the bar.
	p.awaitFocus("#main")
	p.tabTo("#job-" + job.ID)
	p.keys(kb.Enter)
	p.await("#progress", `^\d+% of the input read`)
	p.await("#graph .edge", "(?m)^errors$")

	p.tabTo("#vertex-matched")
	p.keys(" ")
	p.await("#subtasks h3", "^matched$")
	p.do(chromedp.Evaluate[chromedp.Void]("void (window.focused = document.activeElement)"))
	p.awaitTrue(fmt.Sprintf("document.querySelector('.legend time') && document.querySelector('.legend time').textContent !== %s", quote(p.await(".legend time", "at .*"))))
	p.awaitTrue("document.activeElement === window.focused && window.focused.id === 'vertex-matched'")

	p.tabTo("#plot")
	p.keys(kb.Home + kb.ArrowRight)
	p.awaitTrue("document.activeElement.getAttribute('aria-valuenow') === '1' && document.querySelector('#plot .cursor')")

	const apart = `Array.from(document.querySelectorAll(".vertex"), e => e.getBoundingClientRect()).every((a, i, all) => all.length === 6 &&
		all.slice(0, i).every(b => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top))`
	p.awaitTrue(apart)
	p.screenshot("branches")
	p.resize(375, 700)
	p.awaitTrue(`document.querySelector("#vertex-results").offsetTop > document.querySelector("#vertex-matched").offsetTop`)
	p.awaitTrue(apart)
	p.awaitNoOverflow()
	p.screenshot("narrow")
	p.resize(1280, 900)

	p.press("#ask-cancel")
	p.awaitFocus("#go-back") // A second Enter must not end the job.
	p.keys(kb.Escape)
	p.awaitFocus("#ask-cancel")

	p.press("#ask-stop")
	p.awaitFocus("#folder")
	p.keys("/elsewhere" + kb.Enter)
	p.await("#confirm .problem", "--allow-path")
	p.awaitValue("#folder", "/elsewhere")
	p.fill("#folder", "")
	p.keys(kb.Enter)
	p.awaitFocus(".notice")
	savepoint := p.await("#outcomes", `The job stopped with a savepoint at (\S+)`)
	job.AwaitState(api.JobStatusFINISHED)

	p.tabTo("#outcomes a")
	p.keys(kb.Enter)
	p.awaitValue("#from", savepoint)
	p.fill("#job-text", readFile(t, "testdata/branches.yaml"))
	p.tabTo("#submit-job")
	p.keys(kb.Enter)
	p.await("#checkpoints", "Last restored at .*, from .*savepoint")
}
