package window_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/operatortest"
	"github.com/neap-stream/neap/services/taskmanager/internal/operator/window"
)

const (
	carColumns = "car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP"
	tenSeconds = ", evictor: {time: 10s}"
)

func newTopSpeed(t testing.TB, columns, evictor string) (*operatortest.Rig, *batch.Batch) {
	vertex := operatortest.Vertex(t, columns, true,
		"window: {key-by: car, global: {trigger: {delta: {of: distance, threshold: 50}}"+evictor+"}, max-by: speed}")
	return operatortest.New(t, vertex, window.New), batch.New(vertex.Input)
}

func feed(rig *operatortest.Rig, rows *batch.Batch) {
	rig.Feed(0, rows)
	rows.Reset()
}

type reading struct {
	speed    int64
	distance float64
	ts       int64
}

func (r reading) appendTo(rows *batch.Batch, car int) {
	rows.Columns[0].AppendInt(int64(car))
	rows.Columns[1].AppendInt(r.speed)
	rows.Columns[2].AppendFloat(r.distance)
	rows.Columns[3].AppendInt(r.ts)
	rows.Times = append(rows.Times, r.ts)
}

func TestTopSpeedGivesFlinksResults(t *testing.T) {
	rig, rows := newTopSpeed(t, carColumns, tenSeconds)
	for _, step := range []struct {
		why  string
		in   reading
		want []reading
	}{
		{"the first record is only the reference", reading{90, 0, 0}, nil},
		{"the threshold must be exceeded", reading{60, 50, 1000}, nil},
		{"the earlier record wins a tie", reading{90, 50.5, 2000}, []reading{{90, 0, 0}}},
		{"a record on the cut-off is evicted", reading{70, 101, 10000}, []reading{{90, 50.5, 2000}}},
		{"a tie follows an eviction", reading{70, 152, 12000}, []reading{{70, 101, 10000}}},
		{"an old record is accepted", reading{95, 160, 1500}, nil},
		{"and evicted before it can win", reading{40, 203, 13000}, []reading{{70, 101, 10000}}},
		{"the last record is too near", reading{100, 210, 14000}, nil},
	} {
		step.in.appendTo(rows, 0)
		feed(rig, rows)
		var want []string
		for _, r := range step.want {
			want = append(want, fmt.Sprint(0, r.speed, r.distance, r.ts, " @", step.in.ts))
		}
		if !slices.Equal(rig.Output, want) {
			t.Errorf("%s: got %q, want %q", step.why, rig.Output, want)
		}
		rig.Output = nil
	}
	if rig.Advance(batch.EndOfTime); len(rig.Output) > 0 {
		t.Errorf("the end of input gave %q", rig.Output)
	}
}

func TestAKeyThatNeverFiresKeepsBoundedState(t *testing.T) {
	speeds := map[string]func(n int64) int64{
		"rising":  func(n int64) int64 { return n },
		"falling": func(n int64) int64 { return -n },
		"level":   func(int64) int64 { return 50 },
		"uneven":  func(n int64) int64 { return n*7919%101 + n/10 },
	}
	for _, evictor := range []string{"", tenSeconds, ", evictor: {count: 10}"} {
		for name, speed := range speeds {
			rig, rows := newTopSpeed(t, carColumns, evictor)
			for n := range int64(5000) {
				reading{speed: speed(n), ts: 1000 * n}.appendTo(rows, 0)
				feed(rig, rows)
			}
			if _, size := rig.StateSize(); size > 8<<10 {
				t.Errorf("%s speeds%s: the state has %d bytes", name, evictor, size)
			}
		}
	}
}

func TestALargeWinnerDoesNotMakeAHugeBatch(t *testing.T) {
	rig, rows := newTopSpeed(t, carColumns+", photo BYTES", tenSeconds)
	rig.Discard = true
	reading{speed: 100}.appendTo(rows, 0)
	rows.Columns[4].AppendBytes(make([]byte, operator.MaxBufferBytes/4))
	for n := range 20 {
		reading{distance: 60 * float64(n+1)}.appendTo(rows, 0)
		rows.Columns[4].AppendNull()
	}
	if feed(rig, rows); rig.Emitted != 20 || rig.LargestBatch > 2*operator.MaxBufferBytes {
		t.Errorf("got %d results, in batches of up to %d bytes", rig.Emitted, rig.LargestBatch)
	}
}

// traffic feeds batches in which cars report in turn, once a second each.
type traffic struct {
	*operatortest.Rig
	random *rand.Rand
	cars   []reading
	next   int
	rows   *batch.Batch
}

func newTraffic(t testing.TB, cars int) *traffic {
	rig, rows := newTopSpeed(t, carColumns, tenSeconds)
	rig.Discard = true
	return &traffic{Rig: rig, random: rand.New(rand.NewPCG(1, 1)), cars: slices.Repeat([]reading{{speed: 50}}, cars), rows: rows}
}

func (f *traffic) drive() {
	for range batchRows {
		car := &f.cars[f.next]
		car.speed = min(100, max(0, car.speed+10*f.random.Int64N(2)-5))
		car.distance, car.ts = car.distance+float64(car.speed)/3.6, car.ts+1000
		car.appendTo(f.rows, f.next)
		f.next = (f.next + 1) % len(f.cars)
	}
	feed(f.Rig, f.rows)
}

// Only the state's logs allocate, as they grow and are compacted.
func TestAllocationsAreFewPerBatch(t *testing.T) {
	cars := newTraffic(t, 1000)
	for range 40 {
		cars.drive()
	}
	if allocations := testing.AllocsPerRun(40, cars.drive); allocations > batchRows/32 {
		t.Errorf("a batch of %d rows makes %v allocations", batchRows, allocations)
	}
}

// BenchmarkTopSpeed covers the window and its state, with a barrier about every million records.
func BenchmarkTopSpeed(b *testing.B) {
	cars := newTraffic(b, 10_000)
	b.ReportAllocs()
	for batches := 1; b.Loop(); batches++ {
		if cars.drive(); batches%1000 == 0 {
			cars.Seal()
		}
	}
	b.ReportMetric(float64(b.N)*batchRows/b.Elapsed().Seconds(), "records/s")
}
