package postgres

import (
	"crypto/tls"
	"crypto/x509"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector/connectortest"
)

func configured(t *testing.T, spec jobspec.PostgresOutput, secrets map[string]string) *pgx.ConnConfig {
	t.Helper()
	config, err := configure(&spec, connectortest.NewEnv(t, secrets).Secrets)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func TestEveryPartOfAURLIsUsed(t *testing.T) {
	url := `postgresql://a%40b:it's%5C%2F:+#@one:6432,[::1]/my%20db?sslmode=disable&connect_timeout=3&application_name=x&options=-c%20work_mem%3D1GB`
	c := configured(t, jobspec.PostgresOutput{URL: "${secret:DB}"}, map[string]string{"DB": url})
	if c.User != "a@b" || c.Password != `it's\/:+#` || c.Database != "my db" || c.ConnectTimeout != 3*time.Second || c.TLSConfig != nil {
		t.Errorf("got %+v", c.Config)
	}
	if c.Host != "one" || c.Port != 6432 || len(c.Fallbacks) != 1 || c.Fallbacks[0].Host != "::1" || c.Fallbacks[0].Port != 5432 {
		t.Errorf("got the hosts %s:%d and %+v", c.Host, c.Port, c.Fallbacks)
	}
	if want := map[string]string{"client_encoding": "UTF8", "application_name": "x", "options": "-c work_mem=1GB"}; !maps.Equal(c.RuntimeParams, want) {
		t.Errorf("got the parameters %v", c.RuntimeParams)
	}
}

func TestThePasswordFieldOutranksTheURLAndNeedsNoEscapes(t *testing.T) {
	c := configured(t, jobspec.PostgresOutput{URL: "postgres://u:old@h/d", Password: "${secret:P}"}, map[string]string{"P": "a@b/%"})
	if c.Password != "a@b/%" {
		t.Errorf("got %q", c.Password)
	}
}

func TestRefusedURLsAreNotRepeated(t *testing.T) {
	for url, want := range map[string]string{
		"host=h password=hunter":                   "does not start with postgres://",
		"postgres://u:hunter@2@h/d":                "a second @",
		"postgres://hunter:12/hunter@h/d":          "one after a /",
		"postgres://u:hunter?hunter=@h/d":          "one after a /",
		"postgres://u:hunter":                      "host or port",
		"postgres://u:hunter%zz@h/d":               "it has a %",
		"postgres://u:hunter%00@h/d":               "it has a %",
		"postgres://u:hunter@h:99999/d":            "its port",
		"postgres://u@/d":                          "host or port",
		"postgres://u@%2Frun%2Fhunter/d":           "host or port",
		"postgres://h/d":                           "names no user",
		"postgres://u@h/d?host=/run/hunter":        "parameter number 1",
		"postgres://u@h/d?password=a&hunter=2":     "parameter number 2",
		"postgres://u@h/d?sslmod=hunter":           `did you mean "sslmode"?`,
		"postgres://u@h/d?sslmode=hunter":          "must be one of disable,",
		"postgres://u@h/d?connect_timeout=0":       "connect_timeout must be",
		"postgres://u@h/d?require_auth=hunter":     "require_auth",
		"postgres://u@h/d?sslkey=/hunter":          "in the field tls",
		"postgres://u@h/d?sslrootcert=/hunter":     "in the field tls",
		"postgres://u@h/d?passfile=/hunter":        "in the field password",
		"postgres://u@h/d?servicefile=/hunter":     "may not use the taskmanager's files",
		"postgres://u@h/d?service=hunter":          "may not use the taskmanager's files",
		"postgres://u@h/d?ssl%6Bey=/hunter":        "parameter number 1",
		"postgres://u@h/d?sslmode=require&sslcert": "in the field tls",
	} {
		_, err := configure(&jobspec.PostgresOutput{URL: jobspec.Confidential(url)}, connectortest.NewEnv(t, nil).Secrets)
		if !connector.IsPermanent(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: got %v, want %q", url, err, want)
		}
	}
}

func TestNothingIsTakenFromTheTaskManager(t *testing.T) {
	home := t.TempDir()
	if err := os.Mkdir(filepath.Join(home, ".postgresql"), 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		".pgpass": "*:*:*:*:own\n", ".pg_service.conf": "[own]\npassword=own\ndbname=own\nwork_mem=own\n",
		".postgresql/root.crt": "own", ".postgresql/postgresql.crt": "own", ".postgresql/postgresql.key": "own",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", home)
	for name := range strings.FieldsSeq(`HOST PORT DATABASE USER PASSWORD APPNAME CONNECT_TIMEOUT SSLMODE SSLKEY SSLCERT SSLCERTMODE SSLSNI SSLROOTCERT
		SSLPASSWORD SSLNEGOTIATION TARGETSESSIONATTRS SERVICE TZ OPTIONS MINPROTOCOLVERSION MAXPROTOCOLVERSION CHANNELBINDING REQUIREAUTH`) {
		t.Setenv("PG"+name, "own")
	}
	c := configured(t, jobspec.PostgresOutput{URL: "postgres://u@h"}, nil)
	if c.User != "u" || c.Password != "" || c.Database != "" || c.Host != "h" || c.Port != 5432 || c.SSLNegotiation != "postgres" || c.TLSConfig.RootCAs != nil {
		t.Errorf("got %+v", c.Config)
	}
	if want := map[string]string{"client_encoding": "UTF8", "application_name": "neap"}; !maps.Equal(c.RuntimeParams, want) {
		t.Errorf("got the parameters %v", c.RuntimeParams)
	}
}

func TestTheTLSFieldVerifiesEveryHostAndNeverFallsBack(t *testing.T) {
	given := &tls.Config{RootCAs: x509.NewCertPool()}
	for _, query := range []string{"", "?sslmode=prefer", "?sslmode=require"} {
		s, err := parseURL("postgres://u@one,two/d" + query)
		if err != nil {
			t.Fatal(err)
		}
		c, err := s.driverConfig(given)
		if err != nil || len(c.Fallbacks) != 1 {
			t.Fatalf("%q: got %+v (%v)", query, c, err)
		}
		for host, got := range map[string]*tls.Config{"one": c.TLSConfig, "two": c.Fallbacks[0].TLSConfig} {
			if got.InsecureSkipVerify || got.ServerName != host || got.RootCAs != given.RootCAs {
				t.Errorf("%q: %s has %+v", query, host, got)
			}
		}
	}
	if _, err := (settings{"sslmode": "disable"}).driverConfig(given); err == nil || !strings.Contains(err.Error(), "remove one") {
		t.Errorf("with sslmode=disable, got %v", err)
	}
}
