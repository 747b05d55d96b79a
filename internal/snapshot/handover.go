package snapshot

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
)

// A handover is what one taskmanager tells another at the cut of a live rescale. Its numbers are little-endian:
//
//	FormatVersion u32 | the length of the list u32 | a JSON list of handedState | the data of the segments, in its order
const handoverHeaderSize = 8

type handedState struct {
	Vertex    string        `json:"vertex"`
	KeyGroups []handedGroup `json:"keyGroups,omitempty"`
	Splits    []Split       `json:"splits,omitempty"`
	HighWater *HighWater    `json:"highWater,omitempty"`
}

type handedGroup struct {
	Group int `json:"group"`
	// Segments has each one's sequence number and the length of its data, which is zero if that is left out.
	Segments [][2]uint64 `json:"segments"`
}

var errMalformedHandover = errors.New("the handover is malformed")

// EncodeHandover encodes the splits, high-water marks and key groups of some states, in at most limit bytes.
// A segment may have no data.
func EncodeHandover(states []State, limit int) ([]byte, error) {
	var pieces [][]byte
	size, list := handoverHeaderSize, make([]handedState, len(states))
	for i, state := range states {
		list[i] = handedState{Vertex: state.Vertex, Splits: state.Splits, HighWater: state.HighWater}
		for _, group := range state.KeyGroups {
			handed := handedGroup{Group: group.Group}
			for _, segment := range group.Segments {
				handed.Segments = append(handed.Segments, [2]uint64{segment.Sequence, uint64(len(segment.Data))})
				pieces, size = append(pieces, segment.Data), size+len(segment.Data)
			}
			list[i].KeyGroups = append(list[i].KeyGroups, handed)
		}
	}
	encoded, err := json.Marshal(list)
	if err != nil {
		return nil, err
	}
	if size += len(encoded); size > limit {
		return nil, fmt.Errorf("the handover takes %d bytes, and the limit is %d", size, limit)
	}
	le := binary.LittleEndian
	message := append(le.AppendUint32(le.AppendUint32(make([]byte, 0, size), FormatVersion), uint32(len(encoded))), encoded...)
	for _, piece := range pieces {
		message = append(message, piece...)
	}
	return message, nil
}

// DecodeHandover returns states that share nothing with the message.
func DecodeHandover(message []byte) ([]State, error) {
	if len(message) < handoverHeaderSize {
		return nil, errMalformedHandover
	}
	version, length, rest := binary.LittleEndian.Uint32(message), uint64(binary.LittleEndian.Uint32(message[4:])), message[handoverHeaderSize:]
	if version > FormatVersion {
		return nil, errors.New("the handover " + tooNew(int(version)))
	}
	var list []handedState
	if length > uint64(len(rest)) || json.Unmarshal(rest[:length], &list) != nil {
		return nil, errMalformedHandover
	}
	rest, states := rest[length:], make([]State, len(list))
	for i, handed := range list {
		states[i] = State{Vertex: handed.Vertex, Splits: handed.Splits, HighWater: handed.HighWater}
		for _, group := range handed.KeyGroups {
			log := KeyGroup{Group: group.Group, Segments: make([]Segment, len(group.Segments))}
			for j, segment := range group.Segments {
				if log.Segments[j].Sequence, length = segment[0], segment[1]; length > uint64(len(rest)) {
					return nil, errMalformedHandover
				}
				if length > 0 {
					log.Segments[j].Data, rest = bytes.Clone(rest[:length]), rest[length:]
				}
			}
			states[i].KeyGroups = append(states[i].KeyGroups, log)
		}
	}
	if len(rest) > 0 {
		return nil, errMalformedHandover
	}
	return states, nil
}

// Gather puts together the splits and high-water marks of a cut's handovers, as its checkpoint will. It has nothing else.
func Gather(states []State) *Checkpoint {
	c := &Checkpoint{index: newIndex()}
	for _, state := range states {
		vertex := c.index.vertex(state.Vertex)
		vertex.Splits = append(vertex.Splits, state.Splits...)
		vertex.merge(state.HighWater, protocol.RowCounts{})
	}
	return c
}
