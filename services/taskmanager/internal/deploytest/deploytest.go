// Package deploytest builds plans, layouts and data networks for the tests of the data plane.
package deploytest

import (
	"net/http/httptest"
	"runtime"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// Patience is how long a test waits for something that should happen at once.
const Patience = 30 * time.Second

// Run is the run that every test deploys.
var Run = protocol.Run{Job: "job", Token: "token"}

// Compile returns a job's plan and its stored form.
func Compile(t testing.TB, source string) (*plan.Plan, []byte) {
	t.Helper()
	job, p, err := plan.Compile([]byte(source), jobspec.Options{})
	if err != nil {
		t.Fatal(err)
	}
	graph, err := jobspec.Marshal(job)
	if err != nil {
		t.Fatal(err)
	}
	return p, graph
}

// Layout puts each chain's subtasks in the given slots, and spreads key groups evenly.
func Layout(p *plan.Plan, number protocol.DeploymentID, slots ...[]protocol.Slot) protocol.Layout {
	layout := protocol.Layout{Number: number}
	for i, chain := range p.Chains {
		placed := protocol.ChainLayout{Chain: chain.ID(), Slots: slots[i]}
		if chain.Keyed() {
			placed.KeyGroups = keygroup.Spread(chain.KeyGroups, len(slots[i]))
		}
		layout.Chains = append(layout.Chains, placed)
	}
	return layout
}

// Listen returns a taskmanager's network, which is served on loopback until the test ends, and a slot there.
func Listen(t testing.TB, id protocol.TaskManagerID) (*exchange.Network, protocol.Slot) {
	network := exchange.NewNetwork(id)
	server := httptest.NewServer(network)
	t.Cleanup(server.Close)
	return network, protocol.Slot{TaskManager: id, Address: server.Listener.Addr().String(), Key: network.Key()}
}

// Eventually waits until a condition holds.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			stacks := make([]byte, 32<<10)
			t.Fatalf("gave up waiting for %s\n%s", what, stacks[:runtime.Stack(stacks, true)])
		}
	}
}

// ForbidLeaks fails a test that leaves goroutines behind. It comes first, in a test that is not parallel.
func ForbidLeaks(t testing.TB) {
	before := runtime.NumGoroutine()
	t.Cleanup(func() {
		Eventually(t, "the test's goroutines to end", func() bool { return runtime.NumGoroutine() <= before })
	})
}
