package main

import (
	"slices"
	"testing"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/pkg/sdk/sdktest"
)

func second(n int) time.Time { return opening.Add(time.Duration(n) * time.Second) }

func pay(card string, cents int64, at int) Payment {
	return Payment{Card: card, Amount: sdk.NewDecimal(cents, 2), At: second(at)}
}

func TestProbesOutOfOrderAndAcrossARestart(t *testing.T) {
	h := sdktest.New[Payment, Alert](t, detect, sdktest.Config{
		KeyBy: []string{"card"}, EventTime: "ts", Options: map[string]string{"probes": "2"},
	})
	theft := pay("a", 75_000, 30)
	h.Feed(pay("a", 99, 10), theft, pay("b", 99, 15))
	h.AdvanceWatermark(second(12))
	h.Restart()
	h.Feed(pay("a", 50, 20))
	h.AdvanceWatermark(second(30))
	if got := h.Output(); !slices.Equal(got, []Alert{{Payment: theft, Probes: 2}}) {
		t.Errorf("got %v", got)
	}
	if h.AdvanceWatermark(second(80)); h.Keys() != 0 {
		t.Errorf("%d cards still have state", h.Keys())
	}
}

func TestWhatRaisesNoAlert(t *testing.T) {
	for name, payments := range map[string][]Payment{
		"too few probes":    {pay("a", 99, 0), pay("a", 99, 1), pay("a", 75_000, 2)},
		"another card":      {pay("a", 99, 0), pay("a", 99, 1), pay("a", 99, 2), pay("b", 75_000, 3)},
		"a modest payment":  {pay("a", 99, 0), pay("a", 99, 1), pay("a", 99, 2), pay("a", 49_999, 3)},
		"one probe too old": {pay("a", 99, 0), pay("a", 99, 1), pay("a", 99, 2), pay("a", 75_000, 60)},
	} {
		h := sdktest.New[Payment, Alert](t, detect, sdktest.Config{KeyBy: []string{"card"}, EventTime: "ts"})
		h.Feed(payments...)
		if h.End(); len(h.Output()) > 0 || h.Keys() > 0 {
			t.Errorf("%s raised an alert, or left state", name)
		}
	}
}

func TestALatePaymentIsRejected(t *testing.T) {
	var rejected int
	h := sdktest.New[Payment, Alert](t, detect, sdktest.Config{KeyBy: []string{"card"}, EventTime: "ts", OnError: func(error) { rejected++ }})
	h.AdvanceWatermark(second(5))
	if h.Feed(pay("a", 99, 5), pay("a", 99, 6)); rejected != 1 {
		t.Errorf("%d payments were rejected, want 1", rejected)
	}
}
