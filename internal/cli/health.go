package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/ops"
)

func newHealthCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:     "health",
		Short:   "Ask a service whether it is ready",
		Long:    "Exit with 0 if the service at --listen is ready, with or without TLS. It needs no token.\nIt is the health check of an image that has no other program.",
		Example: "  neap health --listen 127.0.0.1:8081",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
			defer cancel()
			err := askReadiness(ctx, "http", listen)
			if errors.Is(err, errWantsTLS) {
				err = askReadiness(ctx, "https", listen)
			}
			return err
		},
	}
	cmd.Flags().StringVar(&listen, "listen", defaultAPIAddress, "the service's `host:port`")
	return cmd
}

var errWantsTLS = errors.New("the service speaks only TLS")

func askReadiness(ctx context.Context, scheme, listen string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, scheme+"://"+ops.OnThisMachine(listen)+"/readyz", nil)
	if err != nil {
		return badUsage(fmt.Errorf("--listen must be host:port: %w", err))
	}
	// A certificate seldom names the loopback address, and nothing secret is sent.
	transport := &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	switch {
	case scheme == "http" && errors.Is(err, syscall.ECONNRESET): // A TLS server hangs up with the request half read.
		return errWantsTLS
	case err != nil:
		return fmt.Errorf("no service answers at %s: %w", request.URL.Host, err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusOK:
		return nil
	case scheme == "http" && response.StatusCode == http.StatusBadRequest:
		return errWantsTLS
	}
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The status says enough if this fails.
	return fmt.Errorf("not ready (%s): %s", response.Status, strings.TrimSpace(string(reason)))
}
