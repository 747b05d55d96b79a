//go:build bench

package bench

import (
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	recordsPerSecond = 5000
	// fresh is how far back a job must have been on time to have caught up, and how late a result may be.
	fresh = 500 * time.Millisecond
)

// observer judges KeyedCount by its datagrams alone. Their format is in keyedcount/main.go.
type observer struct {
	// rate is in records a second.
	keys, rate int
	start      time.Time

	mu       sync.Mutex
	arrivals []arrival
	// seen is by record, up to the highest that has a result.
	seen        []bool
	wrongCounts int
}

// arrival sums up a datagram.
type arrival struct {
	at                   time.Time
	subtask, parallelism int
	// gap is the time since the datagram before. age is that of its oldest result, and delay that of its oldest new one.
	gap, age, delay time.Duration
	added, replayed int
}

// listen observes a loopback port until the test ends, and returns it.
func (o *observer) listen(t *testing.T) int {
	socket, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(t, err)
	harness.Must(t, socket.SetReadBuffer(8<<20))
	var reading sync.WaitGroup
	reading.Go(func() {
		datagram := make([]byte, 16<<10)
		for {
			size, err := socket.Read(datagram)
			if err != nil {
				return
			}
			o.note(time.Now(), datagram[:size])
		}
	})
	t.Cleanup(func() { socket.Close(); reading.Wait() })
	return socket.LocalAddr().(*net.UDPAddr).Port
}

func (o *observer) due(i int) time.Time {
	return o.start.Add(time.Duration(max(0, i-o.keys)) * time.Second / time.Duration(o.rate))
}

func (o *observer) note(at time.Time, datagram []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	a := arrival{
		at: at, gap: at.Sub(o.start),
		subtask: int(binary.BigEndian.Uint16(datagram)), parallelism: int(binary.BigEndian.Uint16(datagram[2:])),
	}
	if len(o.arrivals) > 0 {
		a.gap = at.Sub(o.arrivals[len(o.arrivals)-1].at)
	}
	for result := range slices.Chunk(datagram[4:], 12) {
		i, count := int(binary.BigEndian.Uint64(result)), int(binary.BigEndian.Uint32(result[8:]))
		if count != i/o.keys+1 {
			o.wrongCounts++
		}
		o.seen = append(o.seen, make([]bool, max(0, i+1-len(o.seen)))...)
		age := at.Sub(o.due(i))
		if a.age = max(a.age, age); o.seen[i] {
			a.replayed++
		} else {
			o.seen[i], a.added, a.delay = true, a.added+1, max(a.delay, age)
		}
	}
	o.arrivals = append(o.arrivals, a)
}

// since returns the arrivals from a time on. They never change.
func (o *observer) since(begin time.Time) []arrival {
	o.mu.Lock()
	defer o.mu.Unlock()
	first, _ := slices.BinarySearchFunc(o.arrivals, begin, func(a arrival, at time.Time) int { return a.at.Compare(at) })
	return o.arrivals[first:]
}

// caughtUp returns nil if all of so many subtasks, and no others, have lately sent results, and only fresh ones.
func (o *observer) caughtUp(now time.Time, parallelism int) error {
	recent := o.since(now.Add(-fresh))
	for _, a := range recent {
		if a.parallelism != parallelism || a.age >= fresh {
			return fmt.Errorf("subtask %d of %d has sent a result that is %v old", a.subtask, a.parallelism, a.age)
		}
	}
	_, err := allRunning(recent, parallelism)
	return err
}

// allRunning returns when the last of so many subtasks first sent a result.
func allRunning(arrivals []arrival, parallelism int) (time.Time, error) {
	heard := map[int]bool{}
	for _, a := range arrivals {
		if a.parallelism == parallelism {
			if heard[a.subtask] = true; len(heard) == parallelism {
				return a.at, nil
			}
		}
	}
	return time.Time{}, fmt.Errorf("%d of %d subtasks have sent results", len(heard), parallelism)
}

// measure gives the figures of a step that ends now.
func (o *observer) measure(step string, begin time.Time, parallelism int) (stepFigures, error) {
	arrivals := o.since(begin)
	running, err := allRunning(arrivals, parallelism)
	f := stepFigures{Step: step, Running: running.Sub(begin).Seconds()}
	for _, a := range arrivals {
		f.Pause, f.MaxDelay = max(f.Pause, a.gap.Seconds()), max(f.MaxDelay, a.delay.Seconds())
		f.Replayed += float64(a.replayed)
	}
	return f, err
}

// settled counts the records that were due a second before the last datagram.
func (o *observer) settled() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.keys + int((o.arrivals[len(o.arrivals)-1].at.Sub(o.start).Seconds()-1)*float64(o.rate))
}

// reached counts the records up to the highest that has a result.
func (o *observer) reached() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.seen)
}

// judge checks all the counts, and that the first so many records have results.
func (o *observer) judge(records int) exactness {
	o.mu.Lock()
	defer o.mu.Unlock()
	e := exactness{WrongCounts: o.wrongCounts, Missing: records}
	for _, seen := range o.seen[:min(records, len(o.seen))] {
		if seen {
			e.Missing--
		}
	}
	return e
}

func TestTheObserversFigures(t *testing.T) {
	o := &observer{keys: 4, rate: recordsPerSecond, start: time.Unix(1000, 0)}
	after := func(millis int) time.Time { return o.start.Add(time.Duration(millis) * time.Millisecond) }
	send := func(millis int, subtask, parallelism byte, i uint64, count uint32) {
		o.note(after(millis), binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64([]byte{0, subtask, 0, parallelism}, i), count))
	}
	send(250, 0, 1, 0, 1)
	send(1000, 0, 2, 0, 1)      // Replayed, so it has no delay.
	send(1250, 1, 2, 2504, 627) // Due at 500 ms.
	send(2000, 0, 2, 10004, 1)  // Its count is wrong.
	send(2125, 1, 2, 10009, 2503)

	got, err := o.measure("out", after(500), 2)
	if want := (stepFigures{Step: "out", Running: 0.75, Pause: 0.75, MaxDelay: 0.75, Replayed: 1}); got != want || err != nil {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
	if got, want := o.judge(o.settled()), (exactness{WrongCounts: 1, Missing: 4 + 5625 - 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if err := o.caughtUp(after(2200), 2); err != nil {
		t.Errorf("with fresh results from both subtasks: %v", err)
	}
	if o.caughtUp(after(2200), 1) == nil || o.caughtUp(after(2600), 2) == nil {
		t.Error("the job has caught up with the wrong parallelism, or with a silent subtask")
	}
}
