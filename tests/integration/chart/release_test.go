//go:build integration

package chart

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// release is one Helm release, in a namespace of its own that enforces the restricted Pod Security level.
type release struct {
	tools
	server          apiServer
	name, namespace string
}

func newRelease(t *testing.T, server apiServer, name string) release {
	r := release{tools: tools{t: t, home: server.home}, server: server, name: name, namespace: "test-" + strings.ToLower(rand.Text()[:8])}
	_, err := server.call(t, http.MethodPost, "/api/v1/namespaces",
		fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, r.namespace))
	harness.Must(t, err)
	return r
}

// apply installs or upgrades the release, and returns its notes.
func (r release) apply(values ...string) string {
	r.t.Helper()
	return r.run("helm", append([]string{"upgrade", "--install", r.name, chartPath(r.t), "--namespace", r.namespace}, values...)...)
}

func (r release) path(api, kind string) string {
	return fmt.Sprintf("/%s/namespaces/%s/%s", api, r.namespace, kind)
}

func list[Spec any](r release, api, kind string) []object[Spec] {
	r.t.Helper()
	found, err := fetch[struct{ Items []object[Spec] }](r.t, r.server.endpoint, r.path(api, kind))
	harness.Must(r.t, err)
	return found.Items
}

func only[Spec any](r release, api, kind string) object[Spec] {
	r.t.Helper()
	found := list[Spec](r, api, kind)
	if len(found) != 1 {
		r.t.Fatalf("there are %d %s, want 1", len(found), kind)
	}
	return found[0]
}

func (r release) deployment(service string) object[deploymentSpec] {
	r.t.Helper()
	all := list[deploymentSpec](r, "apis/apps/v1", "deployments")
	at := slices.IndexFunc(all, func(d object[deploymentSpec]) bool { return strings.HasSuffix(d.Metadata.Name, "-"+service) })
	if at < 0 {
		r.t.Fatalf("there is no Deployment of the %s", service)
	}
	return all[at]
}

func (r release) pod(service string) (pod podSpec) {
	r.t.Helper()
	harness.Must(r.t, json.Unmarshal(r.deployment(service).Spec.Template.Spec, &pod))
	return pod
}

// selected lists the services whose pods have all these labels.
func (r release) selected(labels map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(services), func(service string) bool {
		has := r.deployment(service).Spec.Template.Metadata.Labels
		for name, value := range labels {
			if has[name] != value {
				return true
			}
		}
		return false
	})
}

// admit asks whether a pod of a service could be created, which is when Pod Security is enforced.
func (r release) admit(service string) error {
	pod := fmt.Sprintf(`{"metadata": {"name": "trial"}, "spec": %s}`, r.deployment(service).Spec.Template.Spec)
	_, err := r.server.call(r.t, http.MethodPost, r.path("api/v1", "pods?dryRun=All"), pod)
	return err
}

func (r release) createSecret(name string, data map[string]string) {
	r.t.Helper()
	encoded, err := json.Marshal(data)
	harness.Must(r.t, err)
	_, err = r.server.call(r.t, http.MethodPost, r.path("api/v1", "secrets"), fmt.Sprintf(`{"metadata": {"name": %q}, "stringData": %s}`, name, encoded))
	harness.Must(r.t, err)
}

func (r release) secret(name string) map[string]string {
	r.t.Helper()
	found, err := fetch[struct{ Data map[string][]byte }](r.t, r.server.endpoint, r.path("api/v1", "secrets/"+name))
	harness.Must(r.t, err)
	data := map[string]string{}
	for key, value := range found.Data {
		data[key] = string(value)
	}
	return data
}

func (r release) secretValue(ref secretKey) string {
	r.t.Helper()
	value, found := r.secret(ref.Name)[ref.Key]
	if !found && !ref.Optional {
		r.t.Fatalf("the Secret %s has no key %s", ref.Name, ref.Key)
	}
	return value
}

// changedBy upgrades the release, and lists the services whose Deployments that changed.
func (r release) changedBy(values ...string) []string {
	r.t.Helper()
	before := map[string]int{}
	for _, service := range services {
		before[service] = r.deployment(service).Metadata.Generation
	}
	r.apply(append([]string{"--reuse-values"}, values...)...)
	return slices.DeleteFunc(slices.Clone(services), func(service string) bool {
		return r.deployment(service).Metadata.Generation == before[service]
	})
}
