//go:build integration

package chart

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/neap-stream/neap/tests/harness"
)

// endpoint is an HTTP server, and how to be let in.
type endpoint struct {
	url, token string
	// host, if set, is the name under which the server is called.
	host string
	tls  *tls.Config
}

// call returns the body of a success. Its error has the body of anything else.
func (e endpoint) call(t *testing.T, method, path, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(t.Context(), method, e.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Host = e.host
	request.Header.Set("Content-Type", "application/json")
	if e.token != "" {
		request.Header.Set("Authorization", "Bearer "+e.token)
	}
	response, err := clientWith(e.tls).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s answered %d: %s", method, path, response.StatusCode, answer)
	}
	return answer, err
}

func fetch[Body any](t *testing.T, from endpoint, path string) (body Body, err error) {
	answer, err := from.call(t, http.MethodGet, path, "")
	if err == nil {
		err = json.Unmarshal(answer, &body)
	}
	return body, err
}

// await waits for a path to answer with success.
func (e endpoint) await(t *testing.T, server *harness.Process, path string) (answer []byte) {
	t.Helper()
	harness.Eventually(t, fmt.Sprintf("%s to answer %s", server, path), func() (err error) {
		if answer, err = e.call(t, http.MethodGet, path, ""); err != nil && server.Exited() {
			return harness.Hopeless(err)
		}
		return err
	})
	return answer
}

type apiServer struct {
	endpoint
	home string
}

// startAPIServer starts kube-apiserver and its etcd on loopback, with the kinds of testdata/crds.yaml.
func startAPIServer(t *testing.T) apiServer {
	for name := range condaPackages {
		program(t, name)
	}
	sandbox, own, token := harness.NewSandbox(t), newCertificate(t), rand.Text()
	certFile, keyFile := sandbox.Write("tls.crt", own.cert), sandbox.Write("tls.key", own.key)
	ports := freePorts(t, 3)
	store, peer, url := "http://127.0.0.1:"+ports[0], "http://127.0.0.1:"+ports[1], "https://127.0.0.1:"+ports[2]

	etcd := sandbox.StartBinary(harness.Binary(program(t, "etcd")), "--data-dir=etcd", "--unsafe-no-fsync",
		"--listen-client-urls="+store, "--advertise-client-urls="+store,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer)
	process := sandbox.StartBinary(harness.Binary(program(t, "kube-apiserver")), "--etcd-servers="+store,
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port="+ports[2], "--endpoint-reconciler-type=none",
		"--tls-cert-file="+certFile, "--tls-private-key-file="+keyFile, "--service-cluster-ip-range=10.0.0.0/24",
		"--service-account-issuer="+url, "--service-account-key-file="+certFile, "--service-account-signing-key-file="+keyFile,
		"--token-auth-file="+sandbox.Write("tokens.csv", token+",admin,admin,system:masters\n"), "--authorization-mode=RBAC")
	server := apiServer{endpoint: endpoint{url: url, token: token, tls: &tls.Config{RootCAs: poolOf(own.cert)}}, home: t.TempDir()}
	endpoint{url: store}.await(t, etcd, "/health")
	server.await(t, process, "/readyz")

	client := tools{t: t, home: server.home}
	harness.Must(t, os.WriteFile(client.kubeconfig(), fmt.Appendf(nil, `
apiVersion: v1
kind: Config
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %q}}]
`, url, certFile, token), 0o600))
	client.run("kubectl", "create", "--filename=testdata/crds.yaml")
	harness.Eventually(t, "the custom kinds to be served", func() error {
		served, err := client.try("kubectl", "api-resources", "--output=name")
		for _, kind := range []string{"scaledobjects", "triggerauthentications", "podmonitors"} {
			if err != nil || !strings.Contains(served, kind) {
				return fmt.Errorf("%s is not among %s", kind, served)
			}
		}
		return nil
	})
	return server
}

// freePorts holds each port until it has them all, so that they differ.
func freePorts(t *testing.T, count int) (ports []string) {
	for range count {
		listener, err := net.Listen("tcp", harness.FreePort)
		harness.Must(t, err)
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports
}
