package kafka

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// partition is a split.
type partition struct {
	topic  string
	number int32
}

func (p partition) split() string { return p.topic + "/" + strconv.Itoa(int(p.number)) }

func (p partition) String() string { return fmt.Sprintf("topic %s, partition %d", p.topic, p.number) }

func parseSplit(split string) (partition, error) {
	name, digits, _ := strings.Cut(split, "/")
	number, err := strconv.ParseUint(digits, 10, 31)
	if err != nil {
		return partition{}, foreignState(fmt.Sprintf("the split %q", split))
	}
	return partition{topic: name, number: int32(number)}, nil
}

// Kafka asks for the ends of a partition by these times.
const (
	latest   = -1
	earliest = -2
)

const noEpoch = -1

// position is where reading goes on. Its stored form is big-endian:
//
//	positionVersion (1 byte) | offset (8) | epoch (4) | topic id (16)
type position struct {
	// offset may be earliest.
	offset int64
	// epoch is that of the leader that wrote the message before offset, or noEpoch.
	epoch   int32
	topicID topicID
}

const (
	positionVersion = 1
	positionSize    = 1 + 8 + 4 + len(topicID{})
)

func earliestOf(id topicID) position { return position{offset: earliest, epoch: noEpoch, topicID: id} }

func (p position) encode() []byte {
	data := append(make([]byte, 0, positionSize), positionVersion)
	data = binary.BigEndian.AppendUint64(data, uint64(p.offset))
	data = binary.BigEndian.AppendUint32(data, uint32(p.epoch))
	return append(data, p.topicID[:]...)
}

func decodePosition(of partition, data []byte) (position, error) {
	if err := connector.RefuseNewer("the saved position in "+of.String(), connector.VersionAfter("", data), positionVersion); err != nil {
		return position{}, err
	}
	if len(data) != positionSize || data[0] != positionVersion {
		return position{}, foreignState("the position in " + of.String())
	}
	return position{
		offset: int64(binary.BigEndian.Uint64(data[1:])), epoch: int32(binary.BigEndian.Uint32(data[9:])), topicID: topicID(data[13:]),
	}, nil
}

func foreignState(what string) error {
	return connector.Permanent(fmt.Errorf("%s was not saved by this version's Kafka source; "+
		"resume with the version and the kind of source that saved it, or give the vertex a new id", what))
}
