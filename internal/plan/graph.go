package plan

import (
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/jobspec"
)

// link returns the job's vertices, in its order, with their outlets and the inputs that are sound.
func (b *builder) link() []*node {
	nodes := make([]*node, len(b.job.Vertices))
	byID := map[string]*node{}
	before := len(b.problems)
	for i := range b.job.Vertices {
		nodes[i] = newNode(&b.job.Vertices[i], i)
		if first, taken := byID[nodes[i].ID]; taken {
			b.report(nodes[i].field("id"), "vertex %d has this id too; give each vertex its own", first.index+1)
		} else {
			byID[nodes[i].ID] = nodes[i]
		}
	}
	// With an id in doubt, so is every reference.
	if len(b.problems) > before {
		return nodes
	}
	for _, n := range nodes {
		b.linkInputs(n, nodes, byID)
	}
	// A bad input was probably meant to be the outlet that nothing reads.
	if len(b.problems) == before {
		b.checkAllRead(nodes)
	}
	return nodes
}

func (b *builder) linkInputs(n *node, nodes []*node, byID map[string]*node) {
	if n.spec.Source != nil && len(n.spec.Inputs) > 0 {
		b.report(n.field("input"), "a source has no input; remove this field")
		return
	}
	for item, name := range n.spec.Inputs {
		id, _, _ := strings.Cut(name, ".")
		switch producer := byID[id]; {
		case b.problems.Full():
		case strings.Contains(name, ",") && n.spec.Join == nil:
			b.report(n.inputItem(item), "no vertex has the id %.80q; write several inputs as a list, as in [a, b]", name)
		case producer == nil:
			b.report(n.inputItem(item), "no vertex has the id %.80q; %s", id, producerHint(id, n, nodes))
		case producer.spec.Sink != nil:
			b.report(n.inputItem(item), "%q is a sink, which has no output; read what it reads instead", id)
		case producer.outlet(name) == nil:
			b.report(n.inputItem(item), "there is no output %.80q; %s", name, producer.outletHint(name))
		case n.spec.Join == nil && slices.Contains(n.spec.Inputs[:item], name):
			b.report(n.inputItem(item), "%q is listed twice; list each input once", name)
		default:
			n.inputs = append(n.inputs, input{producer.outlet(name), producer, item})
		}
	}
}

func (b *builder) checkAllRead(nodes []*node) {
	read := map[*Outlet]bool{}
	for _, n := range nodes {
		for _, in := range n.inputs {
			read[in.Outlet] = true
		}
	}
	for _, n := range nodes {
		switch {
		case n.spec.Sink != nil:
		case !slices.ContainsFunc(n.Outlets(), func(o *Outlet) bool { return read[o] }):
			b.report(n.field(""), "nothing reads its output; add a sink with \"input: %s\", or remove the vertex", n.ID)
		case n.OnError == jobspec.RouteOnError && !read[n.Errors]:
			b.report(n.field(n.spec.Operator()+".on-error"),
				"nothing reads the rows that are routed; add a sink with \"input: %s\", or choose skip", n.Errors.Name)
		}
	}
}

// sort returns the nodes in the job's order, except that each comes after its inputs.
// It reports and cuts the links that close a cycle.
func (b *builder) sort(nodes []*node) []*node {
	var sorted, open []*node
	done := map[*node]bool{}
	var visit func(n *node)
	visit = func(n *node) {
		if done[n] {
			return
		}
		open = append(open, n)
		n.inputs = slices.DeleteFunc(n.inputs, func(in input) bool {
			start := slices.Index(open, in.producer)
			if start >= 0 {
				b.report(n.inputItem(in.item), "this input closes the cycle %s; records must flow one way, from sources to sinks", cycle(open[start:]))
			} else {
				visit(in.producer)
			}
			return start >= 0
		})
		open = open[:len(open)-1]
		done[n] = true
		sorted = append(sorted, n)
	}
	for _, n := range nodes {
		visit(n)
	}
	return sorted
}

// cycle names a loop in the direction of its records, given vertices of which each reads the next.
func cycle(readers []*node) string {
	ids := []string{readers[0].ID}
	for _, n := range slices.Backward(readers) {
		ids = append(ids, n.ID)
	}
	return strings.Join(ids, " -> ")
}
