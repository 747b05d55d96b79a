package process

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

func TestOneProcessServesEveryServicesMetricsWhileAJobLasts(t *testing.T) {
	t.Parallel()
	c := harness.NewSandbox(t).Serve("--slots", "1")
	scrape := func() string {
		response, err := http.Get(c.Gateway.URL + "/metrics")
		harness.Must(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		harness.Must(t, err)
		if response.StatusCode != http.StatusOK {
			t.Fatalf("the scrape got %s: %s", response.Status, body)
		}
		return string(body)
	}
	job := c.Gateway.Submit(example(t), nil)
	harness.Eventually(t, "a series of the job from each service", func() error {
		all := scrape()
		for _, name := range []string{"neap_job_open", "neap_job_advised_slots", "neap_job_info", "neap_task_records_in_total"} {
			if !strings.Contains(all, name+`{job_id="`+job.ID) {
				return fmt.Errorf("there is no %s", name)
			}
		}
		return nil
	})
	job.Cancel()
	job.AwaitState(api.JobStatusCANCELED)
	harness.Eventually(t, "the job's series to go", func() error {
		for line := range strings.Lines(scrape()) {
			if strings.Contains(line, job.ID) {
				return fmt.Errorf("there is still %s", line)
			}
		}
		return nil
	})
}
