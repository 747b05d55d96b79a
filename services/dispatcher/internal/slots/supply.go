package slots

import (
	"cmp"
	"slices"
)

// supply keeps count of the slots promised to each kind, and says whether more can be.
// A promise is not tied to a pool: it moves to another if that makes room for a new one.
type supply struct {
	// These are by pool. searched holds the number of the latest search to have come by.
	unpromised, searched []int
	users                [][]*promise
	accounts             []account

	// undo lists the changes of the present take, and reached the kinds of its latest search.
	undo     []change
	reached  []*account
	searches int
}

// account is one kind's promises, one for each of its pools.
type account struct {
	promises []*promise
	// full counts the leading promises whose pools are known to have nothing unpromised.
	full int
	// most is an upper bound on what more the kind can get. It spares searches that would fail.
	most int

	// In the search numbered search, the kind was reached in order to move a slot from gives to takes.
	search       int
	gives, takes *promise
}

type promise struct {
	to          *account
	pool, slots int
}

type change struct {
	count *int
	by    int
}

func supplyOf(t topology) *supply {
	s := &supply{searched: make([]int, len(t.pools)), users: make([][]*promise, len(t.pools)), accounts: make([]account, len(t.kinds))}
	for _, p := range t.pools {
		s.unpromised = append(s.unpromised, p.size)
	}
	// The kinds with most choice are asked first to make room.
	for _, k := range slices.SortedStableFunc(slices.Values(t.kinds), func(a, b *kind) int { return cmp.Compare(len(b.pools), len(a.pools)) }) {
		a := &s.accounts[k.index]
		for _, p := range k.pools {
			promised := &promise{to: a, pool: p.index}
			a.promises, a.most = append(a.promises, promised), a.most+p.size
			s.users[p.index] = append(s.users[p.index], promised)
		}
	}
	return s
}

// take promises a kind some more slots, or none if they do not all fit.
func (s *supply) take(k *kind, slots int) bool {
	a := &s.accounts[k.index]
	if slots > a.most {
		return false
	}
	s.undo = s.undo[:0]
	for taken := range slots {
		if s.takeOne(a) {
			continue
		}
		s.rollBack()
		// Had any of these kinds room for more, it could have made room for this one.
		for _, other := range s.reached {
			other.most = min(other.most, taken)
		}
		return false
	}
	a.most -= slots
	return true
}

// room returns how many of some slots a kind could be promised.
func (s *supply) room(k *kind, slots int) (fit int) {
	a := &s.accounts[k.index]
	s.undo = s.undo[:0]
	for fit < min(slots, a.most) && s.takeOne(a) {
		fit++
	}
	s.rollBack()
	return fit
}

func (s *supply) rollBack() {
	for _, c := range s.undo {
		*c.count -= c.by
	}
}

// takeOne searches breadth-first for a chain of kinds, each making room for the one before.
func (s *supply) takeOne(first *account) bool {
	s.searches++
	s.reached = s.reached[:0]
	if s.reach(first, nil, nil) {
		return true
	}
	for i := 0; i < len(s.reached); i++ { //nolint:intrange // The list grows meanwhile.
		for _, takes := range s.reached[i].promises {
			if s.searched[takes.pool] == s.searches {
				continue
			}
			s.searched[takes.pool] = s.searches
			for _, gives := range s.users[takes.pool] {
				if other := gives.to; gives.slots > 0 && other.most > 0 && other.search != s.searches && s.reach(other, gives, takes) {
					return true
				}
			}
		}
	}
	return false
}

// reach adds a kind to the search. If one of its pools has room, it moves the whole chain along.
func (s *supply) reach(a *account, gives, takes *promise) bool {
	a.search, a.gives, a.takes = s.searches, gives, takes
	s.reached = append(s.reached, a)
	for a.full < len(a.promises) && s.unpromised[a.promises[a.full].pool] == 0 {
		s.add(&a.full, 1)
	}
	if a.full == len(a.promises) {
		return false
	}
	s.add(&s.unpromised[a.promises[a.full].pool], -1)
	s.add(&a.promises[a.full].slots, 1)
	for ; a.gives != nil; a = a.takes.to {
		s.add(&a.gives.slots, -1)
		s.add(&a.takes.slots, 1)
	}
	return true
}

func (s *supply) add(count *int, by int) {
	*count += by
	s.undo = append(s.undo, change{count, by})
}
