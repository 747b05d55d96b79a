package protocol

import (
	"encoding/json"
	"fmt"
)

// Version is the version of the control messages and of the data connections.
const Version = 1

// Subject is a NATS subject.
type Subject string

// The subjects that every replica of a service listens on.
const (
	ToDispatchers Subject = "neap.dispatchers"
	ToJobMasters  Subject = "neap.jobmasters"
	ToEveryone    Subject = "neap.everyone"
)

// ToTaskManager returns one taskmanager's subject.
func ToTaskManager(id TaskManagerID) Subject { return Subject("neap.taskmanager." + id) }

// Message is anything that the services send each other.
type Message interface{ kind() string }

func (Submit) kind() string       { return "submit" }
func (Cancel) kind() string       { return "cancel" }
func (Operate) kind() string      { return "operate" }
func (Require) kind() string      { return "require" }
func (Describe) kind() string     { return "describe" }
func (Verdict) kind() string      { return "verdict" }
func (Cluster) kind() string      { return "cluster" }
func (RollCall) kind() string     { return "roll-call" }
func (Announcement) kind() string { return "announcement" }
func (Farewell) kind() string     { return "farewell" }
func (Eviction) kind() string     { return "eviction" }
func (Presence) kind() string     { return "presence" }
func (Assignment) kind() string   { return "assignment" }
func (Demand) kind() string       { return "demand" }
func (Directive) kind() string    { return "directive" }
func (Report) kind() string       { return "report" }
func (Sample) kind() string       { return "sample" }
func (Inspect) kind() string      { return "inspect" }
func (Activity) kind() string     { return "activity" }
func (AskAdvice) kind() string    { return "ask-advice" }
func (Advice) kind() string       { return "advice" }

var decoders = map[string]func([]byte) (Message, error){
	Submit{}.kind():       decodeAs[Submit],
	Cancel{}.kind():       decodeAs[Cancel],
	Operate{}.kind():      decodeAs[Operate],
	Require{}.kind():      decodeAs[Require],
	Describe{}.kind():     decodeAs[Describe],
	Verdict{}.kind():      decodeAs[Verdict],
	Cluster{}.kind():      decodeAs[Cluster],
	RollCall{}.kind():     decodeAs[RollCall],
	Announcement{}.kind(): decodeAs[Announcement],
	Farewell{}.kind():     decodeAs[Farewell],
	Eviction{}.kind():     decodeAs[Eviction],
	Presence{}.kind():     decodeAs[Presence],
	Assignment{}.kind():   decodeAs[Assignment],
	Demand{}.kind():       decodeAs[Demand],
	Directive{}.kind():    decodeAs[Directive],
	Report{}.kind():       decodeAs[Report],
	Sample{}.kind():       decodeAs[Sample],
	Inspect{}.kind():      decodeAs[Inspect],
	Activity{}.kind():     decodeAs[Activity],
	AskAdvice{}.kind():    decodeAs[AskAdvice],
	Advice{}.kind():       decodeAs[Advice],

	FindArtifact{}.kind():  decodeAs[FindArtifact],
	ArtifactChunk{}.kind(): decodeAs[ArtifactChunk],
	AbandonUpload{}.kind(): decodeAs[AbandonUpload],
	Receipt{}.kind():       decodeAs[Receipt],
}

func decodeAs[M Message](body []byte) (Message, error) {
	var message M
	err := json.Unmarshal(body, &message)
	return message, err
}

type envelope[Body any] struct {
	Version int    `json:"v"`
	Kind    string `json:"kind"`
	Body    Body   `json:"body"`
}

// Encode returns a message's bytes.
func Encode(message Message) ([]byte, error) {
	return json.Marshal(envelope[Message]{Version: Version, Kind: message.kind(), Body: message})
}

// Decode reads what Encode wrote. It refuses another version by name.
func Decode(data []byte) (Message, error) {
	var e envelope[json.RawMessage]
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, fmt.Errorf("not a Neap message: %w", err)
	}
	if e.Version != Version {
		return nil, fmt.Errorf("a %q message has protocol version %d but this process speaks version %d; "+
			"run the same release of every service", e.Kind, e.Version, Version)
	}
	decode, known := decoders[e.Kind]
	if !known {
		return nil, fmt.Errorf("unknown kind of message %q", e.Kind)
	}
	message, err := decode(e.Body)
	if err != nil {
		return nil, fmt.Errorf("malformed %q message: %w", e.Kind, err)
	}
	return message, nil
}
