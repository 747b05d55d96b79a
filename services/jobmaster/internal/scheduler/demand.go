package scheduler

import "github.com/neap-stream/neap/internal/protocol"

// Chains describes the graph in force, with the bounds in force.
func (s *Scheduler) Chains() []protocol.ChainDemand {
	demands := make([]protocol.ChainDemand, len(s.needs.chains))
	for i, chain := range s.needs.chains {
		demand := protocol.ChainDemand{
			Group: chain.SlotSharingGroup, Min: chain.Min, Max: chain.Max, Keyed: chain.Keyed(), OneKey: chain.Keyed() && len(chain.Head.Key) == 0,
		}
		for _, vertex := range chain.Vertices {
			if demand.Vertices = append(demand.Vertices, vertex.ID); vertex.Sink != nil {
				demand.Sinks = append(demand.Sinks, vertex.ID)
			}
		}
		for _, edge := range chain.In {
			demand.Inputs = append(demand.Inputs, edge.From.Name)
		}
		demands[i] = demand
	}
	return demands
}
