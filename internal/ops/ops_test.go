package ops

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
)

// boundTo is a listener that has only an address.
type boundTo struct {
	net.Listener
	ip string
}

func (b boundTo) Addr() net.Addr { return &net.TCPAddr{IP: net.ParseIP(b.ip), Port: 7000} }

func TestAdvertise(t *testing.T) {
	for _, c := range []struct{ bound, given, want string }{
		{"127.0.0.1", "", "127.0.0.1:7000"},
		{"::1", "", "[::1]:7000"},
		{"0.0.0.0", "worker", "worker:7000"},
		{"0.0.0.0", "worker:9000", "worker:9000"},
		{"0.0.0.0", "worker:", "worker:7000"},
		{"127.0.0.1", ":9000", "127.0.0.1:9000"},
		{"::", "::1", "[::1]:7000"},
		{"::", "[::1]", "[::1]:7000"},
		{"::", "[::1]:9000", "[::1]:9000"},
	} {
		if got, err := Advertise(boundTo{ip: c.bound}, c.given); err != nil || got != c.want {
			t.Errorf("%q on %s gave %q, %v; want %q", c.given, c.bound, got, err, c.want)
		}
	}
}

func TestAdvertiseRefusesWhatCannotBeDialled(t *testing.T) {
	for _, given := range []string{"worker:http", "worker:0", "worker:70000", "tcp://worker:9000"} {
		if got, err := Advertise(boundTo{ip: "127.0.0.1"}, given); err == nil || !strings.Contains(err.Error(), "--advertise") {
			t.Errorf("%q gave %q, %v", given, got, err)
		}
	}
}

func TestAWildcardIsAdvertisedAsARealAddress(t *testing.T) {
	got, err := Advertise(boundTo{ip: "0.0.0.0"}, "")
	host, port, _ := net.SplitHostPort(got)
	if ip := net.ParseIP(host); err != nil || ip == nil || ip.IsUnspecified() || port != "7000" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnThisMachine(t *testing.T) {
	for listen, want := range map[string]string{":1": "127.0.0.1:1", "0.0.0.0:1": "127.0.0.1:1", "[::]:1": "127.0.0.1:1", "worker:1": "worker:1"} {
		if got := OnThisMachine(listen); got != want {
			t.Errorf("%q gave %q, want %q", listen, got, want)
		}
	}
}

func TestProcessNamesArePlainAndNew(t *testing.T) {
	if name := ProcessName(); !regexp.MustCompile(`^[A-Za-z0-9-]+$`).MatchString(name) || name == ProcessName() {
		t.Errorf("got %q", name)
	}
}

func TestOnlyReadinessDependsOnTheService(t *testing.T) {
	var problem error
	router := NewRouter(NewRegistry(), func(context.Context) error { return problem })
	for _, c := range []struct {
		problem    error
		path, body string
		status     int
	}{
		{nil, "/readyz", "ok", http.StatusOK},
		{errors.New("NATS is away"), "/readyz", "NATS is away", http.StatusServiceUnavailable},
		{errors.New("NATS is away"), "/healthz", "ok", http.StatusOK},
		{errors.New("NATS is away"), "/metrics", "go_goroutines", http.StatusOK},
	} {
		problem = c.problem
		response := httptest.NewRecorder()
		router.ServeHTTP(response, httptest.NewRequest(http.MethodGet, c.path, nil))
		if response.Code != c.status || !strings.Contains(response.Body.String(), c.body) {
			t.Errorf("%+v gave %d %s", c, response.Code, response.Body)
		}
	}
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func TestRequestsAreAnsweredWhileTheWorkWindsDown(t *testing.T) {
	listener, failure := listen(t), errors.New("the work failed")
	ctx, stop := context.WithCancel(t.Context())
	stop()
	err := ServeDuring(ctx, listener, http.NotFoundHandler(), slog.Default(), func(ctx context.Context) error {
		<-ctx.Done()
		response, err := http.Get("http://" + listener.Addr().String())
		if err != nil {
			return err
		}
		return errors.Join(failure, response.Body.Close())
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestABrokenListenerEndsTheWork(t *testing.T) {
	listener := listen(t)
	_ = listener.Close()
	err := ServeDuring(t.Context(), listener, http.NotFoundHandler(), slog.Default(), func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
