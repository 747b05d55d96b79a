package bus

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"
)

// DefaultURL is where a one-process cluster listens.
const DefaultURL = "nats://127.0.0.1:4222"

// Endpoint says which NATS to use, and as whom.
type Endpoint struct {
	// URL lists servers, with commas between. Each may have a user and password, or a token.
	URL string
	// Creds is the path of a user's JWT and seed, or of an NKey seed alone.
	Creds string
	// CA, Cert and Key are the paths of PEM files. Each asks for TLS, and is read again for each connection.
	CA, Cert, Key string
	// InProcess, if set, is an embedded server that is reached without a socket.
	InProcess nats.InProcessConnProvider
}

// String names the endpoint without its credentials.
func (e Endpoint) String() string {
	if e.InProcess != nil {
		return "the embedded server"
	}
	hosts, _ := e.hosts() // A malformed URL has none that are safe to show.
	return strings.Join(hosts, ",")
}

// hosts never quotes a URL that has credentials, since a mistake in one moves them into its other parts.
func (e Endpoint) hosts() (hosts []string, err error) {
	for server := range strings.SplitSeq(e.URL, ",") {
		if server = strings.TrimSpace(server); !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		parsed, err := url.Parse(server)
		switch {
		case err == nil && !strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@"):
			hosts = append(hosts, parsed.Host)
		case strings.Contains(e.URL, "@"):
			return nil, errors.New("--nats is not usable; give a URL such as nats://user:password@127.0.0.1:4222, " +
				"and percent-encode any of / ? # % , in the password")
		default:
			return nil, fmt.Errorf("--nats is not usable; give a URL such as %s: %w", DefaultURL, err)
		}
	}
	return hosts, nil
}

// Check says which setting is unusable, without connecting.
func (e Endpoint) Check() error {
	_, err := e.options()
	return err
}

func (e Endpoint) options() (options []nats.Option, err error) {
	if _, err := e.hosts(); err != nil {
		return nil, err
	}
	if e.InProcess != nil {
		options = append(options, nats.InProcessServer(e.InProcess))
	}
	if e.Creds != "" {
		option, err := credentialsIn(e.Creds)
		if err != nil {
			return nil, fmt.Errorf("--nats-creds must name a NATS credentials file, or a file with a user's NKey seed: %w", err)
		}
		options = append(options, option)
	}
	if e.CA != "" {
		option := nats.RootCAs(e.CA)
		if err := option(new(nats.Options)); err != nil {
			return nil, fmt.Errorf("--nats-ca must name a PEM file of certificates: %w", err)
		}
		options = append(options, option)
	}
	if (e.Cert == "") != (e.Key == "") {
		return nil, errors.New("--nats-cert and --nats-key go together; give both")
	}
	if e.Cert != "" {
		option := nats.ClientCert(e.Cert, e.Key)
		if err := option(new(nats.Options)); err != nil {
			return nil, fmt.Errorf("--nats-cert and --nats-key must name a certificate and its unencrypted key, as PEM files: %w", err)
		}
		options = append(options, option)
	}
	return options, nil
}

func credentialsIn(path string) (nats.Option, error) {
	contents, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if _, err := nkeys.ParseDecoratedUserNKey(contents); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if bytes.Contains(contents, []byte("NATS USER JWT")) {
		return nats.UserCredentials(path), nil
	}
	return nats.NkeyOptionFromSeed(path)
}
