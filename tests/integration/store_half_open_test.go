//go:build integration

package integration

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/store/postgres"
	"github.com/neap-stream/neap/migrations"
	"github.com/neap-stream/neap/tests/harness"
)

func TestACallOutlivesAnIdleConnectionThatHasGoneSilent(t *testing.T) {
	t.Parallel()
	proxy := harness.NewProxy(t, func() string { return sharedPostgres })
	url := patiently(strings.Replace(newDatabase(t), sharedPostgres, proxy.Address, 1))
	harness.Must(t, postgres.Migrate(t.Context(), url))
	s, err := postgres.Open(t.Context(), url)
	harness.Must(t, err)
	defer s.Close()
	harness.Must(t, s.Ping(t.Context()))

	proxy.HoldAfter(0)
	proxy.Admit()
	time.Sleep(1100 * time.Millisecond) // The pool takes a connection for idle after a second.
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	harness.Must(t, s.Ping(ctx))
}

func TestTheServerIsAskedToNoticeALostMaster(t *testing.T) {
	t.Parallel()
	url := newDatabase(t)
	// The store's own session answers through the one table that it reads for a ping.
	execute(t, connect(t, url), fmt.Sprintf(`CREATE VIEW schema_migrations AS SELECT %d AS version,
		current_setting('tcp_keepalives_idle') <> '15' OR current_setting('tcp_user_timeout') <> '30000' AS dirty`, migrations.Latest))
	s, err := postgres.Open(t.Context(), patiently(url))
	harness.Must(t, err)
	defer s.Close()
	harness.Must(t, s.Ping(t.Context()))
}
