package main

import (
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
)

// terminals are the source's splits. Terminal t takes every payment whose number is t modulo their count.
var terminals = []string{"0", "1", "2", "3"}

func newPayments(s *sdk.Setup) (sdk.Source[Payment], error) {
	options := struct{ Count int64 }{Count: 2000}
	err := s.Options(&options)
	return sdk.Source[Payment]{
		Bounded: true,
		Splits:  func() ([]string, error) { return terminals, nil },
		Open: func(split string, position []byte) (sdk.Reader[Payment], error) {
			if len(position) == 0 {
				position = []byte(split)
			}
			next, err := strconv.ParseInt(string(position), 10, 64)
			return sdk.Reader[Payment]{
				Next: func() (Payment, error) {
					if next >= options.Count {
						return Payment{}, io.EOF
					}
					payment := simulate(next)
					next += int64(len(terminals))
					return payment, nil
				},
				Position: func() []byte { return strconv.AppendInt(nil, next, 10) },
			}, sdk.Permanent(err)
		},
	}, err
}

var opening = time.Date(2026, time.January, 1, 9, 0, 0, 0, time.UTC)

// simulate makes ten payments a second. Every 50th is a thief's, who probes each card three times before using it.
func simulate(number int64) Payment {
	card, cents := number*7919%500, 100+number*104729%60_000
	if theft := number / 50; number%50 == 7 {
		if card, cents = 1000+theft/4, 99; theft%4 == 3 {
			cents = 89_900
		}
	}
	return Payment{
		Card: fmt.Sprintf("card-%04d", card), Amount: sdk.NewDecimal(cents, 2),
		At: opening.Add(time.Duration(number) * 100 * time.Millisecond),
	}
}
