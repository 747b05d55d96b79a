package local

import (
	"context"
	"errors"
	"time"

	"github.com/neap-stream/neap/internal/bus"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

const pollInterval = 20 * time.Millisecond

// interruption is the trigger of the stop that follows an interrupt. It is
// this process's own, since the store may remember an earlier one that failed.
func interruption(own protocol.Submit) protocol.TriggerID {
	return protocol.TriggerFor(protocol.StopJob, own.Token)
}

// poll repeats a step until it is done or ctx ends.
func poll(ctx context.Context, config Config, step func(*bus.Conn) (done bool)) error {
	conn, err := bus.Connect(config.NATS.Endpoint(), "shutdown", config.Log)
	if err != nil {
		return err
	}
	defer conn.Close()
	for ctx.Err() == nil && !step(conn) {
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// cancelJobs returns when no job is open.
func cancelJobs(ctx context.Context, config Config) error {
	return poll(ctx, config, func(conn *bus.Conn) bool {
		open, err := config.Store.OpenJobs(ctx)
		for _, job := range open {
			_, _ = conn.Request(ctx, protocol.ToDispatchers, protocol.Cancel{Job: job.Run.Job}) // It is asked again.
		}
		return err == nil && len(open) == 0
	})
}

// stopApplication returns when the cluster has ended with its job, or the stop has failed.
// The job's checkpoints then remain, which cancelling it would delete.
func stopApplication(cluster context.Context, config Config) error {
	own := config.Dispatcher.OwnJob.Submit
	stop := protocol.Operate{Job: own.Job, Operation: protocol.Operation{Trigger: interruption(own), Kind: protocol.StopJob}}
	return poll(cluster, config, func(conn *bus.Conn) bool {
		stored, err := config.Store.Operation(cluster, own.Job, stop.Operation.Trigger)
		if !errors.Is(err, store.ErrNotFound) {
			return stored.Completion != nil && stored.Completion.Failure != ""
		}
		// The job itself may not be stored yet.
		answer, _ := conn.Request(cluster, protocol.ToDispatchers, stop)
		if verdict, ok := answer.(protocol.Verdict); ok && verdict.Outcome == protocol.Invalid {
			config.Log.Warn("cannot take a savepoint", "job", own.Job, "error", verdict.Reason)
			return true
		}
		return false
	})
}

// tellHowToResume follows the end of the services. It prefers the interrupt's savepoint to the checkpoint folder.
func tellHowToResume(ctx context.Context, config Config) error {
	own := config.Dispatcher.OwnJob
	if own == nil || !own.Application {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, cancelTimeout)
	defer cancel()
	stop, _ := config.Store.Operation(ctx, own.Submit.Job, interruption(own.Submit)) // There may have been none.
	if stop.Completion != nil && stop.Completion.Savepoint != "" {
		config.Resumable(stop.Completion.Savepoint)
		return nil
	}
	job, err := config.Store.Job(ctx, own.Submit.Job)
	if err != nil || (job.Result != nil && job.Result.Status != protocol.StatusFailed) {
		return nil // A job that was refused, or has ended well, leaves nothing to resume.
	}
	if config.Durable && job.Result == nil {
		config.Resumable("")
		return nil
	}
	checkpoints, err := config.Store.Checkpoints(ctx, own.Submit.Job)
	if len(checkpoints) > 0 && checkpoints[0].CompletedSoFar > 0 {
		config.Resumable(job.CheckpointDir)
	}
	return err
}
