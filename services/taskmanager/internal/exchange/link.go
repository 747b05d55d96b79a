package exchange

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"sync"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/protocol"
)

// A frame is little-endian, and versioned by protocol.Version:
//
//	kind u8 | edge u32 | producer u16 | consumer u16 | payload length u32 | payload
type frameKind uint8

const (
	rowsFrame     frameKind = iota + 1 // watermark i64, flow u8, then a batch
	progressFrame                      // watermark i64, flow u8
	barrierFrame                       // checkpoint i64, base i64, cut i64, warming u8
	ackFrame                           // nothing; it travels from consumer to producer
	handoverFrame                      // a handover, on a connection of its own
	partialsFrame                      // as a rowsFrame

	frameHeaderSize = 13
	progressSize    = 9
	barrierSize     = 25
	// maxPayload has room for the largest row behind a batch that is nearly full.
	maxPayload = batch.MaxRowSize + 2*maxBatchBytes
)

var errMalformedFrame = errors.New("malformed frame")

// channelID names a channel within a deployment.
type channelID struct {
	edge               uint32
	producer, consumer uint16
}

// link is a connection that carries all the channels from one taskmanager to another, and their
// acknowledgements back. Frames queue in memory, which credits bound, so that sending never blocks.
type link struct {
	peer   protocol.Slot
	queued chan struct{}

	mu     sync.Mutex
	frames []byte
}

func newLink(peer protocol.Slot) *link { return &link{peer: peer, queued: make(chan struct{}, 1)} }

func (l *link) sendItem(id channelID, it item) {
	switch {
	case it.isBarrier():
		l.send(barrierFrame, id, func(dst []byte) []byte { return appendBarrier(dst, it.barrier) })
	case it.rows == nil:
		l.send(progressFrame, id, func(dst []byte) []byte { return appendProgress(dst, it.progress) })
	default:
		kind := rowsFrame
		if it.partial {
			kind = partialsFrame
		}
		l.send(kind, id, func(dst []byte) []byte { return it.rows.Marshal(appendProgress(dst, it.progress)) })
	}
}

// appendBarrier leaves out what only a source acts on.
func appendBarrier(dst []byte, b protocol.Barrier) []byte {
	le := binary.LittleEndian
	dst = le.AppendUint64(le.AppendUint64(le.AppendUint64(dst, uint64(b.Checkpoint)), uint64(b.Base)), uint64(b.Cut))
	if b.Warming {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func appendProgress(dst []byte, p Progress) []byte {
	return append(binary.LittleEndian.AppendUint64(dst, uint64(p.Watermark)), byte(p.Flow))
}

func (l *link) sendAck(id channelID) { l.send(ackFrame, id, func(dst []byte) []byte { return dst }) }

func (l *link) send(kind frameKind, id channelID, appendPayload func([]byte) []byte) {
	le := binary.LittleEndian
	l.mu.Lock()
	frames := le.AppendUint16(le.AppendUint16(le.AppendUint32(append(l.frames, byte(kind)), id.edge), id.producer), id.consumer)
	payloadAt := len(frames) + 4
	l.frames = appendPayload(le.AppendUint32(frames, 0))
	le.PutUint32(l.frames[payloadAt-4:], uint32(len(l.frames)-payloadAt))
	l.mu.Unlock()
	signal(l.queued)
}

// decodeItem reads the payload of any frame but an acknowledgement.
func decodeItem(kind frameKind, payload []byte, pool *batchPool) (item, error) {
	number := func(i int) int64 { return int64(binary.LittleEndian.Uint64(payload[8*i:])) }
	switch {
	case kind == barrierFrame && len(payload) == barrierSize && number(0) > 0:
		return item{barrier: protocol.Barrier{
			Checkpoint: protocol.CheckpointID(number(0)), Base: protocol.CheckpointID(number(1)),
			Cut: protocol.DeploymentID(number(2)), Warming: payload[barrierSize-1] != 0,
		}}, nil
	case len(payload) < progressSize || Flow(payload[8]) > Ended:
		return item{}, errMalformedFrame
	}
	it := item{progress: Progress{Watermark: number(0), Flow: Flow(payload[8])}}
	switch {
	case kind == progressFrame && len(payload) == progressSize:
		return it, nil
	case kind == rowsFrame || kind == partialsFrame:
		it.partial = kind == partialsFrame
		it.rows = pool.get(it.partial)
		return it, it.rows.Unmarshal(payload[progressSize:])
	default:
		return item{}, errMalformedFrame
	}
}

type frameHandler func(kind frameKind, id channelID, payload []byte) error

// serve moves frames both ways until ctx ends or the connection breaks, and then closes it.
func (l *link) serve(ctx context.Context, conn net.Conn, incoming *bufio.Reader, handle frameHandler) error {
	ctx, stop := context.WithCancelCause(ctx)
	var halves sync.WaitGroup
	halves.Go(func() { stop(readFrames(incoming, handle)) })
	halves.Go(func() { stop(l.writeFrames(ctx, conn)) })
	<-ctx.Done()
	socketOf(conn).Close()
	halves.Wait()
	return context.Cause(ctx)
}

func (l *link) writeFrames(ctx context.Context, conn net.Conn) error {
	var frames []byte
	for {
		select {
		case <-l.queued:
		case <-ctx.Done():
			return nil
		}
		l.mu.Lock()
		frames, l.frames = l.frames, frames[:0]
		l.mu.Unlock()
		if _, err := conn.Write(frames); err != nil {
			return err
		}
	}
}

func readFrames(incoming io.Reader, handle frameHandler) error {
	le := binary.LittleEndian
	header := make([]byte, frameHeaderSize)
	var payload []byte
	for {
		if _, err := io.ReadFull(incoming, header); err != nil {
			return err
		}
		length := le.Uint32(header[9:])
		if length > maxPayload {
			return fmt.Errorf("%w: it claims %d bytes, and the limit is %d", errMalformedFrame, length, maxPayload)
		}
		var err error
		if payload, err = readPayload(incoming, payload, int(length)); err != nil {
			return err
		}
		id := channelID{edge: le.Uint32(header[1:]), producer: le.Uint16(header[5:]), consumer: le.Uint16(header[7:])}
		if err := handle(frameKind(header[0]), id, payload); err != nil {
			return err
		}
	}
}

// readPayload reuses a buffer, and grows it with what has come rather than with what is claimed.
func readPayload(incoming io.Reader, buffer []byte, length int) ([]byte, error) {
	for buffer = buffer[:0]; len(buffer) < length; {
		filled := len(buffer)
		more := min(length-filled, max(cap(buffer)-filled, 3*filled, readBuffer))
		buffer = slices.Grow(buffer, more)[:filled+more]
		if _, err := io.ReadFull(incoming, buffer[filled:]); err != nil {
			return nil, err
		}
	}
	return buffer, nil
}
