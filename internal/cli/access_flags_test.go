package cli

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/bus/bustest"
	"github.com/neap-stream/neap/internal/ops"
	"github.com/neap-stream/neap/internal/ops/opstest"
)

const unusedDatabase = "postgres://neap@127.0.0.1:1/neap"

func TestEveryDefaultAddressIsLoopback(t *testing.T) {
	addresses := 0
	for _, cmd := range commands(nil) {
		for _, name := range []string{"listen", "nats-listen"} {
			if flag := cmd.Flags().Lookup(name); flag != nil {
				addresses++
				if loopback, err := ops.IsLoopback(flag.DefValue); !loopback {
					t.Errorf("%s --%s is %q (%v)", cmd.Name(), name, flag.DefValue, err)
				}
			}
		}
	}
	if addresses < 8 {
		t.Errorf("only %d addresses were found", addresses)
	}
}

func TestBeyondLoopbackTheAPINeedsATokenOrLeaveToDoWithout(t *testing.T) {
	for _, listen := range []string{":0", "0.0.0.0:0", "[::]:0", ""} {
		for _, args := range [][]string{{"serve"}, {"run", "../../examples/top-speed-windowing.yaml"}, {"rest-gateway", "--database", unusedDatabase}} {
			invoke(t, "", append(args, "--listen", listen)...).fails(t, exitBadUsage, "--token", "--no-token")
		}
	}
	for name, test := range map[string]struct {
		api           apiFlags
		listen, token string
	}{
		"a token": {listen: ":0", token: "sesame"}, "leave": {api: apiFlags{noToken: true}, listen: ":0"},
		"both": {api: apiFlags{noToken: true}, listen: ":0", token: "sesame"}, "IPv6": {listen: "[::1]:0"}, "by name": {listen: "localhost:0"},
	} {
		if access, err := test.api.access(&serviceFlags{listen: test.listen, tokenFlag: tokenFlag{test.token}}); err != nil || access.Token != test.token {
			t.Errorf("%s gave %+v, %v", name, access, err)
		}
	}
}

func TestUnusableSecuritySettingsAreBadUsage(t *testing.T) {
	notPEM := filepath.Join(t.TempDir(), "text")
	if err := os.WriteFile(notPEM, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	for phrase, args := range map[string][]string{
		"--token is blank":      {"serve", "--token", " "},
		"control character":     {"taskmanager", "--token", "a\nb"},
		"--allow-host":          {"serve", "--allow-host", "https://neap.example"},
		"both --tls-cert":       {"serve", "--tls-cert", notPEM},
		"TLS needs both":        {"taskmanager", "--tls-ca", notPEM},
		"(or NEAP_TLS_CA)":      {"taskmanager", "--tls-ca", notPEM},
		"as PEM files":          {"rest-gateway", "--database", unusedDatabase, "--tls-cert", notPEM, "--tls-key", notPEM},
		"--nats-creds must":     {"dispatcher", "--database", unusedDatabase, "--nats-creds", notPEM},
		"--nats-ca must":        {"jobmaster", "--database", unusedDatabase, "--nats-ca", notPEM},
		"other than a user's":   {"serve", "--nats-creds", notPEM},
		"formats are text and ": {"taskmanager", "--log-format", "xml"},
	} {
		invoke(t, "", args...).fails(t, exitBadUsage, phrase)
	}
}

func TestHelpShowsNoSecretFromTheEnvironment(t *testing.T) {
	for _, variable := range []string{"NEAP_TOKEN", "NEAP_NATS", "NEAP_DATABASE"} {
		t.Setenv(variable, "sesame")
	}
	for _, cmd := range append(commands(nil), &cobra.Command{Use: "help"}) {
		var out strings.Builder
		if Main(t.Context(), []string{cmd.Name(), "--help"}, strings.NewReader(""), &out, &out); strings.Contains(out.String(), "sesame") {
			t.Errorf("%s --help shows it", cmd.Name())
		}
	}
}

func statusOf(t *testing.T, transport http.RoundTripper, url, token string) int {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	if request.Close = true; token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestATokenGuardsMetricsAndProfilesButNotProbes(t *testing.T) {
	t.Setenv("NEAP_TOKEN", "sesame\n")
	t.Setenv("NEAP_NATS", startNATS(t).URL())
	t.Setenv("NEAP_DATABASE", absentDatabase(t))
	for _, command := range []string{"jobmaster", "taskmanager"} {
		base := "http://" + startServing(t, command, "--pprof")
		for _, test := range []struct {
			path, token string
			want        int
		}{{"/metrics", "", 401}, {"/metrics", "wrong", 401}, {"/debug/pprof/heap", "", 401}, {"/metrics", "sesame", 200}, {"/healthz", "", 200}} {
			if got := statusOf(t, http.DefaultTransport, base+test.path, test.token); got != test.want {
				t.Errorf("%s: %+v gave %d", command, test, got)
			}
		}
	}
}

func TestTheTaskManagerInsideServeShowsOnlyItsOwnMetrics(t *testing.T) {
	gateway := startServing(t, "serve", "--nats-listen", freeLoopbackPort, "--slots", "1", "--checkpoint-dir", t.TempDir())
	var cluster clusterStatus
	pollUntil(t, func() bool {
		got := against(t, gateway, "cluster", "--json")
		return json.Unmarshal([]byte(got.stdout), &cluster) == nil && len(cluster.Taskmanagers) == 1
	}, func() string { return "the taskmanager has not joined" })
	for address, wantOthers := range map[string]bool{gateway: true, cluster.Taskmanagers[0].Path: false} {
		response, err := http.Get("http://" + address + "/metrics")
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if scraped := string(body); err != nil || !strings.Contains(scraped, "neap_taskmanager_slots 1") || strings.Contains(scraped, "neap_store_up") != wantOthers {
			t.Errorf("%s, where the gateway is %s, gave %v and:\n%s", address, gateway, err, scraped)
		}
	}
}

// jsonLog passes on each write to standard error, unless its reader has fallen behind.
type jsonLog chan string

func (l jsonLog) Write(line []byte) (int, error) {
	select {
	case l <- string(line):
	default:
	}
	return len(line), nil
}

func TestServeWithATokenTLSAndAJSONLog(t *testing.T) {
	authority := opstest.NewAuthority(t)
	files, log := authority.Issue("127.0.0.1"), make(jsonLog, 1024)
	checkpoints := t.TempDir()
	inBackground(t, func(ctx context.Context) {
		Main(ctx, []string{
			"serve", "--listen", freeLoopbackPort, "--nats-listen", freeLoopbackPort, "--slots", "0", "--checkpoint-dir", checkpoints,
			"--token", "sesame", "--tls-cert", files.Cert, "--tls-key", files.Key, "--log-format", "json", "--log-level", "debug",
		}, strings.NewReader(""), io.Discard, log)
	})
	type record struct{ Msg, Page, API string }
	awaitLog := func(message string) (found record) {
		for found.Msg != message {
			if line := bustest.Next(t, log); json.Unmarshal([]byte(line), &found) != nil || strings.Contains(line, "sesame") {
				t.Fatalf("it logged %q", line)
			}
		}
		return found
	}
	started := awaitLog("serve started")
	trusting := &http.Transport{TLSClientConfig: authority.Client()}
	if with, without := statusOf(t, trusting, started.API+"/jobs", "sesame"), statusOf(t, trusting, started.API+"/jobs", ""); with != 200 || without != 401 {
		t.Errorf("got %d with the token and %d without", with, without)
	}
	if got := statusOf(t, trusting, started.Page, ""); got != http.StatusOK {
		t.Errorf("the page gave %d", got)
	}
	invoke(t, "", "health", "--listen", strings.TrimPrefix(started.API, "https://")).succeeds(t)
	awaitLog("a TLS handshake failed") // That was the check's first attempt.

	successor := opstest.NewAuthority(t)
	renewed := successor.Issue("127.0.0.1")
	for from, to := range map[string]string{renewed.Cert: files.Cert, renewed.Key: files.Key} {
		if err := os.Rename(from, to); err != nil {
			t.Fatal(err)
		}
	}
	if got := statusOf(t, &http.Transport{TLSClientConfig: successor.Client()}, started.API+"/jobs", "sesame"); got != http.StatusOK {
		t.Errorf("after the renewal, got %d", got)
	}
}
