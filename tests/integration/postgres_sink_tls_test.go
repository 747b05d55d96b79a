//go:build integration

package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"strings"
	"testing"
	"time"

	"github.com/testcontainers/testcontainers-go"

	"github.com/neap-stream/neap/tests/containers"
	"github.com/neap-stream/neap/tests/harness"
)

// postgresCertificate returns the PEM text of a certificate that is its own authority, and of its key.
func postgresCertificate(t *testing.T, name string) (certificate, key string) {
	t.Helper()
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	harness.Must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	harness.Must(t, err)
	encoded, err := x509.MarshalPKCS8PrivateKey(private)
	harness.Must(t, err)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
}

func TestPostgresSinkVerifiesTheServerAndShowsItsOwnCertificate(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	server, err := containers.StartPostgres(ctx, containers.InMemory)
	testcontainers.CleanupContainer(t, server)
	harness.Must(t, err)
	address, err := server.PortEndpoint(ctx, containers.PostgresPort, "")
	harness.Must(t, err)
	d := sinkDatabaseAt(t, containers.DatabaseURL(address, "postgres"), `
		CREATE FUNCTION client() RETURNS text LANGUAGE sql AS 'SELECT client_dn FROM pg_stat_ssl WHERE pid = pg_backend_pid()';
		CREATE TABLE t (i bigint, client text DEFAULT client())`)
	serverCert, serverKey := postgresCertificate(t, "db.test")
	clientCert, clientKey := postgresCertificate(t, "job")
	d.giveURL(strings.Replace(d.url, containers.PostgresLogin, "neap", 1))
	d.Env = append(d.Env, "NEAP_SECRET_PASSWORD=secret", "NEAP_SECRET_CA="+serverCert, "NEAP_SECRET_CERT="+clientCert, "NEAP_SECRET_KEY="+clientKey)
	jobWith := func(tls string) string {
		return postgresJob(sequenceOf(1, "i"), "table: t, password: '${secret:PASSWORD}', tls: {"+tls+"}")
	}
	d.requireFailure(jobWith(""), "server refused TLS connection", "check that the field tls")

	for path, text := range map[string]string{"/tmp/server.crt": serverCert, "/tmp/server.key": serverKey, "/tmp/clients.crt": clientCert} {
		harness.Must(t, server.CopyToContainer(ctx, []byte(text), path, 0o600))
		_, _, err := server.Exec(ctx, []string{"chown", "postgres", path})
		harness.Must(t, err)
	}
	for _, setting := range []string{"ssl_cert_file = '/tmp/server.crt'", "ssl_key_file = '/tmp/server.key'", "ssl_ca_file = '/tmp/clients.crt'", "ssl = on"} {
		execute(t, d.psql, "ALTER SYSTEM SET "+setting)
	}
	execute(t, d.psql, "SELECT pg_reload_conf()")
	d.await("SELECT current_setting('ssl')", "(on)")

	d.requireFailure(jobWith("server-name: db.test"), "certificate signed by unknown authority")
	d.run(0, jobWith("ca: '${secret:CA}', server-name: db.test, cert: '${secret:CERT}', key: '${secret:KEY}'"))
	d.require("TABLE t", "(0,/CN=job)")
}
