//go:build integration

package integration

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	sockets "github.com/shirou/gopsutil/v4/net"

	"github.com/neap-stream/neap/tests/harness"
)

// prometheus is a real server, with the repository's sample configuration and rules.
type prometheus struct {
	t   *testing.T
	url string
}

func findPrometheus(t *testing.T) harness.Binary {
	t.Helper()
	path, err := exec.LookPath("prometheus")
	if err != nil {
		t.Skip("the program prometheus is not on PATH")
	}
	return harness.Binary(path)
}

func readInRepository(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(harness.InRepository(t, path))
	harness.Must(t, err)
	return string(content)
}

// startPrometheus changes only the sample's targets and intervals.
func startPrometheus(t *testing.T, binary harness.Binary, targets []string) *prometheus {
	t.Helper()
	const sampleTargets, sampleInterval = `targets: ["127.0.0.1:8081"]`, "_interval: 15s"
	config := readInRepository(t, "deployments/prometheus/prometheus.yaml")
	if !strings.Contains(config, sampleTargets) || strings.Count(config, "targets:") != 1 || strings.Count(config, sampleInterval) != 2 {
		t.Fatal("the sample configuration no longer has the targets and intervals that this test replaces")
	}
	listed, err := json.Marshal(targets)
	harness.Must(t, err)
	s := harness.NewSandbox(t)
	s.Write("alerts.yaml", readInRepository(t, "deployments/prometheus/alerts.yaml"))
	path := s.Write("prometheus.yaml", strings.NewReplacer(sampleTargets, "targets: "+string(listed), sampleInterval, "_interval: 1s").Replace(config))
	server := s.StartBinary(binary, "--config.file="+path, "--storage.tsdb.path="+filepath.Join(s.Dir, "data"), "--web.listen-address="+harness.FreePort)
	server.AwaitLog("Server is ready to receive web requests")
	p := &prometheus{t: t}
	harness.Eventually(t, "Prometheus's port, which it does not log", func() error {
		open, err := sockets.ConnectionsPid("tcp4", int32(server.PID()))
		for _, socket := range open {
			if socket.Status == "LISTEN" {
				p.url = fmt.Sprint("http://127.0.0.1:", socket.Laddr.Port)
				return nil
			}
		}
		return errors.Join(err, fmt.Errorf("it listens on none of %v", open))
	})
	return p
}

// askPrometheus returns the data of an answer of the HTTP API.
func askPrometheus[Data any](p *prometheus, path string, query url.Values) (data Data, err error) {
	response, err := (&http.Client{Timeout: harness.Patience}).Get(p.url + "/api/v1/" + path + "?" + query.Encode())
	if err != nil {
		return data, err
	}
	defer response.Body.Close()
	var answer struct {
		Error string
		Data  Data
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return data, err
	}
	if answer.Error != "" {
		return data, harness.Hopeless(fmt.Errorf("asked for %s %v, Prometheus says: %s", path, query, answer.Error))
	}
	return answer.Data, nil
}

type labelSet map[string]string

// series returns the labels of each series that an expression gives now.
func (p *prometheus) series(expression string) (found []labelSet, err error) {
	data, err := askPrometheus[struct{ Result []struct{ Metric labelSet } }](p, "query", url.Values{"query": {expression}})
	for _, result := range data.Result {
		found = append(found, result.Metric)
	}
	return found, err
}

// await returns once an expression gives some series.
func (p *prometheus) await(expression string) {
	p.t.Helper()
	harness.Eventually(p.t, "Prometheus to have "+expression, func() error {
		found, err := p.series(expression)
		if err == nil && len(found) == 0 {
			return errors.New("it has no such series")
		}
		return err
	})
}

// loadedRule is an alert or a recording rule, as Prometheus has loaded it.
type loadedRule struct {
	Name, Type, Query string
	// Duration is in seconds.
	Duration            float64
	Labels, Annotations labelSet
	Alerts              []activeAlert
}

type activeAlert struct {
	State               string
	Labels, Annotations labelSet
}

func (p *prometheus) rules() (all []loadedRule) {
	p.t.Helper()
	data, err := askPrometheus[struct {
		Groups []struct{ Rules []loadedRule }
	}](p, "rules", nil)
	harness.Must(p.t, err)
	for _, group := range data.Groups {
		all = append(all, group.Rules...)
	}
	return all
}

// awaitAlert waits for an alert whose summary has a phrase to be pending or firing.
func (p *prometheus) awaitAlert(name, phrase string) (found activeAlert) {
	p.t.Helper()
	harness.Eventually(p.t, fmt.Sprintf("the alert %s, about %q", name, phrase), func() error {
		var others []activeAlert
		for _, loaded := range p.rules() {
			for _, found = range loaded.Alerts {
				if loaded.Name == name && strings.Contains(found.Annotations["summary"], phrase) {
					return nil
				}
				others = append(others, found)
			}
		}
		return fmt.Errorf("the alerts are %v", others)
	})
	return found
}
