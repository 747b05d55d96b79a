package sim

import (
	"errors"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
	"github.com/neap-stream/neap/internal/store/memory"
)

var (
	errRefused = errors.New("the database is away")
	errNoReply = errors.New("the database did not answer")
)

// database is the real in-memory store, on true time.
type database struct {
	*memory.Store
	// newest holds each lease's highest epoch, apart from the store's own record of it.
	newest map[store.Lease]protocol.Epoch
}

func newDatabase(w *world) *database {
	return &database{Store: memory.New(func() time.Time { return genesis.Add(w.now) }), newest: map[store.Lease]protocol.Epoch{}}
}

// session is one master's unreliable way to the database.
type session struct{ *process }

var _ store.Store = session{}

// ask makes a call that may fail before it takes effect, after, or long before.
func ask[T any](s session, call func(*database) (T, error)) (none T, err error) {
	w := s.w
	s.stall()
	switch {
	case s.dead || s.offDatabase || w.chance(w.weather.refusal):
		return none, errRefused
	case w.chance(w.weather.lateWrite):
		w.reach("late call")
		w.after(w.spell(), func() { _, _ = call(w.database) }) // Nobody waits for the answer.
		return none, errNoReply
	case w.chance(w.weather.lostReply):
		w.reach("lost reply")
		_, _ = call(w.database) // The answer is what gets lost.
		return none, errNoReply
	}
	return call(w.database)
}

// tell is ask for a call with no answer.
func (s session) tell(call func(*database) error) error {
	_, err := ask(s, func(db *database) (struct{}, error) { return struct{}{}, call(db) })
	return err
}

// write makes a fenced call. If it lands, its epoch is checked and landed tells the ledger.
func (s session) write(fence store.Fence, call func(*database, store.Fence) error, landed func(*ledger)) error {
	w := s.w
	s.stallWrite()
	return s.tell(func(db *database) error {
		newest, shown := db.newest[fence.Lease], fence
		if w.options.Flaw == NoFencing {
			shown.Epoch = newest
		}
		if err := call(db, shown); err != nil {
			if errors.Is(err, store.ErrFenced) {
				s.suffer("write fenced off")
			}
			return err
		}
		if fence.Epoch != newest {
			w.violate(OneLeader, "a write of %s under epoch %d of %s has landed after epoch %d was acquired", s.name, fence.Epoch, fence.Lease, newest)
		}
		landed(w.ledger)
		if !s.dead && w.chance(w.weather.ambush) {
			pick(w, s.crash, s.freeze)()
		}
		return nil
	})
}
