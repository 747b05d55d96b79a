package machine

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/bus/bustest"
	"github.com/neap-stream/neap/internal/protocol"
)

// note is an event of the test's own.
type note string

func (note) IsEvent() {}

// puppet is a machine that shows the test each event, and does what the test answers.
type puppet struct {
	t       *testing.T
	server  *bustest.Server
	loop    *Loop[string]
	stop    context.CancelFunc
	events  chan Event
	effects chan []Effect
	exited  chan error
	// repeated is the connection's last state, which the loop may report more than once.
	repeated Event
}

func (p *puppet) Step(_ time.Time, event Event) []Effect {
	if _, ok := event.(Connection); ok {
		if event == p.repeated {
			return nil
		}
		p.repeated = event
	}
	p.events <- event
	return <-p.effects
}

func (p *puppet) expect(want Event) {
	p.t.Helper()
	if got := bustest.Next(p.t, p.events); got != want {
		p.t.Fatalf("the machine got %#v, want %#v", got, want)
	}
}

func (p *puppet) on(want Event, effects ...Effect) {
	p.t.Helper()
	p.expect(want)
	p.effects <- effects
}

func (p *puppet) exitOn(want Event) {
	p.t.Helper()
	reason := errors.New("the end")
	p.on(want, Exit{Err: reason})
	if err := bustest.Next(p.t, p.exited); !errors.Is(err, reason) {
		p.t.Fatalf("Run returned %v", err)
	}
}

func startPuppet(t *testing.T) *puppet {
	t.Helper()
	p := &puppet{t: t, server: bustest.NewServer(t), events: make(chan Event), effects: make(chan []Effect), exited: make(chan error, 1)}
	p.server.Start()
	var err error
	if p.loop, err = NewLoop[string](p.server.Connect(), slog.New(slog.DiscardHandler), protocol.ToEveryone); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	p.stop = stop
	go func() { p.exited <- p.loop.Run(ctx, p, "env") }()
	return p
}

func TestALoopPerformsEachKindOfEffect(t *testing.T) {
	p := startPuppet(t)
	p.on(Connection{Up: true}, Send{To: protocol.ToEveryone, Message: protocol.RollCall{Epoch: 1}})
	var commanded string
	p.on(Received{Message: protocol.RollCall{Epoch: 1}},
		Command[string](func(env string) { commanded = env }),
		Call[string](func(_ context.Context, env string) Event { return note(commanded + " then " + env) }))
	p.on(note("env then env"))
	p.server.Stop()
	p.exitOn(Connection{Up: false})
}

func TestTheEarliestWakeUpWinsAndTheNextCanBeLater(t *testing.T) {
	p := startPuppet(t)
	never := Wake{At: time.Now().Add(time.Hour)}
	p.on(Connection{Up: true}, never, Wake{At: time.Now()}, never)
	p.on(Tick{}, Wake{At: time.Now().Add(time.Millisecond)})
	p.exitOn(Tick{})
}

func TestShutdownLetsCallsRunUntilTheMachineExits(t *testing.T) {
	p := startPuppet(t)
	p.on(Connection{Up: true})
	p.stop()
	cancelled := false
	p.on(Shutdown{},
		Call[string](func(ctx context.Context, _ string) Event {
			if ctx.Err() != nil {
				return note("cancelled")
			}
			return note("released")
		}),
		Call[string](func(ctx context.Context, _ string) Event {
			<-ctx.Done()
			cancelled = errors.Is(ctx.Err(), context.Canceled)
			return note("too late")
		}))
	if p.exitOn(note("released")); !cancelled {
		t.Error("Run returned without ending its calls")
	}
	for range 2 * cap(p.loop.events) {
		p.loop.Post(note("nobody listens, and nothing blocks"))
	}
}

func TestWhatHasArrivedGoesBeforeATick(t *testing.T) {
	p := startPuppet(t)
	p.expect(Connection{Up: true})
	const waiting = 100
	for range waiting {
		p.loop.Post(note("heartbeat"))
	}
	p.effects <- []Effect{Wake{At: time.Now()}}
	for range waiting {
		p.on(note("heartbeat"))
	}
	p.exitOn(Tick{})
}

func TestAMessageThatIsTooLargeComesBack(t *testing.T) {
	p := startPuppet(t)
	large := protocol.Verdict{Reason: strings.Repeat("x", 1<<20)}
	encoded, err := protocol.Encode(large)
	if err != nil {
		t.Fatal(err)
	}
	p.on(Connection{Up: true}, Send{To: protocol.ToDispatchers, Message: large})
	p.exitOn(Oversized{To: protocol.ToDispatchers, Message: large, Size: len(encoded), Limit: 1 << 20})
}
