package machine

import (
	"log/slog"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// Turn is one step in the making: its time, and the effects so far.
// A machine's parts share one, so that their effects stay in order.
type Turn struct {
	Now     time.Time
	effects []Effect
	wakeAt  time.Time
}

// Do adds an effect.
func (t *Turn) Do(effect Effect) { t.effects = append(t.effects, effect) }

// Send adds a message.
func (t *Turn) Send(to protocol.Subject, message protocol.Message) {
	t.Do(Send{To: to, Message: message})
}

// Info adds a log line about normal operation.
func (t *Turn) Info(message string, attrs ...slog.Attr) {
	t.Do(Log{Level: slog.LevelInfo, Message: message, Attrs: attrs})
}

// Warn adds a log line about a fault.
func (t *Turn) Warn(message string, attrs ...slog.Attr) {
	t.Do(Log{Level: slog.LevelWarn, Message: message, Attrs: attrs})
}

// WakeAt asks for a Tick no later than at. The zero time asks for nothing.
func (t *Turn) WakeAt(at time.Time) { t.wakeAt = Earliest(t.wakeAt, at) }

// Due reports whether a deadline has come. If not, it asks for a Tick when it does.
func (t *Turn) Due(deadline time.Time) bool {
	if t.Now.Before(deadline) {
		t.WakeAt(deadline)
		return false
	}
	return true
}

// Every reports whether a periodic duty is due, and keeps *next and the wake-up for the one after.
func (t *Turn) Every(next *time.Time, period time.Duration) bool {
	if !t.Due(*next) {
		return false
	}
	*next = t.Now.Add(period)
	t.WakeAt(*next)
	return true
}

// Track runs part of a turn, and returns the earliest wake-up that this part asked for.
func (t *Turn) Track(part func()) time.Time {
	before := t.wakeAt
	t.wakeAt = time.Time{}
	part()
	asked := t.wakeAt
	t.WakeAt(before)
	return asked
}

// Finish returns the turn's effects and makes the Turn ready for the next.
func (t *Turn) Finish() []Effect {
	if !t.wakeAt.IsZero() {
		t.Do(Wake{At: t.wakeAt})
	}
	effects := t.effects
	t.effects, t.wakeAt = nil, time.Time{}
	return effects
}

// Earliest returns the earlier of two deadlines, where the zero time means none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}

// Attr makes a log attribute of any string-like value, such as an id.
func Attr[T ~string](key string, value T) slog.Attr { return slog.String(key, string(value)) }
