// Package diagnosis says in one sentence why a job has no output, from its stored records and its tasks' activity.
package diagnosis

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// Job is what the store says of a job at one moment.
type Job struct {
	Now    time.Time
	Status protocol.JobStatus
	State  store.SchedulerState
	// Running says that all its tasks are. Waiting and Failure are the reasons that its detail shows.
	Running          bool
	Waiting, Failure string
	Schedule         store.Schedule
	// Exceptions has the oldest first, and Checkpoints the newest.
	Exceptions  []store.Exception
	Checkpoints []store.Checkpoint
	Plan        *plan.Plan
}

// Diagnose gives the first cause that applies. It calls inspect only if the records leave a question,
// and fails only if nothing can be said without its answer.
func Diagnose(job Job, inspect func() (protocol.Activity, error)) (api.Diagnosis, error) {
	if found := firstOf(job.ended, job.waiting, job.blocked); found != nil {
		return *found, nil
	}
	if !job.Running {
		return *firstOf(job.checkpointsFailing, job.restarting), nil
	}
	activity, err := inspect()
	f := newFlow(job, activity)
	// A task that is stuck makes checkpoints time out, so it comes before them.
	if found := firstOf(f.stuck, job.checkpointsFailing, job.failingRepeatedly, f.unmeasured(err)); found != nil {
		return *found, nil
	} else if err != nil {
		return api.Diagnosis{}, err
	}
	return *f.explain(), nil
}

func firstOf(checks ...func() *api.Diagnosis) *api.Diagnosis {
	for _, check := range checks {
		if found := check(); found != nil {
			return found
		}
	}
	return nil
}

func finding(cause api.DiagnosisCause, format string, args ...any) *api.Diagnosis {
	return &api.Diagnosis{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

func findingAt(vertex *plan.Vertex, cause api.DiagnosisCause, format string, args ...any) *api.Diagnosis {
	found := finding(cause, format, args...)
	found.Vertex = &vertex.ID
	return found
}

// name is how a sentence calls a vertex, as in `window "daily"`.
func name(vertex *plan.Vertex) string { return fmt.Sprintf("%s %q", vertex.Operator(), vertex.ID) }

func rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return humanize.Comma(count) + " rows"
}

// lasting leaves out what is less than a second, and from ten minutes on what is less than a minute.
func lasting(span time.Duration) string {
	if span < 10*time.Minute {
		return max(time.Second, span.Round(time.Second)).String()
	}
	text := span.Round(time.Minute).String()
	return text[:len(text)-len("0s")]
}

func eventTime(millis int64) string { return time.UnixMilli(millis).UTC().Format(time.RFC3339) }
