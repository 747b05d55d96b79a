package blob

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/minio/minio-go/v7"
)

// patience bounds a request. An outage that outlasts it is for the caller to wait out.
type patience struct {
	// stall is how long an attempt may make no progress.
	stall time.Duration
	// retrying is how long after the first attempt's start a third or later one may begin.
	retrying time.Duration
}

// Retries end before the gateway stops waiting for the dispatcher, so that a user hears the cause.
var defaultPatience = patience{stall: 10 * time.Second, retrying: 3 * time.Second}

const firstBackoff, longestBackoff = 50 * time.Millisecond, 500 * time.Millisecond

// attempt is one try at a request. Its context ends when it stalls.
type attempt struct {
	ctx      context.Context
	client   *minio.Core
	watchdog *time.Timer
	stall    time.Duration
}

func (a attempt) progressed() { a.watchdog.Reset(a.stall) }

// watch makes each read of a body count as progress.
func (a attempt) watch(body io.Reader) io.Reader { return watchedBody{body, a} }

type watchedBody struct {
	io.Reader
	attempt attempt
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.attempt.progressed()
	return b.Reader.Read(p)
}

// request repeats work while its failure may pass, so work must be safe to repeat. The error is as work returned it.
func (s *S3) request(work func(attempt) error) error {
	client, err := s.connect()
	if err != nil {
		return configurationError{err}
	}
	began := time.Now()
	for backoff := firstBackoff; ; backoff = min(2*backoff, longestBackoff) {
		err := s.try(client, work)
		if err == nil || !mayPass(err) || (backoff > firstBackoff && time.Since(began) > s.patience.retrying) {
			return err
		}
		time.Sleep(backoff/2 + rand.N(backoff/2))
	}
}

func (s *S3) try(client *minio.Core, work func(attempt) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	watchdog := time.AfterFunc(s.patience.stall, cancel)
	defer watchdog.Stop()
	err := work(attempt{ctx: ctx, client: client, watchdog: watchdog, stall: s.patience.stall})
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("it was silent for %s", s.patience.stall)
	}
	return err
}
