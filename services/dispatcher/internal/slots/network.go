package slots

import "math"

// network finds the cheapest of the greatest flows from its source to its sink.
type network struct {
	// out lists each node's edges. An edge's reverse has the index that differs in the last bit.
	out   [][]int
	edges []edge

	distance []int64
	// tried counts each node's edges that lead nowhere in the present round.
	tried []int
}

type edge struct {
	to, room int
	cost     int64
}

// The nodes that every network has.
const (
	source = iota
	sink
	firstNode
)

const unreached = math.MaxInt64

func newNetwork(nodes int) *network {
	return &network{out: make([][]int, nodes), distance: make([]int64, nodes), tried: make([]int, nodes)}
}

// connect returns the new edge.
func (n *network) connect(from, to, capacity int, cost int64) int {
	index := len(n.edges)
	n.edges = append(n.edges, edge{to: to, room: capacity, cost: cost}, edge{to: from, cost: -cost})
	n.out[from], n.out[to] = append(n.out[from], index), append(n.out[to], index^1)
	return index
}

func (n *network) flow(edge int) int { return n.edges[edge^1].room }

// length orders paths by their cost and then by their steps, so that the shortest ones form no cycle.
func (n *network) length(e edge) int64 { return e.cost*int64(len(n.out)) + 1 }

// solve fills all the shortest paths in each round. There are as many rounds as
// distinct lengths, which does not depend on how many jobs are alike.
func (n *network) solve() {
	for n.measure() {
		clear(n.tried)
		n.push(source, math.MaxInt)
	}
}

// measure finds each node's distance from the source, and reports whether the sink has one.
func (n *network) measure() bool {
	for node := range n.distance {
		n.distance[node] = unreached
	}
	n.distance[source] = 0
	queued := make([]bool, len(n.out))
	for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
		node := queue[0]
		queued[node] = false
		for _, index := range n.out[node] {
			e := n.edges[index]
			if distance := n.distance[node] + n.length(e); e.room > 0 && distance < n.distance[e.to] {
				if n.distance[e.to] = distance; !queued[e.to] && e.to != sink {
					queue, queued[e.to] = append(queue, e.to), true
				}
			}
		}
	}
	return n.distance[sink] != unreached
}

// push sends up to most from a node to the sink along shortest paths, and returns how much went.
func (n *network) push(node, most int) (sent int) {
	if node == sink {
		return most
	}
	for ; n.tried[node] < len(n.out[node]); n.tried[node]++ {
		index := n.out[node][n.tried[node]]
		e := n.edges[index]
		if e.room == 0 || n.distance[node]+n.length(e) != n.distance[e.to] {
			continue
		}
		went := n.push(e.to, min(most-sent, e.room))
		n.edges[index].room -= went
		n.edges[index^1].room += went
		if sent += went; sent == most {
			break
		}
	}
	return sent
}
