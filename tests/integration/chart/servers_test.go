//go:build integration

package chart

import (
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver of the readiness check.
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/testcontainers/testcontainers-go"
	tcpostgres "github.com/testcontainers/testcontainers-go/modules/postgres"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/neap-stream/neap/tests/harness"
)

func databaseURL(address, sslMode string) string {
	return "postgres://neap:secret@" + address + "/postgres?sslmode=" + sslMode
}

// startPostgres returns a server's host and port.
func startPostgres(t *testing.T) string {
	const port = "5432/tcp"
	answers := wait.ForSQL(port, "pgx", func(host string, port network.Port) string { return databaseURL(host+":"+port.Port(), "disable") })
	server, err := tcpostgres.Run(t.Context(), "postgres:17", tcpostgres.WithUsername("neap"), tcpostgres.WithPassword("secret"),
		testcontainers.WithTmpfs(map[string]string{"/var/lib/postgresql/data": "rw"}),
		testcontainers.WithHostConfigModifier(func(config *container.HostConfig) {
			config.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr("127.0.0.1")}}}
		}),
		testcontainers.WithWaitStrategyAndDeadline(harness.Patience, answers.WithStartupTimeout(harness.Patience)))
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	address, err := server.PortEndpoint(t.Context(), port, "")
	harness.Must(t, err)
	return address
}

// postgresBehindTLS returns the address of a proxy that speaks to its clients only over TLS.
func postgresBehindTLS(t *testing.T, address string, config *tls.Config) string {
	listener, err := net.Listen("tcp", harness.FreePort)
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	// An error closes the connection, which is how its client hears of it.
	relay := func(client net.Conn) {
		defer client.Close()
		const sslRequestSize, willing = 8, "S"
		_, _ = io.CopyN(io.Discard, client, sslRequestSize)
		_, _ = io.WriteString(client, willing)
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		secured := tls.Server(client, config)
		go func() {
			defer server.Close()
			_, _ = io.Copy(server, secured)
		}()
		_, _ = io.Copy(secured, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}

// s3BehindTLS returns the URL of a proxy. It passes on the Host header, which requests are signed with.
func s3BehindTLS(t *testing.T, s3 *harness.S3Server, config *tls.Config) string {
	target, err := url.Parse(s3.URL())
	harness.Must(t, err)
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewUnstartedServer(relay)
	proxy.TLS = config
	proxy.StartTLS()
	t.Cleanup(proxy.Close)
	return proxy.URL
}

// startNATS returns a server's host and port.
func startNATS(t *testing.T, options *natsserver.Options) string {
	options.Host, options.Port, options.NoSigs, options.NoLog = "127.0.0.1", natsserver.RANDOM_PORT, true, true
	options.AuthTimeout, options.TLSTimeout = harness.Patience.Seconds(), harness.Patience.Seconds()
	server, err := natsserver.NewServer(options)
	harness.Must(t, err)
	server.Start()
	t.Cleanup(server.Shutdown)
	if !server.ReadyForConnections(harness.Patience) {
		t.Fatal("NATS did not start")
	}
	return server.Addr().String()
}
