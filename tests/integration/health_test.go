//go:build integration

package integration

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

func ask(t *testing.T, service *harness.Process, method, path string) (status int, body string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, "http://"+service.Address()+path, nil)
	harness.Must(t, err)
	client := http.Client{Timeout: harness.Patience}
	answer, err := client.Do(request)
	harness.Must(t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	harness.Must(t, err)
	return answer.StatusCode, string(text)
}

func awaitAnswer(t *testing.T, service *harness.Process, path string, wantStatus int, wantText string) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s to answer %s with %d and %q", service, path, wantStatus, wantText), func() error {
		if status, body := ask(t, service, http.MethodGet, path); status != wantStatus || !strings.Contains(body, wantText) {
			return fmt.Errorf("it answers %d %s", status, body)
		}
		return nil
	})
}

var windowRecords = regexp.MustCompile(`(?m)^neap_task_records_in_total\{.*vertex="top-speed"\} (\S+)$`)

// recordsWindowed reads from a taskmanager's metrics how many records have entered its share of the window.
func recordsWindowed(t *testing.T, taskManager *harness.Process) float64 {
	t.Helper()
	return metricOf(t, taskManager, windowRecords)
}

// metricOf adds up the series that match a pattern, whose one group is the value.
func metricOf(t *testing.T, p *harness.Process, pattern *regexp.Regexp) (sum float64) {
	t.Helper()
	_, metrics := ask(t, p, http.MethodGet, "/metrics")
	matches := pattern.FindAllStringSubmatch(metrics, -1)
	if matches == nil {
		t.Fatalf("%s has no metric like %s", p, pattern)
	}
	for _, match := range matches {
		value, err := strconv.ParseFloat(match[1], 64)
		harness.Must(t, err)
		sum += value
	}
	return sum
}

func TestEveryServiceReportsItsHealth(t *testing.T) {
	t.Parallel()
	c := newCluster(t)
	c.startGateway()
	c.startJobMaster()
	for _, early := range []*harness.Process{c.gateway, c.jobMaster} {
		awaitAnswer(t, early, "/healthz", http.StatusOK, "ok")
		awaitAnswer(t, early, "/readyz", http.StatusServiceUnavailable, "the dispatcher migrates the database")
	}

	c.startDispatcher()
	for _, service := range []*harness.Process{c.gateway, c.jobMaster, c.dispatcher, c.AddTaskManager(1)} {
		awaitAnswer(t, service, "/healthz", http.StatusOK, "ok")
		awaitAnswer(t, service, "/readyz", http.StatusOK, "ok")
		awaitAnswer(t, service, "/metrics", http.StatusOK, "\ngo_goroutines ")
	}
}
