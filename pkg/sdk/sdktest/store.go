package sdktest

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

type recordID struct {
	key, name string
	tag       uint8
	number    int64
}

type timer struct {
	due, note int64
	key       string
}

func (t timer) compare(other timer) int {
	return cmp.Or(cmp.Compare(t.due, other.due), strings.Compare(t.key, other.key))
}

// store is the driver's Store.
type store struct {
	key     string
	records map[recordID][]byte
	// timers is by whether they run on event time. Each list is in order.
	timers map[bool][]timer
}

func newStore() *store { return &store{records: map[recordID][]byte{}, timers: map[bool][]timer{}} }

func (s *store) id(tag uint8, number int64, name []byte) recordID {
	return recordID{key: s.key, name: string(name), tag: tag, number: number}
}

func (s *store) Get(tag uint8, number int64, name []byte) ([]byte, bool) {
	value, found := s.records[s.id(tag, number, name)]
	return value, found
}

func (s *store) Put(tag uint8, number int64, name, value []byte) {
	s.records[s.id(tag, number, name)] = bytes.Clone(value)
}

func (s *store) Delete(tag uint8, number int64, name []byte) {
	delete(s.records, s.id(tag, number, name))
}

func (s *store) AddTimer(eventTime bool, due, note int64) {
	t := timer{due: due, note: note, key: s.key}
	if at, found := slices.BinarySearchFunc(s.timers[eventTime], t, timer.compare); !found {
		s.timers[eventTime] = slices.Insert(s.timers[eventTime], at, t)
	}
}

func (s *store) RemoveTimer(eventTime bool, due int64) {
	if at, found := slices.BinarySearchFunc(s.timers[eventTime], timer{due: due, key: s.key}, timer.compare); found {
		s.timers[eventTime] = slices.Delete(s.timers[eventTime], at, at+1)
	}
}

func (s *store) TakeTimer(eventTime bool, until int64) (key []byte, due, note int64, found bool) {
	timers := s.timers[eventTime]
	if len(timers) == 0 || timers[0].due > until {
		return nil, 0, 0, false
	}
	s.key, s.timers[eventTime] = timers[0].key, timers[1:]
	return []byte(s.key), timers[0].due, timers[0].note, true
}

func (s *store) keys() int {
	keys := map[string]bool{}
	for id := range s.records {
		keys[id.key] = true
	}
	for _, t := range slices.Concat(s.timers[true], s.timers[false]) {
		keys[t.key] = true
	}
	return len(keys)
}
