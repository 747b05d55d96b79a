package connector

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const (
	firstRetryPause   = 20 * time.Millisecond
	longestRetryPause = 2 * time.Second
	// blockedAfter is how long something must have failed before the user is told.
	blockedAfter = time.Second
	maxReason    = 1 << 10
)

// Env is what a deployment lends to the connector of one vertex. It is safe for concurrent use.
type Env struct {
	// Halt ends when the tasks fail or are told to stop.
	Halt    context.Context
	Secrets *Secrets

	log    *slog.Logger
	report func(reason string)

	mu sync.Mutex
	// obstacles has the oldest first, and its reason is the one that was reported.
	obstacles []*Obstacle
	reported  string
}

// NewEnv takes a function that is told why the vertex is blocked, or "" once it is not.
func NewEnv(halt context.Context, secrets *Secrets, log *slog.Logger, report func(reason string)) *Env {
	return &Env{Halt: halt, Secrets: secrets, log: log, report: report}
}

// Warn logs something that does not stop the connector. Secrets are taken out of the cause.
func (e *Env) Warn(message string, cause error) {
	e.log.Warn(message, "error", e.Secrets.Redact(cause.Error()))
}

// Blocked reports whether the user has been told of an obstacle that is still there.
func (e *Env) Blocked() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.reported != ""
}

// Obstacle is what keeps one activity of a connector from going on. Its methods belong to one goroutine.
type Obstacle struct {
	env    *Env
	reason string
	// since is when the activity last worked, or began.
	since time.Time
	pause time.Duration
}

// NewObstacle returns one that is clear. It must be clear again when its activity ends.
func (e *Env) NewObstacle() *Obstacle { return &Obstacle{env: e, since: time.Now()} }

// Hit notes a failure, which is shown to the user if it lasts. The cause should name the place and a remedy.
func (o *Obstacle) Hit(cause error) {
	if time.Since(o.since) >= blockedAfter {
		reason := o.env.Secrets.Redact(cause.Error())
		o.env.set(o, reason[:min(len(reason), maxReason)])
	}
}

// Wait rests before the next try, for longer each time. It returns ctx's error if that ends first.
func (o *Obstacle) Wait(ctx context.Context) error {
	o.pause = min(max(firstRetryPause, 2*o.pause), longestRetryPause)
	return Sleep(ctx, o.pause/2+rand.N(o.pause/2))
}

// Clear notes that the activity works.
func (o *Obstacle) Clear() {
	if o.since, o.pause = time.Now(), 0; o.reason != "" {
		o.env.set(o, "")
	}
}

func (e *Env) set(o *Obstacle, reason string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if o.reason = reason; reason == "" {
		e.obstacles = slices.DeleteFunc(e.obstacles, func(other *Obstacle) bool { return other == o })
	} else if !slices.Contains(e.obstacles, o) {
		e.obstacles = append(e.obstacles, o)
	}
	if len(e.obstacles) > 0 {
		reason = e.obstacles[0].reason
	}
	switch {
	case reason == e.reported || e.Halt.Err() != nil:
		return
	case e.reported == "":
		e.log.Warn("a connector is blocked, and keeps trying", "error", reason)
	case reason == "":
		e.log.Info("a connector is no longer blocked")
	}
	e.reported = reason
	e.report(reason)
}

// Retry calls try until it succeeds or fails permanently, and shows the user why it waits. Once ctx has ended it tries no more.
func (e *Env) Retry(ctx context.Context, try func() error) error {
	obstacle := e.NewObstacle()
	defer obstacle.Clear()
	for {
		err := try()
		if err == nil || IsPermanent(err) {
			return err
		}
		if obstacle.Hit(err); obstacle.Wait(ctx) != nil {
			return err
		}
	}
}

// Sleep returns ctx's error if that ends first.
func Sleep(ctx context.Context, pause time.Duration) error {
	timer := time.NewTimer(pause)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-ctx.Done():
	}
	return ctx.Err()
}
