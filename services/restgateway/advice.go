package restgateway

import (
	"context"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/protocol"
)

func (g *gateway) GetAdvice(ctx context.Context, _ api.GetAdviceRequestObject) (api.GetAdviceResponseObject, error) {
	advice, err := ask[protocol.Advice](ctx, g, protocol.AskAdvice{})
	if err != nil {
		return nil, err
	}
	return api.GetAdvice200JSONResponse{
		Taskmanagers: advice.TaskManagers, CurrentTaskmanagers: advice.CurrentTaskManagers,
		Slots: advice.Slots, SlotsPerTaskmanager: advice.SlotsEach, Jobs: convert(advice.Jobs, jobAdvice),
	}, nil
}

func jobAdvice(job protocol.JobAdvice) api.JobAdvice {
	return api.JobAdvice{
		Jid: string(job.Job), Slots: job.Slots, CurrentSlots: job.CurrentSlots, Reason: job.Reason,
		Chains: convert(job.Chains, func(chain protocol.ChainAdvice) api.ChainAdvice {
			return api.ChainAdvice{
				Id: chain.Chain, Parallelism: chain.Parallelism, Needed: chain.Needed,
				TrueRate: chain.TrueRate, TargetRate: chain.TargetRate, Limit: optional(chain.Limit),
			}
		}),
	}
}
