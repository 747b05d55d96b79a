package machine

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/protocol"
)

// callTimeout turns a call that hangs into one whose outcome is unknown.
const callTimeout = 10 * time.Second

// Loop runs a Machine against the real clock and bus.
type Loop[Env any] struct {
	conn   *bus.Conn
	log    *slog.Logger
	events chan Event
	done   chan struct{}

	timer  *time.Timer
	wakeAt time.Time
	calls  sync.WaitGroup
}

// NewLoop returns a loop that hears the given subjects.
func NewLoop[Env any](conn *bus.Conn, log *slog.Logger, subjects ...protocol.Subject) (*Loop[Env], error) {
	l := &Loop[Env]{conn: conn, log: log, events: make(chan Event, 1024), done: make(chan struct{})}
	for _, subject := range subjects {
		err := conn.Subscribe(subject, func(message protocol.Message, replyTo protocol.Subject) {
			l.Post(Received{Message: message, ReplyTo: replyTo})
		})
		if err != nil {
			return nil, fmt.Errorf("subscribe to %s: %w", subject, err)
		}
	}
	return l, nil
}

// Post hands the machine an event. It must not be called from a Command.
func (l *Loop[Env]) Post(event Event) {
	select {
	case l.events <- event:
	case <-l.done:
	}
}

// Run steps the machine until it exits. The end of ctx only asks it to.
func (l *Loop[Env]) Run(ctx context.Context, m Machine, env Env) error {
	calling, stopCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer l.calls.Wait()
	defer close(l.done)
	defer stopCalls()
	l.timer = time.NewTimer(time.Hour)
	defer l.timer.Stop()

	shutdown := ctx.Done()
	var event Event = Connection{Up: l.conn.Check() == nil}
	for backlog := 0; ; {
		for _, effect := range m.Step(time.Now(), event) {
			if exit, ok := effect.(Exit); ok {
				return exit.Err
			}
			l.perform(calling, effect, env)
		}
		if backlog > 0 {
			backlog--
			event = l.backlogThenTick(backlog)
			continue
		}
		select {
		case event = <-l.events:
		case <-l.conn.Changed():
			event = Connection{Up: l.conn.Check() == nil}
		case <-shutdown:
			event, shutdown = Shutdown{}, nil
		case <-l.timer.C:
			// What has arrived goes first, so that a slow process does not take waiting heartbeats for silence.
			backlog = len(l.events)
			event = l.backlogThenTick(backlog)
		}
	}
}

func (l *Loop[Env]) backlogThenTick(backlog int) Event {
	if backlog > 0 {
		return <-l.events
	}
	l.wakeAt = time.Time{}
	return Tick{}
}

func (l *Loop[Env]) perform(ctx context.Context, effect Effect, env Env) {
	switch effect := effect.(type) {
	case Send:
		if size, limit := l.conn.Offer(effect.To, effect.Message); size > 0 {
			l.calls.Go(func() { l.Post(Oversized{To: effect.To, Message: effect.Message, Size: size, Limit: limit}) })
		}
	case Wake:
		if l.wakeAt.IsZero() || effect.At.Before(l.wakeAt) {
			l.wakeAt = effect.At
			l.timer.Reset(time.Until(effect.At))
		}
	case Log:
		l.log.LogAttrs(ctx, effect.Level, effect.Message, effect.Attrs...)
	case Command[Env]:
		effect(env)
	case Call[Env]:
		l.calls.Go(func() {
			limited, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			l.Post(effect(limited, env))
		})
	default:
		panic(fmt.Sprintf("machine: effect %T is not for this loop's environment", effect))
	}
}
