//go:build ignore

// Command keyedcount is neap with the source, the function and the sink of the KeyedCount benchmark.
//
// It is built by its file name in the main module. The constraint keeps the dependencies of neap out of the tests' module.
package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"time"

	"github.com/neap-stream/neap/pkg/neap"
	"github.com/neap-stream/neap/pkg/sdk"
)

func main() {
	neap.Main(sdk.NewSource("sequence", newSequence), sdk.NewProcess("count", newCounter), sdk.NewSink("report", newReport))
}

type record struct{ Key, I int64 }

type result struct {
	I int64
	N uint32
}

const (
	splits  = 4
	scatter = 2654435761
)

// sequence is the records 0, 1, 2 and so on, of which split s has every fourth from s. One for each
// key is due at once, and the rest at a rate by the wall clock, so a backlog grows while the job is down.
type sequence struct{ Keys, Rate, StartMs int64 }

func newSequence(s *sdk.Setup) (sdk.Source[record], error) {
	var q sequence
	err := s.Options(&q)
	if err == nil && (q.Keys <= 0 || q.Keys%splits != 0) {
		err = fmt.Errorf("keys is %d; make it a positive multiple of %d, so that each key keeps to one split", q.Keys, splits)
	}
	return sdk.Source[record]{Splits: func() ([]string, error) { return []string{"0", "1", "2", "3"}, nil }, Open: q.open}, err
}

func (q sequence) dueSoFar() int64 {
	return q.Keys + max(0, time.Now().UnixMilli()-q.StartMs)*q.Rate/1000
}

func (q sequence) open(split string, position []byte) (sdk.Reader[record], error) {
	if len(position) == 0 {
		position = []byte(split)
	}
	next, err := strconv.ParseInt(string(position), 10, 64)
	var due int64
	return sdk.Reader[record]{
		Next: func() (record, error) {
			if next >= due {
				if due = q.dueSoFar(); next >= due {
					return record{}, sdk.ErrNothingYet
				}
			}
			r := record{Key: next % q.Keys * scatter % q.Keys, I: next}
			next += splits
			return r, nil
		},
		Position: func() []byte { return strconv.AppendInt(nil, next, 10) },
	}, sdk.Permanent(err)
}

type tally struct {
	N       uint32
	Payload []byte
}

func newCounter(s *sdk.Setup) (sdk.Process[record, result], error) {
	var options struct {
		Payload int
		// Work keeps a core busy for each record but a key's first, to overload the job.
		Work time.Duration
	}
	err := s.Options(&options)
	state := sdk.NewValue[tally](s, "tally")
	return sdk.Process[record, result]{OnRow: func(c *sdk.Context[result], r record) error {
		t, known := state.Get()
		if !known {
			t.Payload = noise(r.Key, options.Payload)
		} else if options.Work > 0 {
			spin(options.Work)
		}
		t.N++
		state.Set(t)
		c.Emit(result{I: r.I, N: t.N})
		return nil
	}}, err
}

func noise(seed int64, size int) []byte {
	random, bytes := rand.NewPCG(uint64(seed), scatter), make([]byte, 0, size)
	for len(bytes) < size {
		bytes = binary.LittleEndian.AppendUint64(bytes, random.Uint64())
	}
	return bytes[:size]
}

func spin(span time.Duration) {
	for began := time.Now(); time.Since(began) < span; {
	}
}

// A datagram is big-endian: u16 subtask and u16 parallelism, and then u64 i and u32 count for each result.
const (
	headerSize   = 4
	fullDatagram = headerSize + 1000*12
)

func newReport(s *sdk.Setup) (sdk.Sink[result], error) {
	var options struct{ Port int }
	err := s.Options(&options)
	to := &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: options.Port}
	return sdk.Sink[result]{Open: func(subtask sdk.Subtask) (sdk.Writer[result], error) { return openReport(to, subtask) }}, err
}

func openReport(to *net.UDPAddr, subtask sdk.Subtask) (sdk.Writer[result], error) {
	if subtask.Index >= subtask.Parallelism {
		return sdk.Writer[result]{}, sdk.Permanent(errors.New("the subtask was not told its parallelism"))
	}
	socket, err := net.DialUDP("udp", nil, to)
	if err != nil {
		return sdk.Writer[result]{}, err
	}
	datagram := binary.BigEndian.AppendUint16(make([]byte, 0, fullDatagram), uint16(subtask.Index))
	datagram = binary.BigEndian.AppendUint16(datagram, uint16(subtask.Parallelism))
	send := func() (err error) {
		if len(datagram) > headerSize {
			_, err = socket.Write(datagram)
			datagram = datagram[:headerSize]
		}
		return err
	}
	write := func(r result) error {
		datagram = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(datagram, uint64(r.I)), r.N)
		if len(datagram) == fullDatagram {
			return send()
		}
		return nil
	}
	return sdk.Writer[result]{Write: write, EndBatch: send, Close: socket.Close}, nil
}
