package cli

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/neap-stream/neap/internal/api"
)

const (
	jobIDLength = 32
	jobIDHelp   = "ID is a job's id, or enough of its start to tell it from the others."
)

var jobIDPrefix = regexp.MustCompile(fmt.Sprintf(`^[0-9a-fA-F]{1,%d}$`, jobIDLength))

// findJob returns a client, and the full id of the job that the user means.
func (f *clientFlags) findJob(ctx context.Context, given string) (*api.ClientWithResponses, api.JobId, error) {
	client, err := f.client()
	if err != nil {
		return nil, "", err
	}
	id, err := resolveJobID(ctx, client, given)
	return client, id, err
}

// resolveJobID returns the id of the one job whose id starts with given.
func resolveJobID(ctx context.Context, client *api.ClientWithResponses, given string) (api.JobId, error) {
	if !jobIDPrefix.MatchString(given) {
		return "", badUsage(fmt.Errorf("%q is not a job id, which is %d hex digits, or the start of one; 'neap list' shows them", given, jobIDLength))
	}
	prefix := strings.ToLower(given)
	if len(prefix) == jobIDLength {
		return prefix, nil
	}
	list, err := fetched(client.ListJobsWithResponse(ctx))
	if err != nil {
		return "", err
	}
	var id api.JobId
	var matches []string
	for _, job := range list.Jobs {
		if strings.HasPrefix(job.Jid, prefix) {
			id = job.Jid
			matches = append(matches, fmt.Sprintf("\n  %s  %s", job.Jid, oneLine(job.Name)))
		}
	}
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("no job's id starts with %s; 'neap list' shows them", prefix)
	case 1:
		return id, nil
	}
	return "", badUsage(fmt.Errorf("%d ids start with %s; give more of one:%s", len(matches), prefix, strings.Join(matches, "")))
}
