package chaos

import (
	"context"
	"testing"
	"time"
)

// feed calls step at an interval, until it fails, the test ends or the returned function is called. That waits for the last step.
func feed(t *testing.T, interval time.Duration, step func() error) (end func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for ticks := time.Tick(interval); ctx.Err() == nil; <-ticks {
			if err := step(); err != nil {
				t.Errorf("the input has stopped: %v", err)
				return
			}
		}
	}()
	end = func() {
		cancel()
		<-ended
	}
	t.Cleanup(end)
	return end
}

// amountOf scatters amounts, so that no two rows can stand in for each other in a sum.
func amountOf(row int) int { return 1 + row*7919%99991 }
