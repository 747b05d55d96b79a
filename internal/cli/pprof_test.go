package cli

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/local"
	"github.com/neap-stream/neap/internal/store/memory"
	"github.com/neap-stream/neap/services/dispatcher"
)

var announcedAddress = regexp.MustCompile(`(?:listen=|API: +https?://)(\S+)\s`)

// addressWatcher is the standard error of a command that says where it listens.
type addressWatcher struct {
	once  sync.Once
	found chan string
}

func (w *addressWatcher) Write(p []byte) (int, error) {
	if match := announcedAddress.FindSubmatch(p); match != nil {
		w.once.Do(func() { w.found <- string(match[1]) })
	}
	return len(p), nil
}

// inBackground runs until the test ends, and is then waited for.
func inBackground(t *testing.T, run func(context.Context)) (ended <-chan struct{}) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		run(t.Context())
	}()
	t.Cleanup(func() { <-done })
	return done
}

func startServing(t *testing.T, args ...string) (address string) {
	t.Helper()
	stderr := &addressWatcher{found: make(chan string, 1)}
	ended := inBackground(t, func(ctx context.Context) {
		Main(ctx, append(args, "--listen", freeLoopbackPort), strings.NewReader(""), io.Discard, stderr)
	})
	select {
	case address = <-stderr.found:
	case <-ended:
		t.Fatalf("%q ended without listening", args)
	}
	return address
}

func listenOnLoopback(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", freeLoopbackPort)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func startNATS(t *testing.T) *local.NATS {
	t.Helper()
	nats, err := local.StartNATS(freeLoopbackPort, local.Member{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(nats.Close)
	return nats
}

// absentDatabase hangs up on everyone, which a gateway and a jobmaster wait out while they serve.
func absentDatabase(t *testing.T) string {
	listener := listenOnLoopback(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return "postgres://neap:secret@" + listener.Addr().String() + "/neap"
}

func wantProfileStatus(t *testing.T, address, route, token string, want int) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/debug/pprof/"+route, nil)
	if err != nil {
		t.Fatal(err)
	}
	if request.Close = true; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); err != nil || len(body) == 0 || response.StatusCode != want {
		t.Errorf("%q gave %d and %.100q (%v), want %d", route, response.StatusCode, body, err, want)
	}
}

func wantProfilesOnlyAt(t *testing.T, with, without string) {
	t.Helper()
	for _, route := range []string{"", "heap", "goroutine?debug=1", "symbol", "trace?seconds=0.01"} {
		wantProfileStatus(t, with, route, "", http.StatusOK)
		wantProfileStatus(t, without, route, "", http.StatusNotFound)
	}
	wantProfileStatus(t, with, "cmdline", "", http.StatusNotFound)
}

func TestProfilesAreServedOnlyWithTheFlag(t *testing.T) {
	nats, database := startNATS(t).URL(), absentDatabase(t)
	for command, flags := range map[string][]string{
		"rest-gateway": {"--nats", nats, "--database", database},
		"jobmaster":    {"--nats", nats, "--database", database},
		"taskmanager":  {"--nats", nats, "--drain-timeout", "1ms"},
		"serve":        {"--nats-listen", freeLoopbackPort, "--slots", "0", "--checkpoint-dir", t.TempDir()},
	} {
		t.Run(command, func(t *testing.T) {
			without := startServing(t, append([]string{command}, flags...)...)
			wantProfilesOnlyAt(t, startServing(t, append([]string{command, "--pprof"}, flags...)...), without)
		})
	}
}

// The command serves nothing until it has migrated a database, so this runs the service itself.
func TestADispatcherServesProfilesOnlyIfAsked(t *testing.T) {
	start := func(profiles bool, token string) string {
		config := dispatcher.Config{
			Options:  dispatcher.Options{CheckpointDir: t.TempDir(), HeartbeatTimeout: time.Minute},
			Listener: listenOnLoopback(t), Profiles: profiles, Token: token,
			NATS: startNATS(t).Endpoint(), Store: memory.New(time.Now), Log: slog.New(slog.DiscardHandler),
		}
		inBackground(t, func(ctx context.Context) { _ = dispatcher.Run(ctx, config) })
		return config.Listener.Addr().String()
	}
	wantProfilesOnlyAt(t, start(true, ""), start(false, ""))
	guarded := start(true, "right")
	wantProfileStatus(t, guarded, "heap", "", http.StatusUnauthorized)
	wantProfileStatus(t, guarded, "heap", "right", http.StatusOK)
}

func TestProfilesNeedTheGatewaysToken(t *testing.T) {
	t.Setenv("NEAP_PPROF", "true")
	address := startServing(t, "rest-gateway", "--token", "right", "--nats", startNATS(t).URL(), "--database", absentDatabase(t))
	for _, route := range []string{"", "heap", "profile?seconds=1"} {
		wantProfileStatus(t, address, route, "", http.StatusUnauthorized)
		wantProfileStatus(t, address, route, "wrong", http.StatusUnauthorized)
		wantProfileStatus(t, address, route, "right", http.StatusOK)
	}
}
