package plan

import (
	"cmp"
	"slices"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/keygroup"
)

// defaultGroup is the slot-sharing group of a vertex that neither names nor inherits one.
const defaultGroup = "default"

// keyGroups returns a vertex's max parallelism.
func keyGroups(spec *jobspec.Vertex, settings jobspec.Settings) int {
	submitted := cmp.Or(spec.Parallelism.Max, spec.Parallelism.Min, settings.DefaultParallelism, 1)
	return cmp.Or(spec.MaxParallelism, settings.MaxParallelism, keygroup.DefaultCount(submitted))
}

// bounds returns the least and the most subtasks of a vertex.
func bounds(spec *jobspec.Vertex, settings jobspec.Settings) (least, most int) {
	groups := keyGroups(spec, settings)
	if settings.Reactive {
		return 1, groups
	}
	least = cmp.Or(spec.Parallelism.Min, 1)
	// The job's default gives way to what the vertex says of itself.
	fallback := min(max(cmp.Or(settings.DefaultParallelism, groups), least), groups)
	return least, cmp.Or(spec.Parallelism.Max, fallback)
}

func (b *builder) checkBounds(n *node) {
	own, groups := n.spec.Parallelism, keyGroups(n.spec, b.settings)
	limit := "max-parallelism"
	if n.spec.MaxParallelism == 0 {
		limit = "pipeline.max-parallelism"
	}
	switch asked := max(own.Min, own.Max); {
	case max(asked, groups) > keygroup.Limit:
		b.report(n.field("parallelism"), "no vertex can have more than %d subtasks", keygroup.Limit)
	case own.Max > 0 && own.Min > own.Max:
		b.report(n.field("parallelism"), "min (%d) must not exceed max (%d)", own.Min, own.Max)
	case asked > groups:
		b.report(n.field("parallelism"), "%d exceeds %s (%d); lower the one or raise the other", asked, limit, groups)
	}
}

// add puts a checked vertex into the plan, which already holds its inputs.
func (p *Plan) add(n *node) {
	p.Vertices = append(p.Vertices, n.Vertex)
	own := &Chain{Index: len(p.Chains), Head: n.Vertex, SlotSharingGroup: n.group(), KeyGroups: keyGroups(n.spec, p.Settings)}
	own.Min, own.Max = bounds(n.spec, p.Settings)
	if n.canJoinInput(own) {
		in := n.inputs[0]
		in.Chained = append(in.Chained, n.Vertex)
		n.Chain = in.producer.Chain
	} else {
		n.Chain = own
		p.Chains = append(p.Chains, own)
		for _, in := range n.inputs {
			edge := &Edge{Index: len(p.Edges), From: in.Outlet, To: own, Key: n.Key}
			if n.Join != nil && in.item == 1 {
				edge.Key, edge.Right = n.Join.RightKey, true
			}
			p.Edges = append(p.Edges, edge)
			in.Out = append(in.Out, edge)
			own.In = append(own.In, edge)
		}
	}
	n.Chain.Vertices = append(n.Chain.Vertices, n.Vertex)
}

func (n *node) group() string {
	if n.spec.SlotSharingGroup != "" || len(n.inputs) == 0 {
		return cmp.Or(n.spec.SlotSharingGroup, defaultGroup)
	}
	inherited := n.inputs[0].producer.Chain.SlotSharingGroup
	if slices.ContainsFunc(n.inputs, func(in input) bool { return in.producer.Chain.SlotSharingGroup != inherited }) {
		return defaultGroup
	}
	return inherited
}

// canJoinInput reports whether a vertex runs in its input's chain, given the chain that it would otherwise head.
func (n *node) canJoinInput(own *Chain) bool {
	if len(n.inputs) != 1 || own.Keyed() {
		return false
	}
	theirs := n.inputs[0].producer.Chain
	indifferent := n.spec.Parallelism == jobspec.Bounds{} && n.spec.MaxParallelism == 0
	alike := own.Min == theirs.Min && own.Max == theirs.Max && own.KeyGroups == theirs.KeyGroups
	return own.SlotSharingGroup == theirs.SlotSharingGroup && (indifferent || alike)
}
