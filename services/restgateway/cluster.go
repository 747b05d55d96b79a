package restgateway

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func (g *gateway) GetOverview(ctx context.Context, _ api.GetOverviewRequestObject) (api.GetOverviewResponseObject, error) {
	jobs, err := g.readJobs(ctx)
	if err != nil {
		return nil, err
	}
	cluster, err := ask[protocol.Cluster](ctx, g, protocol.Describe{})
	if err != nil {
		return nil, err
	}
	overview := api.GetOverview200JSONResponse{Taskmanagers: len(cluster.TaskManagers)}
	for _, taskManager := range cluster.TaskManagers {
		overview.SlotsTotal += taskManager.Slots
		overview.SlotsAvailable += taskManager.FreeSlots
	}
	for _, job := range jobs {
		switch job.status() {
		case protocol.StatusFinished:
			overview.JobsFinished++
		case protocol.StatusCanceled:
			overview.JobsCancelled++
		case protocol.StatusFailed:
			overview.JobsFailed++
		default:
			overview.JobsRunning++
		}
	}
	return overview, nil
}

func (g *gateway) ListTaskManagers(ctx context.Context, _ api.ListTaskManagersRequestObject) (api.ListTaskManagersResponseObject, error) {
	cluster, err := ask[protocol.Cluster](ctx, g, protocol.Describe{})
	if err != nil {
		return nil, err
	}
	taskManagers := convert(cluster.TaskManagers, func(info protocol.TaskManagerInfo) api.TaskManager {
		return api.TaskManager{
			Id:                     string(info.ID),
			Path:                   info.Address,
			DataPort:               portOf(info.Address),
			TimeSinceLastHeartbeat: epochMillis(info.LastHeard),
			SlotsNumber:            info.Slots,
			FreeSlots:              info.FreeSlots,
			Draining:               info.Draining,
		}
	})
	slices.SortFunc(taskManagers, func(a, b api.TaskManager) int { return cmp.Compare(a.Id, b.Id) })
	return api.ListTaskManagers200JSONResponse{Taskmanagers: taskManagers}, nil
}

// portOf returns -1 for an address without a port.
func portOf(address string) int {
	_, text, _ := net.SplitHostPort(address)
	if port, err := strconv.Atoi(text); err == nil {
		return port
	}
	return -1
}
