package sdk_test

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/pkg/sdk/sdktest"
)

type (
	tick struct {
		Key string
		At  time.Time
	}
	context = sdk.Context[tick]
	process = sdk.Process[tick, tick]
)

var (
	start = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)
	keyed = sdktest.Config{KeyBy: []string{"key"}, EventTime: "at"}
)

func harness(t testing.TB, config sdktest.Config, build func(*sdk.Setup) process) *sdktest.Harness[tick, tick] {
	return sdktest.New[tick, tick](t, sdk.NewProcess("f", func(s *sdk.Setup) (process, error) { return build(s), nil }), config)
}

type spy struct {
	testing.TB
	said string
}

func (s *spy) Log(args ...any) { s.said += fmt.Sprint(args...) }

func (s *spy) Fatal(args ...any) {
	s.Log(args...)
	runtime.Goexit()
}

// wantSaid runs a test that is to log something, or to fail with it.
func wantSaid(t *testing.T, want string, test func(testing.TB)) {
	t.Helper()
	s, done := &spy{TB: t}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	if <-done; !strings.Contains(s.said, want) {
		t.Errorf("got %q, want it to say %q", s.said, want)
	}
}

func setAtRow(c *context, _ tick) error {
	c.SetTimer(sdk.EventTime, c.Time())
	return nil
}

// lossy forgets its second field.
type lossy struct{ a, b byte }

func (l lossy) MarshalBinary() ([]byte, error) { return []byte{l.a}, nil }

func (l *lossy) UnmarshalBinary(data []byte) error {
	l.a, l.b = data[0], 0
	return nil
}

func TestMisuseIsExplained(t *testing.T) {
	doing := func(work func()) process {
		return process{OnRow: func(*context, tick) error { work(); return nil }}
	}
	for want, build := range map[string]func(*sdk.Setup) process{
		"has no OnTimer": func(*sdk.Setup) process { return process{OnRow: setAtRow} },
		"could go on for ever; set a later one": func(*sdk.Setup) process {
			return process{OnRow: setAtRow, OnTimer: func(c *context, _ sdk.Timer) error { return setAtRow(c, tick{}) }}
		},
		"only in OnRow and OnTimer":    func(s *sdk.Setup) process { sdk.NewValue[int](s, "v").Get(); return process{} },
		"after the constructor":        func(s *sdk.Setup) process { return doing(func() { sdk.NewValue[int](s, "v") }) },
		`state "v" needs another name`: func(s *sdk.Setup) process { sdk.NewValue[int](s, "v"); sdk.NewList[int](s, "v"); return process{} },
		`state "v": func() cannot be`:  func(s *sdk.Setup) process { sdk.NewValue[func()](s, "v"); return process{} },
		"the key has type int, and":    func(s *sdk.Setup) process { sdk.NewKey[int](s); return process{} },
		"and key-by has 1 parts":       func(s *sdk.Setup) process { sdk.NewKey[tick](s); return process{} },
		"is read back as {a:1 b:0}": func(s *sdk.Setup) process {
			v := sdk.NewValue[lossy](s, "v")
			return doing(func() { v.Set(lossy{1, 2}) })
		},
		"its key takes 4194305 bytes, a": func(s *sdk.Setup) process {
			m := sdk.NewMap[string, int](s, "m")
			return doing(func() { m.Get(strings.Repeat("k", 4<<20)) })
		},
	} {
		wantSaid(t, want, func(t testing.TB) {
			h := harness(t, keyed, build)
			h.Feed(tick{At: start})
			h.End()
		})
	}
	wantSaid(t, "needs event time", func(t testing.TB) {
		harness(t, sdktest.Config{KeyBy: keyed.KeyBy}, func(*sdk.Setup) process { return process{OnRow: setAtRow} }).Feed(tick{})
	})
}

func TestStateOfAnotherTypeIsRefusedAfterAnUpgrade(t *testing.T) {
	value := func(s *sdk.Setup) func() { v := sdk.NewValue[int](s, "s"); return func() { n, _ := v.Get(); v.Set(n) } }
	text := func(s *sdk.Setup) func() { v := sdk.NewValue[string](s, "s"); return func() { v.Get() } }
	list := func(s *sdk.Setup) func() { l := sdk.NewList[int](s, "s"); return func() { l.Append(1) } }
	byInt := func(s *sdk.Setup) func() { m := sdk.NewMap[int, int](s, "s"); return func() { m.Set(1, 1) } }
	byText := func(s *sdk.Setup) func() { m := sdk.NewMap[string, int](s, "s"); return func() { m.Get("1") } }
	for want, versions := range map[string][]func(*sdk.Setup) func(){
		"it holds a signed integer, and is read as string":      {value, text},
		"it holds a signed integer, and is read as an sdk.List": {value, list},
		"it holds an sdk.List, and is read as an sdk.Map":       {list, byInt},
		"its keys have another type":                            {byInt, byText},
	} {
		wantSaid(t, `state "s" cannot be read: `+want, func(t testing.TB) {
			h := harness(t, keyed, func(s *sdk.Setup) process {
				work := versions[0](s)
				versions = versions[1:]
				return process{OnRow: func(*context, tick) error { work(); return nil }}
			})
			h.Feed(tick{})
			h.Restart()
			h.Feed(tick{})
		})
	}
}

func TestAValueThatDoesNotFitItsColumnFailsTheCall(t *testing.T) {
	type out struct {
		Price sdk.Decimal
		Wide  sdk.Decimal
		Count uint64
		Word  string
		At    time.Time
	}
	for want, row := range map[string]out{
		"field out.Price does not fit column price DECIMAL(4,2): 0.125 has more than 2 digits after the point; call Round(2)": {Price: dec("0.125")},
		"-100 has more than 2 digits before": {Price: dec("-100")},
		"has more than 20 digits before":     {Wide: dec("1e20")},
		"18446744073709551615 is too large":  {Count: math.MaxUint64},
		"is not UTF-8":                       {Word: "\xff"},
		"is outside the years 0 to 9999":     {At: start.AddDate(8000, 0, 0)},
	} {
		var got error
		h := sdktest.New[tick, out](t, sdk.NewProcess("f", func(*sdk.Setup) (sdk.Process[tick, out], error) {
			return sdk.Process[tick, out]{OnRow: func(c *sdk.Context[out], _ tick) error {
				c.Emit(out{Price: dec("99.99"), Wide: dec("-99999999999999999999")})
				c.Emit(row)
				return nil
			}}, nil
		}), sdktest.Config{Columns: "word STRING, price decimal(4, 2), wide DECIMAL(20), count BIGINT, `at` TIMESTAMP", OnError: func(err error) { got = err }})
		if h.Feed(tick{}); got == nil || !strings.Contains(got.Error(), want) || h.Output() != nil {
			t.Errorf("got %v, want it to say %s", got, want)
		}
	}
}

func TestOptions(t *testing.T) {
	type options struct {
		MaxGap, Keep time.Duration
		Limit        sdk.Decimal
		Tries        uint8 `neap:"retries"`
		Loud         bool
		Ratio        float64
		Name         string
	}
	read := func(t testing.TB, given map[string]string) options {
		got := options{Name: "default"}
		sdktest.New[tick, tick](t, sdk.NewProcess("f", func(s *sdk.Setup) (process, error) {
			return process{OnRow: setAtRow}, s.Options(&got)
		}), sdktest.Config{Options: given})
		return got
	}
	got := read(t, map[string]string{"max-gap": "1m30s", "keep": "7d", "limit": "0.10", "retries": "3", "loud": "true", "ratio": "0.5"})
	if want := (options{MaxGap: 90 * time.Second, Keep: 168 * time.Hour, Limit: dec("0.1"), Tries: 3, Loud: true, Ratio: 0.5, Name: "default"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for want, given := range map[string]map[string]string{
		`it has no option "gap"; its options are max-gap, keep, limit, retries,`: {"gap": "1s"},
		`option "keep" is "5": write a duration`:                                 {"keep": "5"},
		"write a whole number that fits uint8":                                   {"retries": "256"},
		"are the same one":                                                       {"max-gap": "1s", "max_gap": "2s"},
	} {
		wantSaid(t, want, func(t testing.TB) { read(t, given) })
	}
}
