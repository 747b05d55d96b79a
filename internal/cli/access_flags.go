package cli

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/services/restgateway"
)

// tokenFlag is the token that a service requires. Its errors never quote it.
type tokenFlag struct{ token string }

func (f *tokenFlag) register(cmd *cobra.Command, guarded string) {
	cmd.Flags().StringVar(&f.token, "token", "", "require this bearer `token` for "+guarded)
}

// checkToken forgives the line break that ends a secret's file.
func (f *tokenFlag) checkToken() error {
	if token := strings.TrimSpace(f.token); f.token != "" && (token == "" || strings.ContainsFunc(token, unicode.IsControl)) {
		return badUsage(errors.New("--token is blank or has a control character, so no client could send it; 'openssl rand -hex 32' makes a good one"))
	}
	return nil
}

// apiFlags say who may call the REST API, beside the token.
type apiFlags struct {
	noToken bool
	hosts   []string
}

const apiGuarded = "every route but /healthz, /readyz and the page's static files"

func (f *apiFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noToken, "no-token", false, "let --listen go beyond loopback without --token, so that anyone who reaches it may run jobs")
	cmd.Flags().StringArrayVar(&f.hosts, "allow-host", nil,
		"without --token, answer to this `name` or *.domain too, beside localhost and IP addresses (repeatable)")
}

func (f *apiFlags) access(service *serviceFlags) (restgateway.Access, error) {
	access := restgateway.Access{Token: service.token}
	loopback, err := ops.IsLoopback(service.listen)
	if err != nil {
		return access, listenError("listen", service.listen, err)
	}
	if !loopback && service.token == "" && !f.noToken {
		return access, badUsage(fmt.Errorf("--listen %s can be reached from other machines, and whoever reaches the API can run jobs; "+
			"set NEAP_TOKEN or --token, or give --no-token if something else keeps strangers out", service.listen))
	}
	for _, text := range f.hosts {
		host, err := restgateway.ParseHost(text)
		if err != nil {
			return access, badUsage(fmt.Errorf("--allow-host: %w", err))
		}
		access.Hosts = append(access.Hosts, host)
	}
	if own, err := restgateway.ParseHost(service.listen); err == nil {
		access.Hosts = append(access.Hosts, own)
	}
	return access, nil
}

// tlsFlags put TLS on a service's port.
type tlsFlags struct{ ops.TLSFiles }

func (f *tlsFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Cert, "tls-cert", "", "serve TLS at --listen with the certificate in this PEM `file`; a renewed one needs no restart")
	cmd.Flags().StringVar(&f.Key, "tls-key", "", "PEM `file` with the key of --tls-cert")
}

// load returns nil if TLS is not asked for.
func (f *tlsFlags) load(log *slog.Logger) (*ops.TLS, error) {
	if f.TLSFiles == (ops.TLSFiles{}) {
		return nil, nil
	}
	if f.Cert == "" && f.Key == "" { // A client's variable has the same name, and may be set in the same shell.
		return nil, badUsage(errors.New("--tls-ca (or NEAP_TLS_CA) is set, and TLS needs both --tls-cert and --tls-key too; " +
			"if the variable is meant for client commands, unset it for this one"))
	}
	if f.Cert == "" || f.Key == "" {
		return nil, badUsage(errors.New("TLS needs both --tls-cert and --tls-key"))
	}
	loaded, err := ops.LoadTLS(f.TLSFiles, log)
	if err != nil {
		return nil, badUsage(err)
	}
	return loaded, nil
}

func secured(listener net.Listener, with *ops.TLS) net.Listener {
	if with == nil {
		return listener
	}
	return tls.NewListener(listener, with.Server())
}
