package restgateway

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/suggest"
)

// openBound stands for the least or the greatest parallelism that a vertex can have.
const openBound = -1

func (g *gateway) GetResourceRequirements(ctx context.Context, request api.GetResourceRequirementsRequestObject) (api.GetResourceRequirementsResponseObject, error) {
	_, jobPlan, err := g.readPlan(ctx, request.Jobid)
	if err != nil {
		return nil, err
	}
	requirements := api.GetResourceRequirements200JSONResponse{}
	for _, vertex := range jobPlan.Vertices {
		requirements[vertex.ID] = api.VertexRequirements{Parallelism: api.ParallelismBounds{LowerBound: vertex.Chain.Min, UpperBound: vertex.Chain.Max}}
	}
	return requirements, nil
}

func (g *gateway) PutResourceRequirements(ctx context.Context, request api.PutResourceRequirementsRequestObject) (api.PutResourceRequirementsResponseObject, error) {
	job, jobPlan, err := g.readPlan(ctx, request.Jobid)
	switch {
	case err != nil:
		return nil, err
	case job.ended():
		return nil, refuse(http.StatusConflict, "job %s has ended as %s", job.id(), job.status())
	case jobPlan.Settings.Reactive:
		return nil, refuse(http.StatusConflict, "job %[1]s is reactive, so it uses every slot that it is given; add or remove taskmanagers, "+
			"or make it obey bounds with 'neap upgrade %[1]s JOB -Dscheduler-mode=adaptive'", job.id())
	}
	chains, problems := chainBounds(jobPlan, valueOf(request.Body))
	if len(problems) > 0 {
		return nil, &refusalError{status: http.StatusBadRequest, reasons: problems}
	}
	const doubt = "the bounds may still have been stored, and it is safe to send them again"
	_, err = g.command(ctx, protocol.Require{Job: job.Run.Job, Chains: chains}, doubt)
	return api.PutResourceRequirements200JSONResponse{}, err
}

func (g *gateway) readPlan(ctx context.Context, id api.JobId) (jobView, *plan.Plan, error) {
	job, err := g.readJob(ctx, id)
	if err != nil {
		return jobView{}, nil, err
	}
	jobPlan, err := job.plan()
	if err != nil {
		return jobView{}, nil, refuse(http.StatusInternalServerError, "the job's graph cannot be read: %v", err)
	}
	return job, jobPlan, nil
}

// chainBounds turns the bounds of every vertex into those of every chain, or lists all that is wrong with them.
func chainBounds(jobPlan *plan.Plan, given api.ResourceRequirements) (chains map[string]protocol.Bounds, problems []string) {
	chains = map[string]protocol.Bounds{}
	for _, chain := range jobPlan.Chains {
		present := protocol.Bounds{Min: chain.Min, Max: chain.Max}
		chosen, chosenBy := present, ""
		for _, vertex := range chain.Vertices {
			switch bounds, problem := vertexBounds(vertex, given); {
			case problem != "":
				problems = append(problems, fmt.Sprintf("vertex %q: %s", vertex.ID, problem))
			case bounds == present || bounds == chosen:
			case chosenBy != "":
				problems = append(problems, fmt.Sprintf("vertices %q and %q are chained, so they share their bounds; "+
					"give both the same, or change only one", chosenBy, vertex.ID))
			default:
				chosen, chosenBy = bounds, vertex.ID
			}
		}
		chains[chain.ID()] = chosen
	}
	known := convert(jobPlan.Vertices, func(vertex *plan.Vertex) string { return vertex.ID })
	for _, id := range slices.Sorted(maps.Keys(given)) {
		if slices.Contains(known, id) {
			continue
		}
		problem := fmt.Sprintf("the job has no vertex %q", id)
		if near, found := suggest.Closest(id, known); found {
			problem += fmt.Sprintf("; did you mean %q?", near)
		}
		problems = append(problems, problem)
	}
	return chains, problems
}

func vertexBounds(vertex *plan.Vertex, given api.ResourceRequirements) (bounds protocol.Bounds, problem string) {
	requirements, found := given[vertex.ID]
	bounds = protocol.Bounds{Min: requirements.Parallelism.LowerBound, Max: requirements.Parallelism.UpperBound}
	limit := vertex.Chain.KeyGroups
	if bounds.Min == openBound {
		bounds.Min = 1
	}
	if bounds.Max == openBound {
		bounds.Max = limit
	}
	switch {
	case !found:
		problem = "its bounds are missing; give those of every vertex"
	case bounds.Min < 1 || bounds.Max < 1:
		problem = fmt.Sprintf("lowerBound and upperBound are %d and %d; each must be at least 1, or -1 for no bound", bounds.Min, bounds.Max)
	case bounds.Min > bounds.Max:
		problem = fmt.Sprintf("the lower bound (%d) exceeds the upper bound (%d)", bounds.Min, bounds.Max)
	case bounds.Max > limit:
		problem = fmt.Sprintf("the upper bound (%d) exceeds its max parallelism (%d)", bounds.Max, limit)
	}
	return bounds, problem
}
