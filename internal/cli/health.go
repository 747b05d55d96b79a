package cli

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/ops"
)

func newHealthCommand() *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use:     "health",
		Short:   "Ask a service whether it is ready",
		Long:    "Exit with 0 if the service at --listen is ready. It is the health check of an image that has no other program.",
		Example: "  neap health --listen 127.0.0.1:8081",
		GroupID: clusterGroup,
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, cancel := context.WithTimeout(cmd.Context(), 5*time.Second)
			defer cancel()
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+ops.OnThisMachine(listen)+"/readyz", nil)
			if err != nil {
				return badUsage(fmt.Errorf("--listen must be host:port: %w", err))
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				reason, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The status says enough if this fails.
				return fmt.Errorf("not ready (%s): %s", response.Status, strings.TrimSpace(string(reason)))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&listen, "listen", defaultAPIAddress, "the service's `host:port`")
	return cmd
}
