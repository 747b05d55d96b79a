package sdk_test

import (
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
)

func TestARepeatingTimerDoesNotOutlastTheInput(t *testing.T) {
	for name, next := range map[string]func(*context, *sdk.List[int]) []time.Time{
		"steady":           func(c *context, _ *sdk.List[int]) []time.Time { return []time.Time{c.Time().Add(time.Second)} },
		"by the watermark": func(c *context, _ *sdk.List[int]) []time.Time { return []time.Time{c.Watermark().Add(time.Hour)} },
		"branching": func(c *context, _ *sdk.List[int]) []time.Time {
			return []time.Time{c.Time().Add(time.Second), c.Time().Add(time.Hour)}
		},
		"filling and emptying state": func(c *context, list *sdk.List[int]) []time.Time {
			if list.Append(1); list.Len() == 3 {
				list.Clear()
			}
			return []time.Time{c.Time().Add(time.Second)}
		},
	} {
		wantSaid(t, "keeps setting timers after the end", func(t testing.TB) {
			h := harness(t, keyed, func(s *sdk.Setup) process {
				list := sdk.NewList[int](s, "list")
				return process{OnRow: setAtRow, OnTimer: func(c *context, _ sdk.Timer) error {
					c.Emit(tick{})
					for _, at := range next(c, list) {
						c.SetTimer(sdk.EventTime, at)
					}
					return nil
				}}
			})
			h.Feed(tick{Key: "a", At: start}, tick{Key: "b", At: start})
			h.End()
			if fired := len(h.Output()); fired < 2*101 || fired > 2*202 {
				t.Errorf("%s: %d timers fired", name, fired)
			}
		})
	}
}

func TestAChainOfTimersWorksThroughItsBufferAtTheEnd(t *testing.T) {
	h := harness(t, keyed, func(s *sdk.Setup) process {
		queue := sdk.NewList[tick](s, "queue")
		return process{
			OnRow: func(c *context, row tick) error {
				if queue.Append(row); queue.Len() == 1 {
					c.SetTimer(sdk.EventTime, row.At)
				}
				return nil
			},
			OnTimer: func(c *context, timer sdk.Timer) error {
				for row := range queue.All() {
					if row.At.After(timer.At) {
						c.SetTimer(sdk.EventTime, row.At)
						break
					}
					c.Emit(row)
					queue.DropFirst(1)
				}
				return nil
			},
		}
	})
	var rows []tick
	for i := range 1000 {
		rows = append(rows, tick{At: start.Add(time.Duration(i) * time.Second)})
	}
	h.Feed(rows...)
	h.End()
	if got := h.Output(); !slices.Equal(got, rows) || h.Keys() != 0 {
		t.Errorf("%d rows came out, and %d keys are left", len(got), h.Keys())
	}
}

func TestAProcessingTimerCannotKeepATickGoing(t *testing.T) {
	h := harness(t, keyed, func(*sdk.Setup) process {
		again := func(c *context) error {
			c.Emit(tick{At: c.Now()})
			c.SetTimer(sdk.ProcessingTime, time.Time{})
			return nil
		}
		return process{OnRow: func(c *context, _ tick) error { return again(c) }, OnTimer: func(c *context, _ sdk.Timer) error { return again(c) }}
	})
	h.Feed(tick{At: start})
	h.AdvanceClock(0)
	h.AdvanceClock(time.Millisecond)
	h.End()
	h.AdvanceClock(time.Hour)
	if got := h.Output(); len(got) != 3 || got[2].At.Sub(got[0].At) != time.Millisecond {
		t.Errorf("got %v", got)
	}
}
