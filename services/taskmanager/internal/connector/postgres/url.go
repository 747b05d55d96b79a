package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

const defaultPort = "5432"

// settings holds libpq's connection parameters, by name.
type settings map[string]string

// urlParameters lists those that a URL may have, each with its values if they are few.
var urlParameters = map[string][]string{
	"user":                 nil,
	"password":             nil,
	"application_name":     nil,
	"options":              nil,
	"search_path":          nil,
	"connect_timeout":      nil,
	"require_auth":         nil,
	"sslmode":              {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"},
	"sslrootcert":          {"system"},
	"sslnegotiation":       {"postgres", "direct"},
	"channel_binding":      {"disable", "prefer", "require"},
	"target_session_attrs": {"read-write", "primary", "any"},
}

// fileParameters would let a job read a taskmanager's files, or log in as the taskmanager.
var fileParameters = []string{"sslrootcert", "sslcert", "sslkey", "sslpassword", "sslcrl", "sslcrldir", "passfile", "service", "servicefile"}

var (
	hostAndPort = regexp.MustCompile(`^(?:([\pL\pN_.-]+)|\[([0-9A-Fa-f:.]+)\])(?::([0-9]+))?$`)

	errEscape = malformedURL("it has a % that is not followed by the code of a character")
)

// parseURL repeats no part of a URL in its errors: in a malformed one, any may be a piece of the password.
func parseURL(text string) (settings, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "postgres" && scheme != "postgresql" {
		return nil, malformedURL("it does not start with postgres:// or postgresql://")
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, database, _ := strings.Cut(rest, "/")
	login, hosts, hasLogin := strings.Cut(authority, "@")
	if !hasLogin {
		login, hosts = "", authority
	}
	if strings.Contains(hosts+database+query, "@") {
		return nil, malformedURL("it has a second @, or one after a / or a ?")
	}
	user, password, _ := strings.Cut(login, ":")
	found := settings{}
	if err := cmp.Or(found.set("user", user), found.set("password", password), found.set("dbname", database),
		found.setParameters(query), found.setHosts(hosts)); err != nil {
		return nil, err
	}
	if found["user"] == "" {
		return nil, malformedURL("it names no user")
	}
	return found, nil
}

func (s settings) set(name, escaped string) error {
	value, err := url.PathUnescape(escaped)
	if err != nil || strings.ContainsRune(value, 0) {
		return errEscape
	}
	s[name] = value
	return nil
}

// setHosts takes no Unix socket, through which the server would take the job for the taskmanager's own user.
func (s settings) setHosts(list string) error {
	var hosts, ports []string
	for address := range strings.SplitSeq(list, ",") {
		parts := hostAndPort.FindStringSubmatch(address)
		if parts == nil {
			return malformedURL("its host or port is missing or cannot be read")
		}
		port := cmp.Or(parts[3], defaultPort)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return malformedURL("its port is not from 1 to 65535")
		}
		hosts, ports = append(hosts, parts[1]+parts[2]), append(ports, port)
	}
	s["host"], s["port"] = strings.Join(hosts, ","), strings.Join(ports, ",")
	return nil
}

func (s settings) setParameters(query string) error {
	for i, parameter := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(parameter, "=")
		values, known := urlParameters[name]
		switch {
		case known && (values == nil || slices.Contains(values, value)):
			if err := s.set(name, value); err != nil {
				return err
			}
		case slices.Contains(fileParameters, name):
			return fmt.Errorf("url has the parameter %s, but a job may not use the taskmanager's files; "+
				"give certificates in the field tls and a password in the field password, each as ${secret:NAME}", name)
		case known:
			return fmt.Errorf("url's parameter %s must be one of %s", name, strings.Join(values, ", "))
		default:
			return fmt.Errorf("url's parameter number %d is not one that this sink takes; %s", i+1, suggest.Hint(name, slices.Sorted(maps.Keys(urlParameters))))
		}
	}
	return nil
}

func malformedURL(fault string) error {
	return errors.New("url is not a Postgres URL: " + fault + "; write it as postgres://USER:PASSWORD@HOST:5432/DATABASE, " +
		"with special characters percent-encoded (%40 for @, %2F for /), or give the password in the field password")
}
