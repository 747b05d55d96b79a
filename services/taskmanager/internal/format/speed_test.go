package format_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	bidColumns   = "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING, dateTime TIMESTAMP, extra STRING"
	workloadRows = 12_000
	batchRows    = 1024
)

type workload struct {
	name  string
	spec  *plan.Records
	input string
}

// workloads have values of varying lengths, so that branches are as hard to predict as in real input.
func workloads() []workload {
	var counts, bids, shuffled, mixed strings.Builder
	r := rand.New(rand.NewPCG(1, 1))
	for i := range int64(workloadRows) {
		fmt.Fprintf(&counts, `{"key":%d,"value":%d,"ts":%d}`+"\n", i*2654435761%100000, i%997, i)
		bid := fmt.Sprintf(`"auction":%d,"bidder":%d,"price":%d,"channel":%q,"url":"https://www.nexmark.com/%x/item.htm?query=1","dateTime":%q,"extra":%q`,
			1000+i/10, r.IntN(20000), r.IntN(1<<r.IntN(27)), []string{"Google", "Baidu", "channel-1234"}[r.IntN(3)], r.Uint64(),
			time.UnixMilli(1767225600000+i).UTC().Format("2006-01-02 15:04:05.000"), strings.Repeat("x", 40+r.IntN(50)))
		bids.WriteString("{" + bid + "}\n")
		if r.IntN(12) == 0 {
			fmt.Fprintf(&mixed, `{"kind":"auction","id":%d,"itemName":"a lamp","description":"%100s","dateTime":%d,"seller":%d}`+"\n", i, "", 1767225600000+i, r.IntN(20000))
		} else {
			mixed.WriteString(`{"kind":"bid",` + bid + "}\n")
		}
		members := strings.Split(bid, ",")
		r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
		shuffled.WriteString("{" + strings.Join(members, ",") + "}\n")
	}
	bidRows, _ := readAll(source(jobspec.JSON, bidColumns), bids.String())
	all := []workload{
		{"counts", source(jobspec.JSON, "key BIGINT, value BIGINT, ts TIMESTAMP"), counts.String()},
		{"bids", source(jobspec.JSON, bidColumns), bids.String()},
		{"bids in part", source(jobspec.JSON, "auction BIGINT, price BIGINT, dateTime TIMESTAMP"), bids.String()},
		{"bids with spaces", source(jobspec.JSON, bidColumns), strings.NewReplacer(`":`, `": `, `,"`, `, "`, "\n", "\r\n").Replace(bids.String())},
		{"bids in any order", source(jobspec.JSON, bidColumns), shuffled.String()},
		{"bids and auctions", source(jobspec.JSON, "kind STRING, auction BIGINT, price BIGINT, id BIGINT, itemName STRING, seller BIGINT, dateTime TIMESTAMP"), mixed.String()},
		{"bids", source(jobspec.CSV, bidColumns), encode(jobspec.CSV, schemaOf(source(jobspec.CSV, bidColumns)), bidRows)},
	}
	for _, f := range formats {
		all = append(all, workload{"cars", source(f, carColumns), carInput(f, workloadRows)},
			workload{"every type", source(f, everyColumn), everyTypeInput(f, workloadRows)})
	}
	return all
}

func messagesOf(t testing.TB, w workload) (*format.MessageDecoder, []format.Message) {
	d, err := format.NewMessageDecoder(w.spec, 1<<20, func(*format.Message) string { return "message" })
	if err != nil {
		t.Fatal(err)
	}
	var messages []format.Message
	for _, line := range strings.SplitN(w.input, "\n", batchRows+1)[:batchRows] {
		messages = append(messages, format.Message{Data: []byte(line)})
	}
	return d, messages
}

func decodeAll(t testing.TB, d *format.MessageDecoder, rows *batch.Batch, messages []format.Message) {
	rows.Reset()
	for i := range messages {
		if err := d.Decode(rows, &messages[i], connector.FailOnBadRow); err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoWorkloadAllocatesPerBatch(t *testing.T) {
	for _, w := range workloads() {
		r, rows := open(t, w.spec, strings.NewReader(w.input))
		encoder := format.NewEncoder(w.spec.Format, schemaOf(w.spec))
		var out []byte
		steps := []func(){
			func() {
				if rows.Reset(); r.Read(rows, batchRows, connector.FailOnBadRow) != nil || rows.Len() != batchRows {
					t.Fatalf("%s: read %d rows", w.name, rows.Len())
				}
			},
			func() { out = encoder.AppendRows(out[:0], rows) },
		}
		if w.spec.Format == jobspec.JSON {
			d, messages := messagesOf(t, w)
			steps = append(steps, func() { decodeAll(t, d, rows, messages) })
		}
		for i, step := range steps {
			if allocations := testing.AllocsPerRun(10, step); allocations > 0 {
				t.Errorf("%s %s, step %d: %v allocations per batch", w.spec.Format, w.name, i, allocations)
			}
		}
	}
}

// eachWorkload runs a benchmark that handles so many rows in each iteration.
func eachWorkload(b *testing.B, rows int, wanted func(workload) bool, run func(b *testing.B, w workload)) {
	for _, w := range workloads() {
		if wanted == nil || wanted(w) {
			b.Run(string(w.spec.Format)+" "+w.name, func(b *testing.B) {
				run(b, w)
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
			})
		}
	}
}

func BenchmarkRead(b *testing.B) {
	eachWorkload(b, workloadRows, nil, func(b *testing.B, w workload) {
		b.SetBytes(int64(len(w.input)))
		rows := batch.New(schemaOf(w.spec))
		for b.Loop() {
			b.StopTimer() // Opening surveys the first records, which a real file pays for once.
			r, _ := open(b, w.spec, strings.NewReader(w.input))
			b.StartTimer()
			var err error
			for ; err == nil; rows.Reset() {
				err = r.Read(rows, batchRows, connector.FailOnBadRow)
			}
			if !errors.Is(err, io.EOF) {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkDecodeMessages(b *testing.B) {
	eachWorkload(b, batchRows, func(w workload) bool { return w.spec.Format == jobspec.JSON }, func(b *testing.B, w workload) {
		d, messages := messagesOf(b, w)
		rows := batch.New(schemaOf(w.spec))
		for b.Loop() {
			decodeAll(b, d, rows, messages)
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	eachWorkload(b, batchRows, func(w workload) bool { return !strings.HasPrefix(w.name, "bids ") }, func(b *testing.B, w workload) {
		r, rows := open(b, w.spec, strings.NewReader(w.input))
		if err := r.Read(rows, batchRows, connector.FailOnBadRow); err != nil {
			b.Fatal(err)
		}
		encoder := format.NewEncoder(w.spec.Format, schemaOf(w.spec))
		out := encoder.AppendRows(nil, rows)
		b.SetBytes(int64(len(out)))
		for b.Loop() {
			out = encoder.AppendRows(out[:0], rows)
		}
	})
}
