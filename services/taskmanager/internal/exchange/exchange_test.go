package exchange_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/services/taskmanager/internal/deploytest"
	"github.com/neap-stream/neap/services/taskmanager/internal/exchange"
)

// drain takes a consumer's rows as a task does, woken only by Ready, until its input ends.
func (r *rig) drain(consumer int, each func(key, n int64)) {
	for inbox := r.inbox(consumer); ; {
		input, ok := inbox.Poll()
		if !ok {
			select {
			case <-inbox.Ready():
				continue
			case <-time.After(deploytest.Patience):
				r.t.Errorf("consumer %d was never woken", consumer)
				r.halt()
				return
			}
		}
		for row := 0; input.Rows != nil && row < input.Rows.Len(); row++ {
			each(input.Rows.Columns[0].Ints[row], input.Rows.Columns[1].Ints[row])
		}
		if input.Flow == exchange.Ended {
			return
		}
	}
}

func TestEachKeyAndStreamReachesOneConsumerInOrder(t *testing.T) {
	const keys, rounds, perRound = 24, 30, 20
	// No formula gives this table.
	table := keygroup.Table{{{10, 19}, {100, 127}}, {{0, 9}, {60, 99}}, {{20, 59}}}
	owners, _ := table.Owners(keygroup.SmallestDefault)
	for _, edge := range []string{byKeyGroup, byStream} {
		for _, hosts := range [][2]string{{"aa", "aaa"}, {"ab", "bab"}, {"ababa", "abb"}} {
			t.Run(fmt.Sprint(edge, hosts), func(t *testing.T) {
				r, producers := newRig(t, edge, hosts[0], hosts[1]), len(hosts[0])
				if edge == byKeyGroup {
					r.layout.Chains[r.edge.To.Index].KeyGroups = table
				}
				r.connect()
				var tasks sync.WaitGroup
				for producer := range producers {
					tasks.Go(func() {
						output := r.output(producer)
						var err error
						for round := range rounds {
							for key := producer; key < keys; key += producers {
								// Only the edge without a key may follow the stream.
								if output.SetStream(round); edge == byStream {
									output.SetStream(key)
								}
								err = errors.Join(err, output.Process(r.rows(key, round*perRound, perRound)))
							}
							output.Flush()
						}
						if err := errors.Join(err, output.Advance(batch.EndOfTime)); err != nil {
							t.Error(err)
						}
					})
				}
				var counts [3][keys]int64
				for consumer := range counts {
					tasks.Go(func() {
						r.drain(consumer, func(key, n int64) {
							if n == counts[consumer][key] {
								counts[consumer][key]++
							} else {
								counts[consumer][key] = -1
							}
						})
					})
				}
				tasks.Wait()

				total := 0
				for consumer := range counts {
					before := total
					for key, count := range counts[consumer] {
						hash := keygroup.Hash(batch.EncodeKey(nil, r.rows(key, 0, 1).Columns[:1], 0))
						switch {
						case count == 0:
							continue
						case count != rounds*perRound:
							t.Errorf("consumer %d got key %d out of order, or only in part", consumer, key)
						case edge == byKeyGroup && int(owners[keygroup.Of(hash, len(owners))]) != consumer:
							t.Errorf("consumer %d got key %d, which it does not own", consumer, key)
						}
						total++
					}
					if total == before {
						t.Errorf("consumer %d got nothing", consumer)
					}
				}
				if total != keys {
					t.Errorf("%d keys arrived, want %d", total, keys)
				}
			})
		}
	}
}

func TestTheWatermarkIsTheLowestOfTheChannels(t *testing.T) {
	overBoth(t, 2, 1, func(_ *testing.T, r *rig) {
		r.advance(0, 10)
		r.advance(1, 5)
		r.expect("watermark 5")
		r.advance(1, 20)
		r.expect("watermark 10")
		r.advance(0, batch.EndOfTime)
		r.expect("watermark 20")
	})
}

func TestABarrierHoldsItsChannelUntilAllHaveDeliveredIt(t *testing.T) {
	overBoth(t, 2, 1, func(_ *testing.T, r *rig) {
		r.must(r.output(0).Process(r.rows(0, 1, 1)))
		r.barrier(0, 5)
		r.send(0, 2)
		r.expect("rows [1]")
		r.awaitAlignment(5)
		r.send(1, 3)
		r.barrier(1, 5)
		r.expect("rows [3]", "barrier 5 on 4", "rows [2]")
	})
}

func TestAHigherBarrierAbortsAnAlignment(t *testing.T) {
	overBoth(t, 3, 1, func(_ *testing.T, r *rig) {
		r.barrier(0, 5)
		r.send(0, 1)
		r.awaitAlignment(5)
		r.barrier(1, 6)
		r.send(1, 2)
		r.expect("rows [1]")
		r.barrier(2, 5)
		r.send(2, 3)
		r.expect("rows [3]")
		r.barrier(0, 6)
		r.barrier(2, 6)
		r.expect("barrier 6 on 5", "rows [2]")
	})
}

func TestABarrierThatWasGivenUpBlocksNothing(t *testing.T) {
	overBoth(t, 2, 1, func(_ *testing.T, r *rig) {
		r.barrier(0, 5)
		r.send(0, 1)
		r.awaitAlignment(5)
		r.inbox(0).EndAlignment()
		r.expect("rows [1]")
		r.barrier(1, 5)
		r.send(1, 2)
		r.expect("rows [2]")
	})
}

// exhaust sends single rows until one stays behind for want of credit, and returns how many there were.
func (r *rig) exhaust(producer int) (rows int) {
	r.t.Helper()
	for ; !r.output(producer).Unsent(); rows++ {
		if r.send(producer, rows); rows > 10_000 {
			r.t.Fatal("a consumer that takes nothing never held its producer back")
		}
	}
	return rows
}

func TestABarrierNeedsNoCreditAndNoWatermarkPassesAHeldRow(t *testing.T) {
	overBoth(t, 1, 1, func(t *testing.T, r *rig) {
		rows := r.exhaust(0)
		r.advance(0, 10)
		r.barrier(0, 1)
		for n := range rows {
			if input := r.next(0); input.Rows.Columns[1].Ints[0] != int64(n) || (input.Watermark == 10) != (n == rows-1) {
				t.Fatalf("row %d of %d came as %+v", n, rows, input)
			}
		}
		r.expect("barrier 1 on 0")
	})
}

func TestAFullChannelBlocksItsProducerAlone(t *testing.T) {
	overBoth(t, 2, 2, func(t *testing.T, r *rig) {
		r.exhaust(0)
		var passed atomic.Bool
		blocked := make(chan error)
		go func() {
			err := r.output(0).Process(r.rows(0, 0, 1000))
			passed.Store(true)
			blocked <- err
		}()

		const many = 20_000
		other := make(chan error)
		go func() {
			err := r.output(1).Process(r.rows(1, 0, many))
			r.barrier(1, 1)
			other <- err
		}()
		for got := 0; got < many; {
			got += r.next(1).Rows.Len()
		}
		r.must(<-other)

		if passed.Load() {
			t.Error("a producer went on without credit")
		}
		r.halt()
		if err := <-blocked; !errors.Is(err, context.Canceled) {
			t.Errorf("a halt ended the wait for credit with %v", err)
		}
	})
}
