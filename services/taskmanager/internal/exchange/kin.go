package exchange

import (
	"slices"

	"github.com/neap-stream/neap/internal/plan"
)

// kin is an inbox's edges that stem from the same sources. They fall idle together and wake together, but
// the news travels at different speeds. So one that still seems idle holds time: its rows may be on their way.
type kin struct {
	// sources lists the indexes of chains, in order.
	sources []int
	edges   []*inlet
}

// inlet is an inbox's channels of one edge.
type inlet struct {
	edge     *plan.Edge
	channels []*channel
}

func (in *Inbox) inletOf(edge *plan.Edge) *inlet {
	for _, k := range in.kin {
		if i := slices.IndexFunc(k.edges, func(e *inlet) bool { return e.edge == edge }); i >= 0 {
			return k.edges[i]
		}
	}
	added, sources := &inlet{edge: edge}, sourcesOf(edge.From.Vertex.Chain, map[*plan.Chain]bool{})
	slices.Sort(sources)
	if i := slices.IndexFunc(in.kin, func(k kin) bool { return slices.Equal(k.sources, sources) }); i >= 0 {
		in.kin[i].edges = append(in.kin[i].edges, added)
	} else {
		in.kin = append(in.kin, kin{sources: sources, edges: []*inlet{added}})
	}
	return added
}

func sourcesOf(chain *plan.Chain, seen map[*plan.Chain]bool) (sources []int) {
	if seen[chain] {
		return nil
	}
	if seen[chain] = true; len(chain.In) == 0 {
		return []int{chain.Index}
	}
	for _, edge := range chain.In {
		sources = append(sources, sourcesOf(edge.From.Vertex.Chain, seen)...)
	}
	return sources
}

func (k kin) progress() Progress {
	all := noStream
	for _, e := range k.edges {
		all = all.abreast(e.progress())
	}
	return all
}

// progress tells a source's subtasks, which have splits of their own, from any others, which all hear from every split.
func (e *inlet) progress() Progress {
	all, ofSource := noStream, len(e.edge.From.Vertex.Chain.In) == 0
	for _, c := range e.channels {
		if ofSource {
			all = all.merge(c.progress)
		} else {
			all = all.abreast(c.progress)
		}
	}
	return all
}
