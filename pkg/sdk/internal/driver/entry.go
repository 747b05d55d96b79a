// Package driver runs users' code, for the engine and for sdktest alike, so that the two cannot differ.
//
// The engine cannot import this package. It gets an [Entry] from a registration, and names
// none of the types here: what it passes is of built-in types, or meets an interface.
//
// Users' code is called only through [Entry.guard], so a panic in it comes out as an error.
package driver

import (
	"fmt"

	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// Entry is a registration. Of its three constructors, the one for its Kind is set.
type Entry struct {
	// Kind is "process", "source" or "sink".
	Kind, Name string

	NewFunction func(*Setup) (Function, error)
	NewSource   func(*Setup) (Source, error)
	NewSink     func(*Setup) (Sink, error)
}

func (e *Entry) String() string {
	if e.Kind == "process" {
		return fmt.Sprintf("function %q", e.Name)
	}
	return fmt.Sprintf("%s %q", e.Kind, e.Name)
}

// Setup is one use of an entry by a vertex. The host fills in what applies, and calls the Start method of the entry's kind.
type Setup struct {
	Options       map[string]string
	Input, Output []record.Column
	// Timed says that rows have an event time.
	Timed bool

	// Store is nil without key-by. Key describes the key's parts.
	Store Store
	Key   []record.Column
	// Watermark is the highest that the restored state has seen.
	Watermark int64
	// SurvivesErrors says that the job goes on after a call has failed, so that its writes must be undone.
	SurvivesErrors bool
	// VerifiesState asks for each value to be decoded again as it is stored.
	VerifiesState bool

	entry       *Entry
	started     bool
	optionsRead bool
	names       map[string]bool
	keys        []*record.Binding
	state       State
}

// Setup returns an empty setup.
func (e *Entry) Setup() *Setup { return &Setup{entry: e, names: map[string]bool{}} }

// construct runs a user's constructor. Its errors fail the job unless they say otherwise.
func (s *Setup) construct(constructor func() error) error {
	err := s.entry.guard(func() error {
		err := constructor()
		if err == nil && !s.optionsRead {
			err = s.ReadOptions(&struct{}{})
		}
		return err
	})
	s.started = true
	return orPermanent(err)
}

func (s *Setup) mustBeKeyed(what string) {
	switch {
	case s.started:
		Faultf("%s is declared after the constructor has returned; declare it there", what)
	case s.entry.NewFunction == nil:
		Faultf("%s is declared by a %s; only a process function has a key and state", what, s.entry.Kind)
	case s.Store == nil:
		Faultf("%s needs a key; give the vertex a key-by", what)
	}
}

// DeclareKey has target set to the key before each call.
func (s *Setup) DeclareKey(target any) *State {
	s.mustBeKeyed("NewKey")
	binding, err := record.Key(target, s.Key)
	if err != nil {
		Faultf("%w", err)
	}
	s.keys = append(s.keys, binding)
	return &s.state
}

// DeclareState reserves a name.
func (s *Setup) DeclareState(name string) Named {
	const maxLength = 255
	s.mustBeKeyed(fmt.Sprintf("state %q", name))
	if name == "" || len(name) > maxLength || s.names[name] {
		Faultf("state %q needs another name: one of 1 to %d bytes, which no other state of the function has", name, maxLength)
	}
	s.names[name] = true
	return Named{state: &s.state, name: []byte(name)}
}
