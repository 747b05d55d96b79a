package restgateway_test

import (
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/neap-stream/neap/openapi"
	"github.com/neap-stream/neap/services/restgateway"
	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
	"github.com/neap-stream/neap/services/restgateway/internal/web"
)

type headers map[string]string

// sendWith follows no redirect, and takes a Host among the headers.
func sendWith(t *testing.T, cluster *gatewaytest.Cluster, method, path string, with headers) response {
	t.Helper()
	sent, err := http.NewRequestWithContext(t.Context(), method, cluster.URL+path, nil)
	must(t, err)
	for name, value := range with {
		sent.Header.Set(name, value)
	}
	sent.Host = with["Host"]
	answer, err := http.DefaultTransport.RoundTrip(sent)
	must(t, err)
	defer answer.Body.Close()
	body, err := io.ReadAll(answer.Body)
	must(t, err)
	return response{status: answer.StatusCode, header: answer.Header, body: body}
}

type route struct{ method, path string }

// everyRoute joins what the router has to what the OpenAPI document promises.
func everyRoute(t *testing.T) map[route]bool {
	routes := map[route]bool{}
	parameter := regexp.MustCompile(`\{[^}]*\}|\*`)
	add := func(method, pattern string) {
		routes[route{method, parameter.ReplaceAllString(pattern, someID)}] = true
	}
	must(t, restgateway.WalkRoutes(restgateway.Config{Profiles: true}, add))
	for _, known := range []route{{"GET", "/metrics"}, {"GET", "/debug/pprof/trace"}, {"POST", "/v1/jobs"}} {
		if !routes[known] {
			t.Fatalf("the walk missed %v", known)
		}
	}
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	must(t, err)
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			add(method, path)
			add(method, "/v1"+path)
		}
	}
	return routes
}

func TestEveryRouteButProbesAndStaticFilesNeedsTheToken(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Token, config.Profiles = "sesame", true })
	routes := everyRoute(t)
	for _, r := range []route{{"POST", "/"}, {"PUT", "/ui/app.js"}, {"GET", "/v1/healthz"}, {"GET", "/healthz/../jobs"}, {"GET", "//jobs"}, {"HEAD", "/jobs"}} {
		routes[r] = true
	}
	for r := range routes {
		open := r.path == "/healthz" || r.path == "/readyz" || (web.IsStatic(r.path) && (r.method == "GET" || r.method == "HEAD"))
		for _, authorization := range []string{"", "Bearer wrong"} {
			if got := sendWith(t, cluster, r.method, r.path, headers{"Authorization": authorization}); (got.status == http.StatusUnauthorized) == open {
				t.Errorf("%v with %q gave %d", r, authorization, got.status)
			}
		}
	}
	wantEqual(t, "request", cluster.LastRequest(), nil)
	for _, path := range []string{"/ui/../jobs", "/ui/%2e%2e/jobs", "/ui/..%2fmetrics"} {
		if got := sendWith(t, cluster, "GET", path, nil); got.status < http.StatusBadRequest {
			t.Errorf("%s gave %d: %.100s", path, got.status, got.body)
		}
	}
}

func TestNoRouteButProbesAndStaticFilesServesAnotherSite(t *testing.T) {
	cluster := gatewaytest.Start(t, func(config *restgateway.Config) { config.Profiles = true })
	for r := range everyRoute(t) {
		if r.path == "/healthz" || r.path == "/readyz" || web.IsStatic(r.path) {
			continue
		}
		for _, with := range []headers{{"Sec-Fetch-Site": "cross-site"}, {"Origin": "https://other.example"}, {"Host": "rebound.example"}} {
			if got := sendWith(t, cluster, r.method, r.path, with); got.status != http.StatusForbidden {
				t.Errorf("%v with %v gave %d", r, with, got.status)
			}
		}
	}
	wantEqual(t, "request", cluster.LastRequest(), nil)
}

func TestOriginsAndHosts(t *testing.T) {
	local := gatewaytest.Start(t, func(config *restgateway.Config) { config.Hosts = []string{"rest-gateway", "*.svc.example"} })
	withToken := gatewaytest.Start(t, func(config *restgateway.Config) { config.Token = "sesame" })
	const served, foreign, unknown = "", "another site's page", "--allow-host"
	for name, test := range map[string]struct {
		cluster *gatewaytest.Cluster
		method  string
		with    headers
		refusal string
	}{
		"curl":                         {local, "PATCH", nil, served},
		"a published port":             {local, "PATCH", headers{"Host": "localhost:18081"}, served},
		"IPv6":                         {local, "PATCH", headers{"Host": "[::1]:8081"}, served},
		"a pod's address":              {local, "PATCH", headers{"Host": "10.1.2.3:8081"}, served},
		"another container":            {local, "PATCH", headers{"Host": "REST-gateway.:8081"}, served},
		"a name in a domain":           {local, "PATCH", headers{"Host": "neap.jobs.svc.example"}, served},
		"a name that only ends alike":  {local, "GET", headers{"Host": "notsvc.example"}, unknown},
		"a name that only starts well": {local, "GET", headers{"Host": "localhost.other.example"}, unknown},
		"a rebound name":               {local, "GET", headers{"Host": "other.example", "Sec-Fetch-Site": "same-origin", "X-Forwarded-Host": "localhost"}, unknown},
		"its own page":                 {local, "PATCH", headers{"Origin": local.URL, "Sec-Fetch-Site": "same-origin"}, served},
		"its own page over plain HTTP": {local, "PATCH", headers{"Host": "rest-gateway:8081", "Origin": "http://rest-gateway:8081"}, served},
		"a page on another port":       {local, "PATCH", headers{"Origin": "http://127.0.0.1:1", "Sec-Fetch-Site": "same-site"}, foreign},
		"a sandboxed page":             {local, "PATCH", headers{"Origin": "null"}, foreign},
		"a preflight":                  {local, "OPTIONS", headers{"Origin": "https://other.example"}, foreign},
		"a link":                       {local, "GET", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, served},
		"a form":                       {local, "POST", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, foreign},
		"a frame":                      {local, "GET", headers{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, foreign},
		"a Service":                    {withToken, "PATCH", headers{"Host": "neap.default.svc:8081"}, served},
		"an ingress":                   {withToken, "PATCH", headers{"Host": "neap:8081", "Origin": "https://neap.example", "Sec-Fetch-Site": "same-origin"}, served},
		"a plain ingress":              {withToken, "PATCH", headers{"Host": "neap:8081", "Origin": "http://neap.example", "X-Forwarded-Host": "neap.example"}, served},
		"another site by an ingress":   {withToken, "PATCH", headers{"Origin": "http://other.example", "X-Forwarded-Host": "neap.example"}, foreign},
	} {
		t.Run(name, func(t *testing.T) {
			with := headers{"Authorization": "Bearer sesame"}
			maps.Copy(with, test.with)
			got := sendWith(t, test.cluster, test.method, somePath, with)
			if wantEqual(t, "framing", got.header.Get("X-Frame-Options"), "DENY"); test.refusal == served {
				wantRefusal(t, got, http.StatusNotFound, "job")
			} else {
				wantRefusal(t, got, http.StatusForbidden, test.refusal)
			}
		})
	}
	wantEqual(t, "a probe", sendWith(t, local, "GET", "/healthz", headers{"Host": "other.example"}).status, http.StatusOK)
}

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{"Neap.Example:8081": "neap.example", "*.example": "*.example", "*": "*", "[::1]:80": "::1"} {
		got, err := restgateway.ParseHost(text)
		must(t, err)
		wantEqual(t, text, got, want)
	}
	for _, text := range []string{"", "https://neap.example", "a,b", "*example", "neap.*", "neap.example/"} {
		if _, err := restgateway.ParseHost(text); err == nil || !strings.Contains(err.Error(), "give a name") {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
