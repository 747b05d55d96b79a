package exchange

import (
	"bufio"
	"bytes"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/memtest"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// FuzzFrames holds that each frame of a stream is either refused or says the same when it is sent on.
func FuzzFrames(f *testing.F) {
	schema := batch.Schema{bytesField, {Type: batch.Type{Kind: batch.Double}}, {Type: batch.Type{Kind: batch.Decimal, Precision: 38}}}
	nulls := func(schema batch.Schema) *batch.Batch {
		rows := batch.New(schema)
		for i := range rows.Columns {
			rows.Columns[i].AppendNull()
		}
		return rows
	}
	framed := func(id channelID, items ...item) []byte {
		l := newLink(protocol.Slot{})
		for _, it := range items {
			l.sendItem(id, it)
		}
		return l.frames
	}
	timed := nulls(schema)
	timed.Times = []int64{5}
	timed.SetMark(0, 7)
	items := []item{
		{rows: timed, progress: beginning}, {rows: nulls(plan.PartialColumns), partial: true}, {progress: Progress{Watermark: 3, Flow: Idle}},
		{barrier: protocol.Barrier{Checkpoint: 2, Base: 1, Cut: 4, Warming: true}},
	}
	for _, it := range items {
		f.Add(framed(channelID{}, it))
	}
	f.Add(framed(channelID{edge: 1, producer: 2, consumer: 3}, items...))
	f.Add([]byte("\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x08"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		pool := newBatchPool(schema)
		handle := func(kind frameKind, id channelID, payload []byte) error {
			it, err := decodeItem(kind, payload, pool)
			if err != nil {
				return err
			}
			for row := 0; it.rows != nil && row < it.rows.Len(); row++ {
				it.rows.EncodeRow(nil, row)
			}
			sent := framed(id, it)
			again, err := decodeItem(kind, sent[frameHeaderSize:], pool)
			if err != nil || sent[0] != byte(kind) || len(sent) != frameHeaderSize+len(payload) || !bytes.Equal(framed(id, again), sent) {
				t.Fatalf("kind %d with %x was sent on as %x (%v)", kind, payload, sent, err)
			}
			return nil
		}
		memtest.AtMost(t, 4<<20+200*len(stream), func() { _ = readFrames(bytes.NewReader(stream), handle) })
	})
}

// scriptedConn is a peer that says what it was given, whatever it hears.
type scriptedConn struct {
	net.Conn
	incoming io.Reader
}

func (c scriptedConn) Read(p []byte) (int, error) { return c.incoming.Read(p) }
func (scriptedConn) Write(p []byte) (int, error)  { return len(p), nil }
func (scriptedConn) SetDeadline(time.Time) error  { return nil }

// FuzzHandshake holds that nothing a stranger says gets it a connection, at either end, or uses up the one that is awaited.
func FuzzHandshake(f *testing.F) {
	const switching = "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: neap-exchange/1\r\n\r\n"
	zeros := strings.Repeat("\x00", nonceSize+proofSize)
	for _, seed := range []string{
		switching + zeros, switching + zeros[:nonceSize], zeros, "HTTP/1.1 403 Forbidden\r\nContent-Length: 2\r\n\r\nno",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nffffffff\r\nx",
	} {
		f.Add([]byte(seed))
	}
	network, peer := NewNetwork("b"), protocol.Slot{TaskManager: "a", Key: NewNetwork("a").Key()}
	mesh := network.newMesh("mesh", nil)
	linkWith(mesh.awaited, peer)
	network.accept(f.Context(), mesh)
	secret, err := network.secretWith(peer)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, said []byte) {
		memtest.AtMost(t, 4<<20+200*len(said), func() {
			if _, err := handshake(scriptedConn{incoming: bytes.NewReader(said)}, "a:1", &introduction{mesh: "mesh", from: "b", to: "a"}, secret); err == nil {
				t.Error("the dialer took the connection")
			}
			conn := scriptedConn{incoming: bytes.NewReader(said)}
			if _, l := network.admit(&introduction{mesh: "mesh", from: "a", to: "b"}, conn, bufio.NewReader(conn)); l != nil || len(mesh.awaited) != 1 {
				t.Error("the acceptor took the connection")
			}
		})
	})
}
