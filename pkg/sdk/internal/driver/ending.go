package driver

import (
	"fmt"
	"slices"
)

const (
	setAfterTheEnd = 1
	// followUps is how long a chain one timer may start after the end of the input.
	followUps = 100
)

// ending bounds the timers that are set after the end of the input, which are all due at once. Dropping
// them all would lose results, since a timer often sets the next: to put off a timeout, or to work through a buffer.
//
// So each earlier timer that sets another earns its key followUps, and each call that sets any costs one. A call
// is free if it leaves the key's state smaller than it has been since the end, which cannot go on for ever.
type ending struct {
	keys   map[string]*allowance
	warned bool
}

type allowance struct {
	left int
	// size and least are relative to the key's size when it first set a timer.
	size, least int
}

// mayFollowUp is asked after each call that succeeds.
func (r *Runner) mayFollowUp() bool {
	e := &r.timers.ending
	sets := slices.ContainsFunc(r.timers.changes, func(c timerChange) bool { return c.eventTime && !c.cancel })
	a := e.keys[string(r.key)]
	if a == nil {
		if !sets {
			return false
		}
		if a = new(allowance); e.keys == nil {
			e.keys = map[string]*allowance{}
		}
		e.keys[string(r.key)] = a
	}
	shrank := false
	if a.size += r.growth; a.size < a.least {
		a.least, shrank = a.size, true
	}
	switch {
	case !sets:
		return false
	case r.timers.current.note != setAfterTheEnd:
		a.left += followUps - 1
		return true
	case shrank:
		return true
	case a.left > 0:
		a.left--
		return true
	case !e.warned:
		e.warned = true
		r.Warn(fmt.Sprintf("%s keeps setting timers after the end of its input, and they are dropped; have it stop when Context.Ended is true", r.setup.entry))
	}
	return false
}
