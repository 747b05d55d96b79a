package chaos

import (
	"errors"
	"fmt"
	"time"

	"github.com/neap-stream/neap/tests/harness/compose"
)

type kind string

const (
	kill       kind = "kill"
	stop       kind = "stop"
	pause      kind = "pause"
	disconnect kind = "disconnect"
	// Scaling stops or starts a taskmanager, and is not undone.
	scaleIn  kind = "scale-in"
	scaleOut kind = "scale-out"
)

type fault struct {
	kind   kind
	target compose.Container
	// after counts from the start of the round.
	after, lasts time.Duration
}

func (f fault) String() string {
	if f.lasts == 0 {
		return fmt.Sprintf("(%s %s at %s)", f.kind, f.target.Name, f.after)
	}
	return fmt.Sprintf("(%s %s at %s for %s)", f.kind, f.target.Name, f.after, f.lasts)
}

// inject returns when the fault is over. moved says that the target was reconnected at a new address.
func (f fault) inject() (moved bool, err error) {
	time.Sleep(f.after)
	switch c := f.target; f.kind {
	case kill:
		return false, f.hold(c.Kill, c.Start)
	case stop:
		return false, f.hold(c.Stop, c.Start)
	case pause:
		return false, f.hold(c.Pause, c.Unpause)
	case scaleIn:
		return false, c.Stop()
	case scaleOut:
		return false, c.Start()
	default:
		before, errBefore := c.Address()
		err := f.hold(c.Disconnect, c.Connect)
		after, errAfter := c.Address()
		return before != after, errors.Join(errBefore, err, errAfter)
	}
}

func (f fault) hold(begin, end func() error) error {
	if err := begin(); err != nil {
		return err
	}
	time.Sleep(f.lasts)
	return end()
}
