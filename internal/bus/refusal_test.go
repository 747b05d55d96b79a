package bus_test

import (
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/bus/bustest"
	"github.com/neap-stream/neap/internal/ops/opstest"
)

func value[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func guarded(t *testing.T, options server.Options) (*server.Server, string) {
	t.Helper()
	options.Host, options.Port, options.NoSigs, options.NoLog = "127.0.0.1", server.RANDOM_PORT, true, true
	options.AuthTimeout, options.TLSTimeout = bustest.Patience.Seconds(), bustest.Patience.Seconds()
	started := value(server.NewServer(options.Clone()))
	started.Start()
	t.Cleanup(started.Shutdown)
	if !started.ReadyForConnections(bustest.Patience) {
		t.Fatal("NATS did not start")
	}
	return started, started.Addr().String()
}

func fileOf(t *testing.T, contents []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, contents, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// logLines drops what its reader has no room for.
type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func (l logLines) await(t *testing.T, phrase string) string {
	t.Helper()
	for {
		if line := bustest.Next(t, l); strings.Contains(line, phrase) {
			return line
		}
	}
}

func wantAdmitted(t *testing.T, endpoint bus.Endpoint) {
	t.Helper()
	conn, err := bus.Connect(endpoint, "test", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	awaitConnection(t, conn, true)
}

// wantRefused also accepts the refusal in the log, where it goes if the first attempt ends without a reason.
func wantRefused(t *testing.T, endpoint bus.Endpoint, remedy string) {
	t.Helper()
	lines := make(logLines, 64)
	var said string
	switch conn, err := bus.Connect(endpoint, "test", slog.New(slog.NewTextHandler(lines, nil))); {
	case err == nil:
		defer conn.Close()
		said = lines.await(t, "refuses")
	case errors.Is(err, bus.ErrRefused):
		said = err.Error()
	}
	if !strings.Contains(said, remedy) || strings.Contains(said, "secret") {
		t.Errorf("%+v gave %q, want a refusal that names %s", endpoint, said, remedy)
	}
}

func TestPasswordsAndTokens(t *testing.T) {
	_, address := guarded(t, server.Options{Username: "neap", Password: "secret/1"})
	wantAdmitted(t, bus.Endpoint{URL: "neap:secret%2F1@" + address})
	wantRefused(t, bus.Endpoint{URL: "neap:secret2@" + address}, "--nats URL")
	wantRefused(t, bus.Endpoint{URL: address}, "--nats URL")

	_, address = guarded(t, server.Options{Authorization: "secret1"})
	wantAdmitted(t, bus.Endpoint{URL: "nats://secret1@" + address})
	wantRefused(t, bus.Endpoint{URL: "nats://secret2@" + address}, "--nats URL")
}

func TestSeedsAndCredentialsFiles(t *testing.T) {
	user, stranger := value(nkeys.CreateUser()), value(nkeys.CreateUser())
	_, address := guarded(t, server.Options{Nkeys: []*server.NkeyUser{{Nkey: value(user.PublicKey())}}})
	wantAdmitted(t, bus.Endpoint{URL: address, Creds: fileOf(t, value(user.Seed()))})
	wantRefused(t, bus.Endpoint{URL: address, Creds: fileOf(t, value(stranger.Seed()))}, "--nats-creds")

	operator, account := value(nkeys.CreateOperator()), value(nkeys.CreateAccount())
	resolver, accountID := new(server.MemAccResolver), value(account.PublicKey())
	if err := resolver.Store(accountID, value(jwt.NewAccountClaims(accountID).Encode(operator))); err != nil {
		t.Fatal(err)
	}
	issuedBy := func(account nkeys.KeyPair) string {
		return fileOf(t, value(jwt.FormatUserConfig(value(jwt.NewUserClaims(value(user.PublicKey())).Encode(account)), value(user.Seed()))))
	}
	_, address = guarded(t, server.Options{TrustedKeys: []string{value(operator.PublicKey())}, AccountResolver: resolver})
	wantAdmitted(t, bus.Endpoint{URL: address, Creds: issuedBy(account)})
	wantRefused(t, bus.Endpoint{URL: address, Creds: issuedBy(value(nkeys.CreateAccount()))}, "--nats-creds")
}

func TestTLS(t *testing.T) {
	authority := opstest.NewAuthority(t)
	own, client := authority.Issue("127.0.0.1"), authority.Issue("client")
	_, address := guarded(t, server.Options{TLSVerify: true, TLSConfig: &tls.Config{
		Certificates: []tls.Certificate{value(tls.LoadX509KeyPair(own.Cert, own.Key))},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: authority.Client().RootCAs,
	}})
	wantAdmitted(t, bus.Endpoint{URL: address, CA: authority.File, Cert: client.Cert, Key: client.Key})
	wantRefused(t, bus.Endpoint{URL: address, CA: opstest.NewAuthority(t).File, Cert: client.Cert, Key: client.Key}, "--nats-ca")
	wantRefused(t, bus.Endpoint{URL: address, CA: authority.File}, "--nats-cert")

	_, address = guarded(t, server.Options{})
	wantRefused(t, bus.Endpoint{URL: address, CA: authority.File}, "turn on TLS")
}

func TestALaterRefusalIsLoggedAndOutlived(t *testing.T) {
	options := server.Options{Username: "neap", Password: "secret1"}
	nats, address := guarded(t, options)
	setPassword := func(password string) {
		changed := options.Clone()
		changed.Host, changed.Port, changed.NoSigs, changed.NoLog = "127.0.0.1", nats.Addr().(*net.TCPAddr).Port, true, true
		changed.Password, changed.AuthTimeout, changed.TLSTimeout = password, bustest.Patience.Seconds(), bustest.Patience.Seconds()
		if err := nats.ReloadOptions(changed); err != nil {
			t.Fatal(err)
		}
	}
	lines := make(logLines, 64)
	conn := value(bus.Connect(bus.Endpoint{URL: "neap:secret1@" + address}, "test", slog.New(slog.NewTextHandler(lines, nil))))
	defer conn.Close()
	awaitConnection(t, conn, true)

	setPassword("secret2")
	if line := lines.await(t, "refuses"); !strings.Contains(line, "level=ERROR") || strings.Contains(line, "secret") {
		t.Errorf("logged %s", line)
	}
	// An attempt may end before the server's reason arrives, and the next has it again.
	for deadline := time.Now().Add(bustest.Patience); ; time.Sleep(10 * time.Millisecond) {
		if err := conn.Check(); errors.Is(err, bus.ErrDisconnected) && errors.Is(err, bus.ErrRefused) {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the readiness check says %v", err)
		}
	}
	setPassword("secret1")
	awaitConnection(t, conn, true)
}

func TestUnusableSettingsAreNamedAndNotQuoted(t *testing.T) {
	text := fileOf(t, []byte("secret"))
	for endpoint, flag := range map[bus.Endpoint]string{
		{URL: "nats://user:secret/1@127.0.0.1"}: "percent-encode",
		{URL: "nats://user:secret,1@127.0.0.1"}: "percent-encode",
		{URL: "nats://secret#1@127.0.0.1"}:      "percent-encode",
		{URL: "nats://user:%secret@127.0.0.1"}:  "percent-encode",
		{Creds: text}:                           "--nats-creds",
		{Creds: text + ".absent"}:               "--nats-creds",
		{CA: text}:                              "--nats-ca",
		{Cert: text}:                            "--nats-key",
		{Cert: text, Key: text}:                 "--nats-cert",
	} {
		if err := endpoint.Check(); err == nil || !strings.Contains(err.Error(), flag) || strings.Contains(err.Error()+endpoint.String(), "secret") {
			t.Errorf("%q gave %v", endpoint.URL, err)
		}
	}
}
