package chaos

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
	"github.com/neap-stream/neap/tests/harness/compose"
)

const (
	// accounts is a multiple of partitions, so that an account keeps to one.
	accounts, partitions = 48, 4
	paymentInterval      = 25 * time.Millisecond
	turnoverWindow       = 10 * time.Second
)

var firstPayment = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

type payment struct {
	id int
	at time.Time
}

func nthPayment(id int) payment {
	return payment{id, firstPayment.Add(time.Duration(id) * paymentInterval)}
}

func (p payment) account() int { return p.id % accounts }

func (p payment) subject() string { return fmt.Sprint("payments.", p.account()%partitions) }

func (p payment) json() string {
	return fmt.Sprintf(`{"id":%d,"account":%d,"amount":%d,"ts":%d}`, p.id, p.account(), amountOf(p.id), p.at.UnixMilli())
}

// payments is the workload from JetStream to JetStream.
type payments struct {
	t         *testing.T
	streams   *streams
	published atomic.Int64
	endInput  func()
}

func startPayments(t *testing.T, nats compose.Container) *payments {
	p := &payments{t: t, streams: connectStreams(t, nats)}
	p.streams.create("PAYMENTS", false)
	// The sink publishes in one way to a stream with atomic batches, and in another to one without.
	p.streams.create("BALANCES", false)
	p.streams.create("TURNOVER", true)
	p.endInput = feed(t, paymentInterval, func() error {
		_ = p.publish(nthPayment(int(p.published.Load()))) // The next step tries it again.
		return nil
	})
	return p
}

func (p *payments) jobFile() string { return "payments.yaml" }

func (p *payments) publish(next payment) error {
	err := p.streams.publishAt("PAYMENTS", next.id+1, next.subject(), next.json())
	if err == nil {
		p.published.Store(int64(next.id + 1))
	}
	return err
}

func (p *payments) mark() func() error {
	published := int(p.published.Load())
	return func() error {
		return atLeast(published+1, func() (int, error) { return p.streams.count("BALANCES") })
	}
}

func (p *payments) finish() []string {
	p.endInput()
	var input []payment
	// One more than were confirmed, since that one may have arrived.
	for id := range int(p.published.Load()) + 1 {
		input = append(input, nthPayment(id))
	}
	// A much later payment in each partition closes all the windows but its own.
	end := input[len(input)-1].at.Add(time.Hour).Truncate(turnoverWindow)
	for range partitions {
		input = append(input, payment{len(input), end})
	}
	var sent []string
	for _, next := range input {
		if sent = append(sent, next.subject()+" "+next.json()); next.id >= int(p.published.Load()) {
			harness.Eventually(p.t, "a last payment to be stored", func() error { return p.publish(next) })
		}
	}
	if difference := compare(p.streams.read("PAYMENTS"), sent); !difference.isNone() {
		p.t.Fatalf("NATS or the publisher is at fault, and not the job: of the input, %s", difference)
	}
	return append(balances(input), turnover(input, end)...)
}

type sum struct{ n, total int }

func (s sum) plus(p payment) sum { return sum{s.n + 1, s.total + amountOf(p.id)} }

func balances(input []payment) (rows []string) {
	var sums [accounts]sum
	for _, p := range input {
		s := sums[p.account()].plus(p)
		sums[p.account()] = s
		rows = append(rows, fmt.Sprintf("balances.%d %d,%d,%d,%d", p.account(), p.id, p.account(), s.n, s.total))
	}
	return rows
}

func turnover(input []payment, end time.Time) (rows []string) {
	type window struct {
		account int
		start   time.Time
	}
	sums := map[window]sum{}
	for _, p := range input {
		if w := (window{p.account(), p.at.Truncate(turnoverWindow)}); p.at.Before(end) {
			sums[w] = sums[w].plus(p)
		}
	}
	for w, s := range sums {
		rows = append(rows, fmt.Sprintf("turnover.%d %d,%s,%d,%d", w.account, w.account, w.start.Format(time.RFC3339), s.n, s.total))
	}
	return rows
}

func (p *payments) committed() []string {
	return append(p.streams.read("BALANCES"), p.streams.read("TURNOVER")...)
}

func (p *payments) countCommitted() (int, error) {
	balances, err := p.streams.count("BALANCES")
	if err != nil {
		return 0, err
	}
	turnover, err := p.streams.count("TURNOVER")
	return balances + turnover, err
}
