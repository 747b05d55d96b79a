//go:build integration

package integration

import (
	"bytes"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/tests/harness"
)

// route makes jobs reach the shared server through another address, unencrypted.
func (d *sinkDatabase) route(address string) {
	d.giveURL(strings.Replace(d.url, sharedPostgres, address, 1) + "?sslmode=disable")
}

// loseCommitReplies relays to the shared server, and hangs up in place of the reply to each COMMIT that follows a COPY.
func loseCommitReplies(t *testing.T, lost *atomic.Int32) (address string) {
	t.Helper()
	listener, err := net.Listen("tcp", harness.FreePort)
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	serve := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", sharedPostgres)
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(server, client) }()
		copied := false
		_, _ = io.Copy(writerFunc(func(reply []byte) (int, error) {
			if copied = copied || bytes.Contains(reply, []byte("COPY ")); copied && bytes.Contains(reply, []byte("COMMIT\x00")) {
				lost.Add(1)
				return 0, io.ErrClosedPipe
			}
			return client.Write(reply)
		}), server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go serve(client)
		}
	}()
	return listener.Addr().String()
}

func TestPostgresSinkRepeatsNothingWhenEveryCommitLosesItsReply(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TABLE t (n bigint, padding text)")
	var lost atomic.Int32
	d.route(loseCommitReplies(t, &lost))
	// One parcel of 10 MB takes three transactions.
	d.run(0, postgresJob(sequenceOf(10000, "i AS n, REPEAT('x', 1000) AS padding"), "table: t"), "-Dexecution.checkpointing.interval=1h")
	d.require("SELECT count(*), count(DISTINCT n) FROM t", "(10000,10000)")
	if lost.Load() < 3 {
		t.Errorf("only %d replies were lost", lost.Load())
	}
}

func TestPostgresSinkOutlastsATaskManagerFrozenInMidCopy(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TABLE t (n bigint)")
	gate := harness.NewProxy(t, func() string { return sharedPostgres })
	d.route(gate.Address)
	gate.HoldAfter(100 << 10)
	c := d.Serve("--slots", "0")
	frozen := c.AddTaskManager(1)
	job := c.Gateway.Submit(d.Write("job.yaml", "config: {execution.checkpointing.interval: 1h}\n"+postgresJob(sequenceOf(50000, "i AS n"), "table: t")), nil)
	gate.AwaitHeld(frozen)
	frozen.Signal(syscall.SIGSTOP)
	const copying = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY%' AND wait_event = 'ClientRead'"
	d.await(copying, "(1)")

	gate.Admit()
	c.AddTaskManager(1)
	job.AwaitState(api.JobStatusFINISHED)
	d.require(copying, "(0)")

	gate.Release()
	frozen.Signal(syscall.SIGCONT)
	frozen.Terminate()
	d.require("SELECT count(*), count(DISTINCT n) FROM t", "(50000,50000)")
}

func TestPostgresSinkSaysWhyItIsBlockedAndGoesOn(t *testing.T) {
	t.Parallel()
	d := newSinkDatabase(t, "CREATE TABLE t (n bigint)")
	var away atomic.Bool
	away.Store(true)
	gate := harness.NewProxy(t, func() string {
		if away.Load() {
			return ""
		}
		return sharedPostgres
	})
	d.route(gate.Address)
	p := d.StartRun(d.Write("job.yaml", postgresJob(sequenceOf(0, "i AS n")+", rate: 200", "table: t")), "--slots", "1", "-Dexecution.checkpointing.interval=200ms")
	job := p.Gateway().OnlyJob()
	awaitReason := func(reason string) {
		t.Helper()
		job.Await("the sink to be blocked by "+reason, func(detail api.JobDetail) bool {
			shown := blockedReason(detail, "out0")
			return strings.Contains(shown, reason) && (shown == "") == (reason == "")
		})
	}
	awaitReason("cannot connect to database")
	away.Store(false)
	awaitReason("")
	d.await("SELECT count(*) > 0 FROM t", "(t)")

	execute(t, d.psql, "BEGIN; LOCK t")
	awaitReason("another transaction holds a lock")
	execute(t, d.psql, "ROLLBACK")
	awaitReason("")

	gate.HoldAfter(0)
	awaitReason("no answer within")
	gate.Release()
	awaitReason("")

	database := d.psql.Config().Database
	execute(t, d.psql, "ALTER DATABASE "+database+" SET default_transaction_read_only = on")
	gate.Cut()
	awaitReason("read only")
	execute(t, d.psql, "ALTER DATABASE "+database+" RESET ALL")
	awaitReason("")

	job.RequireExceptions(0)
	p.Terminate()
	d.require("SELECT count(*) = max(n) + 1, count(*) = count(DISTINCT n) FROM t", "(t,t)")
}
