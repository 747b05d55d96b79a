// Package connectortest helps to test connectors that talk to other systems.
package connectortest

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// Patience is how long any one wait may take.
const Patience = 2 * time.Minute

// Env is a connector's surroundings in a test.
type Env struct {
	*connector.Env
	// Stop halts the tasks.
	Stop context.CancelFunc

	mu     sync.Mutex
	reason string
}

// NewEnv has the given secrets, by name. It halts at the end of the test.
func NewEnv(t testing.TB, secrets map[string]string) *Env {
	halt, stop := context.WithCancel(t.Context())
	e := &Env{Stop: stop}
	lookUp := func(variable string) (string, bool) {
		value, ok := secrets[variable[len("NEAP_SECRET_"):]]
		return value, ok
	}
	e.Env = connector.NewEnv(halt, connector.NewSecrets(lookUp), slog.New(slog.DiscardHandler), func(reason string) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.reason = reason
	})
	return e
}

// Reason returns what the user is told about why the connector is blocked, or "".
func (e *Env) Reason() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reason
}

// Vertex compiles a job, and returns one of its vertices.
func Vertex(t testing.TB, job, id string) *plan.Vertex {
	t.Helper()
	_, compiled, err := plan.Compile([]byte(job), jobspec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, vertex := range compiled.Vertices {
		if vertex.ID == id {
			return vertex
		}
	}
	t.Fatalf("the job has no vertex %q", id)
	return nil
}

// Eventually waits for a condition.
func Eventually(t testing.TB, awaited string, met func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !met(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", awaited)
		}
	}
}
