package postgres

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// defaults has a value for each setting that the driver would otherwise take from a PG* variable or the home folder.
var defaults = settings{
	"connect_timeout": "10", "target_session_attrs": "read-write", "min_protocol_version": "3.0", "max_protocol_version": "3.0",
	"sslmode": "prefer", "sslnegotiation": "postgres", "sslsni": "1", "sslcertmode": "allow", "channel_binding": "prefer", "require_auth": "",
	"sslrootcert": "", "sslcert": "", "sslkey": "", "sslpassword": "", "passfile": "", "krbsrvname": "", "krbspn": "",
}

// configure takes every setting from the job, and none from the taskmanager. Its error is permanent.
func configure(spec *jobspec.PostgresOutput, secrets *connector.Secrets) (*pgx.ConnConfig, error) {
	url, urlErr := secrets.Reveal(spec.URL)
	password, passwordErr := secrets.Reveal(spec.Password)
	encryption, tlsErr := secrets.TLS(spec.TLS)
	if err := cmp.Or(urlErr, passwordErr, tlsErr); err != nil {
		return nil, err
	}
	given, err := parseURL(url)
	if err != nil {
		return nil, connector.Permanent(err)
	}
	given["password"] = cmp.Or(password, given["password"])
	config, err := given.driverConfig(encryption)
	if err != nil {
		return nil, connector.Permanent(err)
	}
	return config, nil
}

func (s settings) driverConfig(encryption *tls.Config) (*pgx.ConnConfig, error) {
	all := maps.Clone(defaults)
	maps.Copy(all, s)
	if seconds, err := strconv.ParseUint(all["connect_timeout"], 10, 16); err != nil || seconds == 0 {
		return nil, errors.New("url's parameter connect_timeout must be a number of seconds from 1 to 65535")
	}
	switch mode := s["sslmode"]; {
	case encryption == nil || mode == "verify-ca":
	case mode == "disable":
		return nil, errors.New("url has sslmode=disable, and the field tls turns encryption on; remove one of them")
	default:
		all["sslmode"] = "verify-full"
	}
	config, err := pgx.ParseConfig(all.connectionString())
	if err != nil { // It quotes the settings.
		return nil, errors.New("the Postgres driver refuses its settings; correct url's parameter require_auth, " +
			"or start the taskmanager without PGSERVICE, which no job uses")
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // It names no prepared statement.
	config.RuntimeParams = map[string]string{"client_encoding": "UTF8", "application_name": cmp.Or(s["application_name"], "neap")}
	for _, name := range []string{"options", "search_path"} {
		if s[name] != "" {
			config.RuntimeParams[name] = s[name]
		}
	}
	if encryption != nil {
		adopt(config.TLSConfig, encryption)
		for _, fallback := range config.Fallbacks {
			adopt(fallback.TLSConfig, encryption)
		}
	}
	return config, nil
}

// adopt changes a host's configuration in place, since the driver's check for verify-ca refers to it.
func adopt(host, given *tls.Config) {
	host.RootCAs, host.Certificates, host.MinVersion = given.RootCAs, given.Certificates, given.MinVersion
	host.ServerName = cmp.Or(given.ServerName, host.ServerName)
}

func (s settings) connectionString() string {
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for name, value := range s {
		fmt.Fprintf(&text, "%s='%s' ", name, escape.Replace(value))
	}
	return text.String()
}
