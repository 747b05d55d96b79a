package cli

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/neap-stream/neap/services/restgateway/gatewaytest"
)

func writePEMBlock(t *testing.T, kind string, der []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.pem")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTLSErrorsSayWhatToDo(t *testing.T) {
	gateway := newScriptedGateway(t)
	gateway.Config.ErrorLog = log.New(io.Discard, "", 0)
	gateway.StartTLS()
	authority, address := writePEMBlock(t, "CERTIFICATE", gateway.Certificate().Raw), gateway.Listener.Addr().String()

	against(t, gateway.URL, "list", "--tls-ca", authority).succeeds(t, "orders")
	against(t, address, "list", "--tls-ca", authority).succeeds(t, "orders")
	against(t, address, "list").fails(t, exitFailure, "speaks https, not http", "--url https://"+address)
	// None of these passes by itself, so a watch does not wait.
	against(t, gateway.URL, "status", "abc", "--watch").fails(t, exitFailure, "unknown authority", "--tls-ca or NEAP_TLS_CA")
	against(t, strings.Replace(gateway.URL, "127.0.0.1", "localhost", 1), "list", "--tls-ca", authority).
		fails(t, exitFailure, "not localhost", "Use one of the certificate's names")
	against(t, gateway.URL, "list", "--tls-ca", authority+".gone").fails(t, exitBadUsage, "cannot read --tls-ca", "no such file")
	against(t, gateway.URL, "list", "--tls-ca", writePEMBlock(t, "PRIVATE KEY", nil)).fails(t, exitBadUsage, "holds no certificate")

	plain := startScriptedGateway(t)
	against(t, "https://"+plain.Listener.Addr().String(), "list").fails(t, exitFailure, "speaks http, not https", "--url "+plain.URL)
	against(t, plain.URL, "list", "--tls-ca", authority).succeeds(t, "orders")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	cluster := gatewaytest.Start(t)
	target, err := url.Parse(cluster.URL)
	if err != nil {
		t.Fatal(err)
	}
	renaming := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(target)
		r.Out.Host = "neap.example"
	}})
	defer renaming.Close()
	against(t, renaming.URL, "list").fails(t, exitFailure, `"neap.example"`, "--allow-host")
	against(t, cluster.URL, "list", "--token", "two\nlines").fails(t, exitBadUsage, "--token (or NEAP_TOKEN) holds a line break")

	gateway := startScriptedGateway(t)
	gateway.handle("/jobs/overview", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	against(t, gateway.URL, "list").fails(t, exitFailure, "403 Forbidden", "If it is a proxy")
	gateway.set("/jobs/overview", map[string]int{"jobs": 1})
	against(t, gateway.URL, "list").fails(t, exitFailure, "use the same release of both")
}
