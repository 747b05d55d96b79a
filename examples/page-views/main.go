// Command page-views is both ends of job.yaml: it makes the job's streams, publishes
// made-up page views to the one, and prints the totals that arrive in the other.
//
//	docker compose up --build -d
//	go run ./examples/page-views
//	go run ./cmd/neap submit examples/page-views/job.yaml    # in another terminal
//
// It is an ordinary NATS client, and uses nothing of Neap.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const viewsPerSecond = 50

var (
	regions = []string{"eu", "us"}
	pages   = []string{"home", "home", "home", "pricing", "docs"}
)

func main() {
	url := flag.String("nats", nats.DefaultURL, "a NATS server with JetStream")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *url)
	if stop(); !errors.Is(err, context.Canceled) {
		log.Fatalf("%s: %v; is the cluster up? Start it with: docker compose up --build -d", *url, err)
	}
}

func run(ctx context.Context, url string) error {
	conn, err := nats.Connect(url)
	if err != nil {
		return err
	}
	defer conn.Close()
	streams, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	for name, subjects := range map[string]string{"VIEWS": "views.*", "TOTALS": "totals.*"} {
		if _, err := streams.CreateOrUpdateStream(ctx, jetstream.StreamConfig{Name: name, Subjects: []string{subjects}}); err != nil {
			return err
		}
	}
	totals, err := streams.OrderedConsumer(ctx, "TOTALS", jetstream.OrderedConsumerConfig{})
	if err != nil {
		return err
	}
	printing, err := totals.Consume(func(message jetstream.Msg) { fmt.Printf("%-15s %s\n", message.Subject(), message.Data()) })
	if err != nil {
		return err
	}
	defer printing.Stop()

	log.Printf("publishing %d views a second; totals appear once examples/page-views/job.yaml is submitted", viewsPerSecond)
	for ticks := time.Tick(time.Second / viewsPerSecond); err == nil; <-ticks {
		view := fmt.Appendf(nil, `{"page":%q,"visitor":"v%d"}`, pages[rand.N(len(pages))], rand.N(100))
		_, err = streams.Publish(ctx, "views."+regions[rand.N(len(regions))], view)
	}
	return err
}
