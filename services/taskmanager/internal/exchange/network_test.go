package exchange_test

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

const fromAToB = "deployment=job-token-7&from=a&to=b"

// knock asks taskmanager b for a data connection, which is nil if it refuses.
func (r *rig) knock(version int, query string) (status int, conn io.ReadWriteCloser) {
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+r.slots['b'].Address+exchange.Path+"?"+query, nil)
	r.must(err)
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {fmt.Sprint("neap-exchange/", version)}}
	response, err := new(http.Transport).RoundTrip(request)
	r.must(err)
	r.t.Cleanup(func() { response.Body.Close() })
	conn, _ = response.Body.(io.ReadWriteCloser)
	return response.StatusCode, conn
}

func (r *rig) awaitBreak() *exchange.LinkError {
	r.t.Helper()
	deploytest.Eventually(r.t, "the break", func() bool { return len(r.broken()) > 0 })
	for _, mesh := range r.meshes {
		mesh.Close()
	}
	broken := r.broken()
	link, ok := errors.AsType[*exchange.LinkError](broken[0])
	if !ok || len(broken) != 1 {
		r.t.Fatalf("got %v, want one link error", broken)
	}
	return link
}

func TestOnlyTheAwaitedConnectionIsAccepted(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	r.open(t.Context(), 'b')
	for _, attempt := range []struct {
		what    string
		version int
		query   string
		want    int
	}{
		{"another version", protocol.Version + 1, fromAToB, http.StatusUpgradeRequired},
		{"an older deployment", protocol.Version, "deployment=job-token-6&from=a&to=b", http.StatusNotFound},
		{"another run", protocol.Version, "deployment=job-other-7&from=a&to=b", http.StatusNotFound},
		{"a stranger", protocol.Version, "deployment=job-token-7&from=c&to=b", http.StatusNotFound},
		{"a reused address", protocol.Version, "deployment=job-token-7&from=a&to=c", http.StatusMisdirectedRequest},
		{"the awaited one", protocol.Version, fromAToB, http.StatusSwitchingProtocols},
		{"a duplicate", protocol.Version, fromAToB, http.StatusNotFound},
	} {
		if status, _ := r.knock(attempt.version, attempt.query); status != attempt.want {
			t.Errorf("%s got status %d, want %d", attempt.what, status, attempt.want)
		}
	}
	if broken := r.broken(); len(broken) > 0 {
		t.Errorf("a refusal broke the deployment: %v", broken)
	}
}

func TestAMalformedFrameBreaksTheConnection(t *testing.T) {
	const rows, watermark, barrier, ack = 1, 2, 3, 4
	for name, frame := range map[string]struct {
		kind     byte
		consumer uint16
		length   uint32
	}{
		"unknown kind":      {kind: 9, length: 9},
		"unknown channel":   {kind: watermark, consumer: 1, length: 9},
		"short watermark":   {kind: watermark, length: 8},
		"short barrier":     {kind: barrier, length: 8},
		"barrier number 0":  {kind: barrier, length: 16},
		"short batch":       {kind: rows, length: 11},
		"ack the wrong way": {kind: ack},
		"absurd length":     {kind: rows, length: 1 << 31},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, byStream, "a", "b")
			r.open(t.Context(), 'b')
			_, conn := r.knock(protocol.Version, fromAToB)
			le := binary.LittleEndian
			header := le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint32([]byte{frame.kind}, uint32(r.edge.Index)), 0), frame.consumer), frame.length)
			_, err := conn.Write(append(header, make([]byte, min(frame.length, 16))...))
			r.must(err)
			if link := r.awaitBreak(); link.Peer.TaskManager != "a" || !strings.Contains(link.Error(), "malformed") {
				t.Errorf("got %v", link)
			}
			if input, ok := r.inbox(0).Poll(); ok {
				t.Errorf("the consumer got %+v", input)
			}
		})
	}
}

func TestAHangUpIsReportedOnceAndOnlyByThePeer(t *testing.T) {
	for _, leaver := range []protocol.TaskManagerID{"a", "b"} {
		t.Run(string(leaver), func(t *testing.T) {
			r := newRig(t, byStream, "aa", "bb").connect()
			r.meshes[leaver].Close()
			if link := r.awaitBreak(); link.Peer.TaskManager != leaver {
				t.Errorf("got %v", link)
			}
		})
	}
}

func TestConnectWaitsForAPeerThatStartsLate(t *testing.T) {
	r := newRig(t, byStream, "a", "b")
	early := r.open(t.Context(), 'a')
	impatient, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := early.Connect(impatient); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("with no peer, Connect ended with %v", err)
	}
	connected := make(chan error)
	go func() { connected <- early.Connect(t.Context()) }()
	r.open(t.Context(), 'b')
	r.must(<-connected)
	r.send(0, 1)
	r.expect("rows [1]")
}

func TestATableThatLeavesAKeyGroupOutIsRefused(t *testing.T) {
	r := newRig(t, byKeyGroup, "a", "a")
	r.layout.Chains[r.edge.To.Index].KeyGroups = keygroup.Table{{{0, 99}}}
	_, err := r.networks['a'].Open(t.Context(), deploytest.Run, r.plan, r.layout, nil)
	if want := `vertex "top": key group 100 has no owner`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
