package function

import (
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

var errExited = connector.Permanent(errors.New(
	"a Go function called runtime.Goexit, as testing's Fatal and Skip do; it must return an error instead"))

// Shield runs work that may call a user's code, and returns an error if that calls runtime.Goexit.
// Nothing can stop a goroutine from exiting, so the work gets one of its own. A panic goes on in the caller's.
func Shield(work func() error) error {
	err, panicked := errExited, make(chan *relayedPanic)
	go func() {
		defer close(panicked)
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- &relayedPanic{cause: fmt.Sprint(cause), stack: string(debug.Stack())}
			}
		}()
		err = work()
	}()
	if p := <-panicked; p != nil {
		panic(p)
	}
	return err
}

// relayedPanic prints as its cause, and is logged with the stack that it arose on.
type relayedPanic struct{ cause, stack string }

func (p *relayedPanic) String() string       { return p.cause }
func (p *relayedPanic) LogValue() slog.Value { return slog.StringValue(p.cause + "\n" + p.stack) }
