// Command program is neap with a source, a function and a sink, which keep every kind of state that the SDK has.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/pkg/neap"
	"github.com/neap-stream/neap/pkg/sdk"
)

func main() {
	neap.Main(sdk.NewSource("tickets", newTickets), sdk.NewProcess("ledger", newLedger), sdk.NewSink("receipts", newReceipts))
}

const ticketsEach = 16

var (
	holders = []string{"ann", "bob"}
	opening = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	// woken counts the processing-time timers that have fired. The source waits for them, since none fires after its end.
	woken atomic.Int64
)

type ticket struct {
	Holder string
	Number int64
	At     time.Time `neap:"ts"`
}

func newTickets(*sdk.Setup) (sdk.Source[ticket], error) {
	return sdk.Source[ticket]{
		Bounded: true,
		Splits:  func() ([]string, error) { return holders, nil },
		Open: func(holder string, position []byte) (sdk.Reader[ticket], error) {
			last, err := strconv.ParseInt("0"+string(position), 10, 64)
			return sdk.Reader[ticket]{
				Next: func() (ticket, error) {
					switch {
					case last < ticketsEach:
						last++
						return ticket{holder, last, opening.Add(time.Duration(last) * time.Minute)}, nil
					case woken.Load() < int64(len(holders)):
						return ticket{}, sdk.ErrNothingYet
					}
					return ticket{}, io.EOF
				},
				Position: func() []byte { return strconv.AppendInt(nil, last, 10) },
			}, err
		},
	}, nil
}

// everyType has a field for each kind of stored value.
type everyType struct {
	Bool     bool
	Signed   int32
	Unsigned uint64
	Float    float64
	Text     string
	Bytes    []byte
	Time     time.Time
	Decimal  sdk.Decimal
	Pointer  *string
	Nil      *int
	Binary   netip.Addr
	Words    words
	Slice    []int
	Map      map[string]int
}

// words is stored by MarshalText.
type words []string

func (w words) MarshalText() ([]byte, error) { return []byte(strings.Join(w, " ")), nil }

func (w *words) UnmarshalText(text []byte) error {
	*w = strings.Fields(string(text))
	return nil
}

type remark struct{ Holder, Says string }

func newLedger(s *sdk.Setup) (sdk.Process[ticket, remark], error) {
	var options struct{ Snooze time.Duration }
	holder := sdk.NewKey[string](s)
	first := sdk.NewValue[everyType](s, "first")
	recent := sdk.NewList[int64](s, "recent")
	pending := sdk.NewMap[time.Time, int64](s, "pending")
	return sdk.Process[ticket, remark]{
		OnRow: func(c *sdk.Context[remark], t ticket) error {
			if _, found := first.Get(); !found {
				first.Set(everyType{
					true, -int32(t.Number), 1 << 63, 0.25, t.Holder, []byte{0, 255}, t.At.Add(time.Nanosecond), sdk.NewDecimal(-1050, 3),
					&t.Holder, nil, netip.MustParseAddr("192.0.2.1"), words{"high", "water"}, []int{3, 1, 2}, map[string]int{"x": 1, "y": 2},
				})
				c.SetTimer(sdk.ProcessingTime, c.Now().Add(options.Snooze))
			}
			if recent.Append(t.Number); recent.Len() > 3 {
				recent.DropFirst(1)
			}
			var numbers []int64
			for number := range recent.All() {
				numbers = append(numbers, number)
			}
			c.Emit(remark{holder.Get(), fmt.Sprint("recent ", numbers)})
			due := t.At.Add(3 * time.Minute)
			pending.Set(due, t.Number)
			c.SetTimer(sdk.EventTime, due)
			return nil
		},
		OnTimer: func(c *sdk.Context[remark], timer sdk.Timer) error {
			if timer.Clock == sdk.ProcessingTime {
				value, _ := first.Get()
				text, err := json.Marshal(value)
				c.Emit(remark{holder.Get(), "woken with " + string(text)})
				woken.Add(1)
				return err
			}
			for due, number := range pending.All() {
				if !due.After(timer.At) {
					pending.Delete(due)
					c.Emit(remark{holder.Get(), fmt.Sprint(number, " expired at ", timer.At.Format(time.TimeOnly))})
				}
			}
			return nil
		},
	}, s.Options(&options)
}

// newReceipts keeps its lines in the checkpoint, and commits them to a file that is named after the first.
func newReceipts(s *sdk.Setup) (sdk.Sink[ticket], error) {
	var options struct{ Path string }
	return sdk.Sink[ticket]{
		Open: func(sdk.Subtask) (sdk.Writer[ticket], error) {
			var lines []byte
			return sdk.Writer[ticket]{
				Write: func(t ticket) error {
					lines = fmt.Appendf(lines, "%s-%d\n", t.Holder, t.Number)
					return nil
				},
				Prepare: func() (prepared []byte, _ error) {
					prepared, lines = lines, nil
					return prepared, nil
				},
			}, os.MkdirAll(options.Path, 0o755)
		},
		Commit: func(lines []byte) error {
			name, _, _ := strings.Cut(string(lines), "\n")
			return os.WriteFile(filepath.Join(options.Path, name), lines, 0o644)
		},
		Discard: func(sdk.Attempt) error { return nil },
	}, s.Options(&options)
}
