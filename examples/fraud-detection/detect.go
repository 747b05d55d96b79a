package main

import (
	"errors"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
)

// Payment is a row of the input.
type Payment struct {
	Card   string
	Amount sdk.Decimal
	At     time.Time `neap:"ts"`
}

// Alert is a large payment that followed several tiny ones, as when a thief tests a card and then uses it.
type Alert struct {
	Payment
	Probes int
}

type rules struct {
	// A probe is a payment below ProbeBelow. An alert takes Probes of them, less than Within before a payment of Large or more.
	ProbeBelow, Large sdk.Decimal
	Probes            int
	Within            time.Duration
}

type detector struct {
	rules
	// waiting holds payments until the watermark passes them, so that they are judged in order.
	waiting *sdk.Map[time.Time, []Payment]
	// probes holds the times of the card's recent probes, oldest first.
	probes *sdk.List[time.Time]
}

func newDetector(s *sdk.Setup) (sdk.Process[Payment, Alert], error) {
	d := &detector{
		rules:   rules{ProbeBelow: sdk.NewDecimal(2, 0), Large: sdk.NewDecimal(500, 0), Probes: 3, Within: time.Minute},
		waiting: sdk.NewMap[time.Time, []Payment](s, "waiting"),
		probes:  sdk.NewList[time.Time](s, "probes"),
	}
	err := s.Options(&d.rules)
	return sdk.Process[Payment, Alert]{OnRow: d.hold, OnTimer: d.judge}, err
}

func (d *detector) hold(c *sdk.Context[Alert], p Payment) error {
	if c.Late() {
		return errors.New("the payment came too late to be judged in order")
	}
	together, _ := d.waiting.Get(c.Time())
	d.waiting.Set(c.Time(), append(together, p))
	c.SetTimer(sdk.EventTime, c.Time())
	return nil
}

func (d *detector) judge(c *sdk.Context[Alert], timer sdk.Timer) error {
	for probe := range d.probes.All() {
		if timer.At.Sub(probe) < d.Within {
			break
		}
		d.probes.DropFirst(1)
	}
	due, _ := d.waiting.Get(timer.At)
	d.waiting.Delete(timer.At)
	earlier := d.probes.Len()
	for _, p := range due {
		switch {
		case p.Amount.Compare(d.ProbeBelow) < 0:
			d.probes.Append(timer.At)
			c.SetTimer(sdk.EventTime, timer.At.Add(d.Within)) // So that a card which goes quiet keeps no state.
		case p.Amount.Compare(d.Large) >= 0 && earlier >= d.Probes:
			c.Emit(Alert{Payment: p, Probes: earlier})
		}
	}
	return nil
}
