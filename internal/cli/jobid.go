package cli

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/api"
)

const (
	jobIDLength   = 32
	shortIDLength = 8
	jobIDHelp     = "ID is a job's id, or enough of its start to tell it from the others."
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
		// The jobs only improve the advice.
		list, _ := fetched(client.ListJobsWithResponse(ctx))
		return "", badUsage(fmt.Errorf("%q is not a job id, which is %d hex digits, or the start of one; 'neap list' shows them%s",
			given, jobIDLength, namesakes(list, given)))
	}
	prefix := strings.ToLower(given)
	if len(prefix) == jobIDLength {
		return prefix, nil
	}
	list, err := fetched(client.ListJobsWithResponse(ctx))
	if err != nil {
		return "", err
	}
	matches := jobsWhere(list, func(job api.JobSummary) bool { return strings.HasPrefix(job.Jid, prefix) })
	switch len(matches) {
	case 0:
		return "", fmt.Errorf("no job's id starts with %s; 'neap list' shows them%s", prefix, namesakes(list, given))
	case 1:
		return matches[0].Jid, nil
	}
	return "", badUsage(fmt.Errorf("%d ids start with %s; give more of one:%s", len(matches), prefix, choices(matches)))
}

func jobsWhere(list *api.Jobs, wanted func(api.JobSummary) bool) []api.JobSummary {
	if list == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(list.Jobs), func(job api.JobSummary) bool { return !wanted(job) })
}

// namesakes helps a user who gave a job's name for its id. A name is never taken for the id, since it need not be unique.
func namesakes(list *api.Jobs, name string) string {
	named := jobsWhere(list, func(job api.JobSummary) bool { return job.Name == name })
	if len(named) == 0 {
		return ""
	}
	return "\nThe jobs of that name are:" + choices(named)
}

func choices(jobs []api.JobSummary) string {
	const most = 10
	var text strings.Builder
	for _, job := range jobs[:min(len(jobs), most)] {
		fmt.Fprintf(&text, "\n  %s  %-12s  %s", job.Jid, job.State, oneLine(job.Name))
	}
	if len(jobs) > most {
		fmt.Fprintf(&text, "\n  and %d more", len(jobs)-most)
	}
	return text.String()
}

func shortID(id api.JobId) string { return id[:min(len(id), shortIDLength)] }

// distinctLength is how much of each id tells all the jobs apart.
func distinctLength(jobs []api.JobSummary) int {
	for length := shortIDLength; length < jobIDLength; length++ {
		starts := map[string]bool{}
		for _, job := range jobs {
			starts[job.Jid[:min(len(job.Jid), length)]] = true
		}
		if len(starts) == len(jobs) {
			return length
		}
	}
	return jobIDLength
}
