package process

import (
	"encoding/binary"

	"github.com/neap-stream/neap/services/taskmanager/internal/state"
)

// A timer is a record of its own, numbered by its time, that holds its note. The driver has the lower tags.
const (
	eventTimerTag state.Tag = 16 + iota
	processingTimerTag
)

// store is the driver's Store.
type store struct {
	records *state.Store
	// key is that of the current row or timer.
	key state.Key
}

func (s *store) Get(tag uint8, number int64, name []byte) ([]byte, bool) {
	return s.records.Get(s.key.At(state.Tag(tag), number).Named(name))
}

func (s *store) Put(tag uint8, number int64, name, value []byte) {
	s.records.Find(s.key.At(state.Tag(tag), number).Named(name)).Put(value)
}

func (s *store) Delete(tag uint8, number int64, name []byte) {
	s.records.Find(s.key.At(state.Tag(tag), number).Named(name)).Delete()
}

func clockOf(eventTime bool) (state.Clock, state.Tag) {
	if eventTime {
		return state.EventTime, eventTimerTag
	}
	return state.ProcessingTime, processingTimerTag
}

func (s *store) AddTimer(eventTime bool, due, note int64) {
	clock, tag := clockOf(eventTime)
	if entry := s.records.Find(s.key.At(tag, due)); !entry.Found() {
		binary.LittleEndian.PutUint64(entry.Resize(8), uint64(note))
		entry.SetTimer(clock, due)
	}
}

func (s *store) RemoveTimer(eventTime bool, due int64) {
	_, tag := clockOf(eventTime)
	s.records.Find(s.key.At(tag, due)).Delete()
}

func (s *store) TakeTimer(eventTime bool, until int64) (key []byte, due, note int64, found bool) {
	clock, _ := clockOf(eventTime)
	entry := s.records.Due(clock, until)
	if entry == nil {
		return nil, 0, 0, false
	}
	s.key, note = entry.Key(), int64(binary.LittleEndian.Uint64(entry.Value()))
	entry.Delete()
	return s.key.Owner(), s.key.Number(), note, true
}
