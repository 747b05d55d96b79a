package jetstream

import (
	"encoding/json"
	"errors"
	"time"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

const positionVersion = 1

// position is a stored format.
type position struct {
	Version int `json:"version"`
	// Created tells a stream from a later one of its name.
	Created time.Time `json:"created"`
	// Sequence is the highest up to which the split has nothing left to read.
	Sequence uint64 `json:"sequence"`
	// Forgiven is the highest message that had been deleted when the job began. No deletion up to it is a loss.
	Forgiven uint64 `json:"forgiven,omitempty"`
}

func (p position) encode() []byte {
	p.Version = positionVersion
	encoded, _ := json.Marshal(p) // Only a time that decodePosition refuses can fail.
	return encoded
}

func decodePosition(encoded []byte) (p position, err error) {
	if err := connector.RefuseNewer("the JetStream source's saved position", versionOf(encoded), positionVersion); err != nil {
		return p, err
	}
	// Go reads some times that it cannot write.
	if json.Unmarshal(encoded, &p) != nil || p.Version != positionVersion || p.encode() == nil {
		return p, connector.Permanent(errors.New("the saved position is not one that this version's JetStream source wrote; " +
			"resume with the version that saved it, or start the vertex afresh with --drop-state"))
	}
	return p, nil
}

// versionOf reads the version of a stored document alone, since a newer one's other fields may not decode. It is 0 if there is none.
func versionOf(encoded []byte) int {
	var header struct {
		Version int `json:"version"`
	}
	_ = json.Unmarshal(encoded, &header)
	return header.Version
}
