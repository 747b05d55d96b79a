//go:build integration

package compose_test

import (
	"net/http"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

// requireOwnCallersOnly checks the gateway, which has no token, from another container and as a rebound name.
func requireOwnCallersOnly(t *testing.T, project *compose.Project, gateway *harness.Gateway) {
	t.Helper()
	project.Run("exec", "-T", "nats", "wget", "-q", "-O", "/dev/null", "http://rest-gateway:8081/jobs/overview")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, gateway.URL+"/jobs/overview", nil)
	harness.Must(t, err)
	request.Host = "rebound.example"
	response, err := http.DefaultClient.Do(request)
	harness.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusForbidden {
		t.Errorf("under another name the gateway answered %s", response.Status)
	}
}
