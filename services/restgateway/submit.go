package restgateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// The prefixes of the query parameters of a submission.
const (
	ParamPrefix    = "param."
	ConfigPrefix   = "config."
	ArtifactPrefix = "artifact."
)

// The other query parameters of a submission or an upgrade.
const (
	FromKey            = "from"
	DropStateKey       = "drop-state"
	TargetDirectoryKey = "target-directory"
)

const (
	jsonType = "application/json"
	yamlType = "application/yaml"
)

// rawSubmissions does for the routes that take a job file what the generated server cannot: it binds
// a free-form query, and keeps a JSON body from being decoded on the way in.
type rawSubmissions struct {
	api.ServerInterface
	writeError errorWriter
}

func (s rawSubmissions) SubmitJob(w http.ResponseWriter, r *http.Request, _ api.SubmitJobParams) {
	s.bind(w, r, func(r *http.Request, settings map[string]string) {
		s.ServerInterface.SubmitJob(w, r, api.SubmitJobParams{Settings: settings})
	})
}

func (s rawSubmissions) UpgradeJob(w http.ResponseWriter, r *http.Request, id api.JobId, _ api.UpgradeJobParams) {
	s.bind(w, r, func(r *http.Request, settings map[string]string) {
		s.ServerInterface.UpgradeJob(w, r, id, api.UpgradeJobParams{Settings: settings})
	})
}

func (s rawSubmissions) bind(w http.ResponseWriter, r *http.Request, serve func(r *http.Request, settings map[string]string)) {
	source, err := readJobFile(r)
	if err != nil {
		s.writeError(w, r, err)
		return
	}
	settings, err := parseSettings(r)
	if err != nil {
		s.writeError(w, r, err)
		return
	}
	// One parser reads both types, and YAML is the one that the generated server passes on untouched.
	r = r.Clone(r.Context())
	r.Header.Set("Content-Type", yamlType)
	r.Body = io.NopCloser(bytes.NewReader(source))
	serve(r, settings)
}

func readJobFile(r *http.Request) ([]byte, error) {
	given := r.Header.Get("Content-Type")
	if mediaType, _, _ := mime.ParseMediaType(given); mediaType != jsonType && mediaType != yamlType {
		return nil, refuse(http.StatusUnsupportedMediaType, "the Content-Type is %q; send the job as %s or %s", given, jsonType, yamlType)
	}
	source, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, refuse(http.StatusRequestEntityTooLarge, "the job is larger than the limit of %d bytes; split it, or move long lists into a lookup's table", jobspec.MaxSize)
	}
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the job did not arrive whole: %v", err)
	}
	return source, nil
}

// parseSettings returns the query that comes with a job file, in which every key is known and has one value.
func parseSettings(r *http.Request) (map[string]string, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the query is malformed (%v); percent-encode its values", err)
	}
	pathKey := FromKey
	if chi.URLParam(r, "jobid") != "" {
		pathKey = TargetDirectoryKey
	}
	settings := map[string]string{}
	var reasons []string
	for _, key := range slices.Sorted(maps.Keys(query)) {
		named := func(prefix string) bool { return key != prefix && strings.HasPrefix(key, prefix) }
		switch {
		case key != pathKey && key != DropStateKey && !named(ParamPrefix) && !named(ConfigPrefix) && !named(ArtifactPrefix):
			reasons = append(reasons, fmt.Sprintf("unknown query parameter %q; write %sNAME=VALUE to set a parameter, "+
				"%sKEY=VALUE to set a config key, or %sNAME=DIGEST to name an upload; the others are %s and %s",
				key, ParamPrefix, ConfigPrefix, ArtifactPrefix, pathKey, DropStateKey))
		case len(query[key]) > 1:
			reasons = append(reasons, fmt.Sprintf("query parameter %q is given %d times; give it once", key, len(query[key])))
		case key == FromKey && query.Get(key) == "":
			reasons = append(reasons, fmt.Sprintf("query parameter %q is empty; give a savepoint's path, or leave it out", key))
		default:
			settings[key] = query.Get(key)
		}
	}
	if len(reasons) > 0 {
		return nil, &refusalError{status: http.StatusBadRequest, reasons: reasons}
	}
	return settings, nil
}

func withPrefix(settings map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range settings {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			found[name] = value
		}
	}
	return found
}

func droppedState(settings map[string]string) []string {
	return strings.FieldsFunc(settings[DropStateKey], func(r rune) bool { return r == ',' || r == ' ' })
}

// compileJob returns the id that a job file gives itself, if any, and the job's stored form.
func compileJob(file io.Reader, settings map[string]string) (protocol.JobID, []byte, error) {
	source, err := io.ReadAll(file)
	if err != nil {
		return "", nil, err
	}
	job, _, err := plan.Compile(source, jobspec.Options{
		Params:    withPrefix(settings, ParamPrefix),
		Config:    withPrefix(settings, ConfigPrefix),
		Artifacts: withPrefix(settings, ArtifactPrefix),
	})
	if err != nil {
		return "", nil, badJob(err)
	}
	graph, err := jobspec.Marshal(job)
	return jobID(job.ID), graph, err
}

func (g *gateway) SubmitJob(ctx context.Context, request api.SubmitJobRequestObject) (api.SubmitJobResponseObject, error) {
	settings := request.Params.Settings
	named, graph, err := compileJob(request.Body, settings)
	if err != nil {
		return nil, err
	}
	id := cmp.Or(named, protocol.NewJobID())
	doubt := fmt.Sprintf("the job may still have been stored: look for the id %s before you submit it again", id)
	warning, err := g.command(ctx, protocol.Submit{
		Job: id, Token: protocol.NewRunToken(), Graph: graph, From: settings[FromKey], DropState: droppedState(settings),
	}, doubt)
	return api.SubmitJob202JSONResponse{Jobid: string(id), JobUrl: "/jobs/" + string(id), Warning: optional(warning)}, err
}

func badJob(err error) error {
	problems, ok := errors.AsType[jobspec.Problems](err)
	if !ok {
		return err
	}
	refusal := &refusalError{status: http.StatusBadRequest}
	for _, problem := range problems {
		refusal.reasons = append(refusal.reasons, problem.String())
	}
	return refusal
}
