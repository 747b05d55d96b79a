package process_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/ops/opstest"
	"github.com/neap-stream/neap/tests/harness"
)

// A data connection's opening is an HTTP request, and then a nonce and a proof of 32 bytes each.
const nonceSize, answerSize = 32, 64

// stranger sees all that is sent to a taskmanager's port, and tries it out for itself.
type stranger struct {
	t        *testing.T
	listener net.Listener
	port     string
	handlers sync.WaitGroup

	mu sync.Mutex
	// openings has those that the taskmanager accepted.
	openings [][]byte
}

// newStranger starts a taskmanager that its peers reach through the stranger.
func newStranger(t *testing.T, c *harness.Cluster) *stranger {
	listener, err := net.Listen("tcp", harness.FreePort)
	harness.Must(t, err)
	s := &stranger{t: t, listener: listener}
	s.port = c.Start("taskmanager", "--nats", c.NATS, "--slots", "1", "--advertise", listener.Addr().String()).Address()
	t.Cleanup(func() {
		_ = listener.Close()
		s.handlers.Wait()
	})
	s.handlers.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.handlers.Go(func() { s.overhear(conn) })
		}
	})
	return s
}

// overhear goes ahead of a real peer with the peer's own request, and then lets it through.
func (s *stranger) overhear(peer net.Conn) {
	defer peer.Close()
	fromPeer := bufio.NewReader(peer)
	request, err := readHead(fromPeer)
	if err != nil {
		return
	}
	s.try(slices.Concat(request, noise(answerSize)))

	port, err := net.Dial("tcp", s.port)
	if err != nil {
		return
	}
	defer port.Close()
	s.handlers.Go(func() {
		<-s.t.Context().Done()
		_, _ = peer.Close(), port.Close()
	})
	s.handlers.Go(func() {
		_, _ = io.Copy(peer, port)
		_ = peer.Close()
	})
	_, _ = port.Write(request) // A failure ends the copies.
	var answer bytes.Buffer
	// Only a peer that was accepted sends anything after its answer.
	if _, err := io.CopyN(port, io.TeeReader(fromPeer, &answer), answerSize+1); err == nil {
		s.mu.Lock()
		s.openings = append(s.openings, slices.Concat(request, answer.Bytes()[:answerSize]))
		s.mu.Unlock()
		_, _ = io.Copy(port, fromPeer)
	}
}

func readHead(from *bufio.Reader) (head []byte, err error) {
	for err == nil && !bytes.HasSuffix(head, []byte("\r\n\r\n")) {
		var line []byte
		line, err = from.ReadBytes('\n')
		head = append(head, line...)
	}
	return head, err
}

func noise(size int) []byte {
	random := make([]byte, size)
	_, _ = rand.Read(random)
	return random
}

// try sends some bytes, and requires a hang-up after no more than an HTTP error or a nonce.
func (s *stranger) try(sent []byte) {
	conn, err := net.Dial("tcp", s.port)
	if err != nil {
		s.t.Errorf("the taskmanager has gone: %v", err)
		return
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(harness.Patience))
	_, _ = conn.Write(sent) // It may hang up first.
	_ = conn.(*net.TCPConn).CloseWrite()
	got, err := io.ReadAll(conn)
	head, body, _ := bytes.Cut(got, []byte("\r\n\r\n"))
	refused := len(got) == 0 || bytes.HasPrefix(head, []byte("HTTP/1.1 4")) || (bytes.HasPrefix(head, []byte("HTTP/1.1 101")) && len(body) <= nonceSize)
	if !refused || errors.Is(err, os.ErrDeadlineExceeded) {
		s.t.Errorf("%.200q was answered with %.200q (%v)", sent, got, err)
	}
}

func (s *stranger) tryEverything() {
	s.mu.Lock()
	openings := slices.Clone(s.openings)
	s.mu.Unlock()
	if len(openings) == 0 {
		s.t.Fatal("no data connection was overheard")
	}
	for _, opening := range openings {
		request := opening[:len(opening)-answerSize]
		s.try(opening)
		s.try(slices.Concat(opening, noise(1<<10)))
		s.try(request)
		s.try(slices.Concat(request, make([]byte, answerSize)))
		s.try(slices.Concat(request, noise(64<<10)))
	}
	s.try(noise(64 << 10))
	s.try([]byte("GET /exchange HTTP/1.1\r\nHost: taskmanager\r\n\r\n"))
}

func requireUndisturbedEnd(t *testing.T, c *harness.Cluster, job *harness.Job, w *harness.Workload) {
	t.Helper()
	for _, rescale := range job.Rescales() {
		if rescale.Status != api.RescaleStatusCOMPLETED {
			t.Errorf("a rescale did not complete: %+v", rescale)
		}
	}
	c.Hurry(job, w)
	if restarts := job.AwaitState(api.JobStatusFINISHED).Restarts; restarts != 0 {
		t.Errorf("the job restarted %d times", restarts)
	}
	job.RequireExceptions(0)
	w.RequireExactOutput()
}

func TestAStrangerAtATaskManagersPortReadsAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := harness.NewSandbox(t)
	w, c := harness.SyntheticFolder(s, 4), s.Serve("--slots", "0")
	stranger := newStranger(t, c)
	c.AddTaskManager(1)
	c.Gateway.AwaitSlots(2)
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	job.AwaitParallelism(2)
	w.AwaitProgress(job)
	stranger.tryEverything()

	c.AddTaskManager(1) // A move has connections of its own.
	job.AwaitParallelism(3)
	stranger.tryEverything()
	w.AwaitProgress(job)
	requireUndisturbedEnd(t, c, job, w)
}

func TestAJobRescalesOverTLS(t *testing.T) {
	t.Parallel()
	s, authority := harness.NewSandbox(t), opstest.NewAuthority(t)
	w, c := harness.SyntheticFolder(s, 4), s.Serve("--slots", "0")
	add := func() *harness.Process {
		files := authority.Issue("taskmanager")
		return c.Start("taskmanager", "--nats", c.NATS, "--slots", "1", "--token", "sesame", "--tls-cert", files.Cert, "--tls-key", files.Key, "--tls-ca", files.CA)
	}
	first := add()
	job := c.Gateway.Submit(w.JobFile, w.ParamsLasting(harness.Patience))
	job.AwaitParallelism(1)
	add()
	job.AwaitParallelism(2)
	w.AwaitProgress(job)
	s.Start("health", "--listen", first.Address()).AwaitExit(0)
	requireUndisturbedEnd(t, c, job, w)
}

func TestBeyondLoopbackOnlyThePrintedCommandJoins(t *testing.T) {
	t.Parallel()
	s, home := harness.NewSandbox(t), t.TempDir()
	s.Env = []string{"HOME=" + home, "XDG_CONFIG_HOME=" + filepath.Join(home, "config")}
	serve := func() (*harness.Process, []string) {
		p := s.Start("serve", "--slots", "0", "--listen", harness.FreePort, "--nats-listen", "0.0.0.0:0", "--checkpoint-dir", s.CheckpointDir)
		return p, strings.Fields(p.AwaitLog(`Add a taskmanager: +neap taskmanager (.+)\n`))
	}
	server, join := serve()
	url, seedFile := join[1], join[3]
	seed, err := os.ReadFile(seedFile)
	harness.Must(t, err)
	info, err := os.Stat(seedFile)
	harness.Must(t, err)
	if !strings.HasPrefix(seedFile, home) || info.Mode().Perm() != 0o600 {
		t.Errorf("the seed is in %s, with mode %s", seedFile, info.Mode())
	}

	refused := s.Start("taskmanager", "--nats", url)
	refused.AwaitLog("cannot join NATS.*--nats-creds")
	member := s.Start("taskmanager", append(join, "--slots", "3")...)
	server.Gateway().AwaitSlots(3)
	member.Terminate()
	server.Terminate()
	if log := fmt.Sprint(server.Stderr(), member.Stderr()); strings.Contains(log, strings.TrimSpace(string(seed))) {
		t.Error("the seed was logged")
	}

	serve()
	if kept, err := os.ReadFile(seedFile); err != nil || !bytes.Equal(kept, seed) {
		t.Errorf("a restart changed the seed (%v)", err)
	}
}
