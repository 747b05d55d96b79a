package harness

import (
	"context"
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/api"
)

// AwaitActivity waits until every task has been measured and a condition holds, and returns the figures that met it.
func (j *Job) AwaitActivity(awaited string, met func(api.Activity) bool) api.Activity {
	j.t.Helper()
	request := func(ctx context.Context) (*api.GetActivityResponse, error) {
		return j.gateway.API.GetActivityWithResponse(ctx, j.ID, &api.GetActivityParams{})
	}
	return await(j.gateway, awaited, request, func(activity api.Activity) error {
		if len(activity.Vertices) == 0 || !met(activity) {
			return fmt.Errorf("the vertices show %+v", activity.Vertices)
		}
		return nil
	})
}

// AwaitDiagnosis waits for a cause whose sentence has some phrases.
func (j *Job) AwaitDiagnosis(cause api.DiagnosisCause, phrases ...string) api.Diagnosis {
	j.t.Helper()
	request := func(ctx context.Context) (*api.GetDiagnosisResponse, error) {
		return j.gateway.API.GetDiagnosisWithResponse(ctx, j.ID)
	}
	return await(j.gateway, fmt.Sprintf("the diagnosis %s with %q", cause, phrases), request, func(found api.Diagnosis) error {
		matches := found.Cause == cause
		for _, phrase := range phrases {
			matches = matches && strings.Contains(found.Message, phrase)
		}
		err := fmt.Errorf("it is %s: %s", found.Cause, found.Message)
		switch {
		case matches:
			return nil
		case found.Cause == api.DiagnosisCauseENDED:
			return Hopeless(err)
		}
		return err
	})
}

// Advice returns the scaling advice.
func (g *Gateway) Advice() api.Advice {
	g.t.Helper()
	return await(g, "the advice", func(ctx context.Context) (*api.GetAdviceResponse, error) { return g.API.GetAdviceWithResponse(ctx) }, nil)
}
