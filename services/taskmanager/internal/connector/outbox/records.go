package outbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// A commit is a stored format. Its numbers are unsigned varints, and each text or record follows its length:
//
//	commitMagic | job | run token | vertex | subtask | deployment | records before it | record...
const commitMagic = "neap-outbox-1\x00"

// commitVersion is the number in commitMagic.
const commitVersion = 1

// Records collects encoded rows in one buffer.
type Records struct {
	data  []byte
	count int
}

// Add copies the concatenation of some pieces as one record.
func (r *Records) Add(pieces ...[]byte) {
	length := 0
	for _, piece := range pieces {
		length += len(piece)
	}
	r.data = binary.AppendUvarint(r.data, uint64(length))
	for _, piece := range pieces {
		r.data = append(r.data, piece...)
	}
	r.count++
}

func (r *Records) empty() {
	const keptBuffer = 1 << 20
	if *r = (Records{data: r.data[:0]}); cap(r.data) > keptBuffer {
		r.data = nil
	}
}

// List returns the records, which share the buffer.
func (r *Records) List() [][]byte { return (&commitReader{rest: r.data}).records() }

func encodeCommit(lane Lane, from Mark, records *Records) []byte {
	var head Records
	for _, text := range []string{string(lane.Run.Job), lane.Run.Token, lane.Vertex} {
		head.Add([]byte(text))
	}
	for _, number := range []uint64{uint64(lane.Subtask), uint64(from.Deployment), uint64(from.Records)} {
		head.data = binary.AppendUvarint(head.data, number)
	}
	return bytes.Join([][]byte{[]byte(commitMagic), head.data, records.data}, nil)
}

func decodeCommit(commit []byte) (Parcel, error) {
	rest, ours := bytes.CutPrefix(commit, []byte(commitMagic))
	r := commitReader{rest: rest}
	parcel := Parcel{
		Lane:    Lane{Run: protocol.Run{Job: protocol.JobID(r.piece()), Token: string(r.piece())}, Vertex: string(r.piece()), Subtask: int(r.number())},
		From:    Mark{Deployment: protocol.DeploymentID(r.number()), Records: int64(r.number())},
		Records: r.records(),
	}
	if !ours || r.broken {
		var version int
		_, _ = fmt.Fscanf(bytes.NewReader(commit), "neap-outbox-%d", &version) // Another connector's commit has none.
		if err := connector.RefuseNewer("the checkpoint's output", version, commitVersion); err != nil {
			return Parcel{}, err
		}
		return Parcel{}, connector.Permanent(errors.New("the checkpoint lists output that this sink did not write; " +
			"resume with the version and the kind of sink that saved it, or give the vertex a new id"))
	}
	return parcel, nil
}

type commitReader struct {
	rest   []byte
	broken bool
}

func (r *commitReader) number() uint64 {
	number, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.rest, r.broken = nil, true
		return 0
	}
	r.rest = r.rest[size:]
	return number
}

func (r *commitReader) piece() (piece []byte) {
	if length := r.number(); length <= uint64(len(r.rest)) {
		piece, r.rest = r.rest[:length:length], r.rest[length:]
	} else {
		r.rest, r.broken = nil, true
	}
	return piece
}

func (r *commitReader) records() (records [][]byte) {
	for len(r.rest) > 0 {
		records = append(records, r.piece())
	}
	return records
}
