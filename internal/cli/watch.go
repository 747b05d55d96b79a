package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

// statusView shows a job as it changes.
type statusView interface {
	show(*jobStatus) error
	// outage says that the job cannot be read at present.
	outage(error) error
	close() error
}

// watchJob shows a job until it ends. It waits out an outage, since the job outlives those.
func watchJob(ctx context.Context, reader *statusReader, interval time.Duration, outages outageLimit, view statusView) (err error) {
	defer func() { err = errors.Join(err, view.close()) }()
	for {
		status, err := reader.read(ctx)
		switch tooLong := outages.note(err); {
		case ctx.Err() != nil:
			return notAffected(reader.given)
		case tooLong != nil:
			return tooLong
		case mayPass(err):
			err = view.outage(err)
		case err == nil:
			if err = view.show(status); err == nil && hasEnded(status.State) {
				return failureOf(status.JobDetail)
			}
		}
		if err != nil {
			return err
		}
		pause(ctx, interval)
	}
}

func notAffected(id api.JobId) error {
	return fmt.Errorf("%w; job %s is not affected", errInterrupted, id)
}

// failureOf is nil unless the job has failed.
func failureOf(job *api.JobDetail) error {
	switch {
	case job.State != api.JobStatusFAILED:
		return nil
	case job.Failure == nil:
		return fmt.Errorf("job %s failed", job.Jid)
	}
	return fmt.Errorf("job %s failed: %s", job.Jid, *job.Failure)
}

// awaitEnd waits for a job as watchJob does, and shows one line in place of the page.
func awaitEnd(cmd *cobra.Command, client *api.ClientWithResponses, id api.JobId, outages outageLimit) error {
	defer showProgress(cmd, func(ctx context.Context) progressLine {
		diagnosis, err := fetched(client.GetDiagnosisWithResponse(ctx, id))
		if err == nil && (diagnosis.Cause == api.DiagnosisCauseWAITINGFORSLOTS || isFault(diagnosis.Cause)) {
			return progressLine{label: diagnosis.Message}
		}
		return progressLine{label: "Waiting for job " + shortID(id), input: inputProgress(ctx, client, id)}
	})()
	notices := outageNotices{cmd: cmd}
	for ctx := cmd.Context(); ; pause(ctx, progressInterval) {
		job, err := fetched(client.GetJobWithResponse(ctx, id))
		switch tooLong := outages.note(err); {
		case ctx.Err() != nil:
			return notAffected(id)
		case tooLong != nil:
			return tooLong
		case mayPass(err):
			notices.began(err)
		case err != nil:
			return fmt.Errorf("job %s is stored, but cannot be followed: %w", id, err)
		case hasEnded(job.State):
			if job.State != api.JobStatusFAILED {
				cmd.PrintErrf("Job %s is %s after %s.\n", id, job.State, span(job.Duration))
			}
			return failureOf(job)
		default:
			notices.ended()
		}
	}
}
