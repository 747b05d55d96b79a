package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const pollInterval = 100 * time.Millisecond

// waitFlags are the flags of every command that stores a request about a job, and waits for its effect.
type waitFlags struct {
	clientFlags
	timeout time.Duration
	noWait  bool
}

func (f *waitFlags) register(cmd *cobra.Command, timeout time.Duration) {
	f.clientFlags.register(cmd)
	cmd.Flags().DurationVar(&f.timeout, "timeout", timeout, "how long to wait; the request still applies after that")
}

// registerNoWait is for commands whose result is known beforehand.
func (f *waitFlags) registerNoWait(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noWait, "no-wait", false, "return as soon as the request is stored")
}

// start checks the flags, and finds the job.
func (f *waitFlags) start(cmd *cobra.Command, given string) (*api.ClientWithResponses, api.JobId, error) {
	if f.timeout > 0 {
		return f.findJob(cmd.Context(), given)
	}
	problem := "--timeout (or NEAP_TIMEOUT) must be above zero"
	if cmd.Flags().Lookup("no-wait") != nil {
		problem += "; to return at once, use --no-wait"
	}
	return nil, "", badUsage(errors.New(problem))
}

// awaited is a stored request whose effect is yet to be seen.
type awaited[Answer any] struct {
	job api.JobId
	// action completes "the request to ... job ID".
	action string
	read   func(context.Context) (*Answer, error)
	// pending says what the job is doing instead, or is empty once the wait is over.
	pending func(*Answer) string
}

// await returns the answer that ends the wait. It polls through outages, since the request outlives them.
func (a awaited[Answer]) await(cmd *cobra.Command, client *api.ClientWithResponses, timeout time.Duration) (*Answer, error) {
	ctx := cmd.Context()
	defer showProgress(cmd, func(ctx context.Context) progressLine {
		return progressLine{label: fmt.Sprintf("Waiting to %s job %s", a.action, shortID(a.job)), input: inputProgress(ctx, client, a.job)}
	})()
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request := fmt.Sprintf("the request to %s job %s", a.action, a.job)
	lastSeen := "the gateway has not answered"
	for poll := time.Tick(pollInterval); waiting.Err() == nil; {
		answer, err := a.read(waiting)
		switch {
		case err == nil:
			if lastSeen = a.pending(answer); lastSeen == "" {
				return answer, nil
			}
		case mayPass(err):
			lastSeen = err.Error()
		case waiting.Err() == nil:
			return nil, fmt.Errorf("%s is stored, but cannot be followed: %w", request, err)
		}
		select {
		case <-poll:
		case <-waiting.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w; %s is stored and still applies", errInterrupted, request)
	}
	return nil, fmt.Errorf("%s was not seen to complete within %s: %s\nIt is stored and still applies; follow it with 'neap status %s'",
		request, timeout, lastSeen, a.job)
}
