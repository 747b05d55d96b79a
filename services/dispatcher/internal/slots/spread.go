package slots

import "math"

// portion is a number of slots in one pool.
type portion struct {
	pool  *pool
	slots int
}

// holding is a slot that a job has or may be using, and could go on with.
type holding struct {
	pool *pool
	// leaving says that the job was told to move off it.
	leaving bool
}

// What it costs to give a job a slot, if it does not simply keep it. Taking back
// one that it is leaving is not free, so that a choice once made stands.
const (
	costToTakeBack = 1
	costToMove     = 2
)

// spread says in which pools each job is to have its share, so that the fewest slots change hands.
// A pool may be listed more than once for a job.
//
// Divisions that are equally fair differ by at most one slot for each job, and spread
// chooses among those too: a job's last slots cost the more, the larger its share.
func spread(t topology, claims []claim, shares []int, holdings [][]holding) [][]portion {
	portions := make([][]portion, len(claims))
	if len(t.pools) == 1 {
		for i, share := range shares {
			portions[i] = []portion{{t.pools[0], share}}
		}
		return portions
	}
	firstKind := firstNode + len(claims)
	firstPool := firstKind + len(t.kinds)
	n := newNetwork(firstPool + len(t.pools))
	for _, p := range t.pools {
		n.connect(firstPool+p.index, sink, p.size, 0)
	}
	toPools := make([][]int, len(t.kinds))
	for _, k := range t.kinds {
		for _, p := range k.pools {
			toPools[k.index] = append(toPools[k.index], n.connect(firstKind+k.index, firstPool+p.index, p.size, 0))
		}
	}
	costOfUnfairness := int64(costToMove*len(claims) + 1) // More than any chain of moves.
	toKind, toHeld := make([]int, len(claims)), make([][]int, len(claims))
	for i, c := range claims {
		least, most := c.leeway(shares[i])
		n.connect(source, firstNode+i, least, 0)
		for slots := least + 1; slots <= most; slots++ {
			n.connect(source, firstNode+i, 1, int64(slots)*costOfUnfairness)
		}
		for _, held := range holdings[i] {
			toHeld[i] = append(toHeld[i], n.connect(firstNode+i, firstPool+held.pool.index, 1, held.cost()))
		}
		toKind[i] = n.connect(firstNode+i, firstKind+c.kind.index, math.MaxInt, costToMove)
	}
	n.solve()

	// The slots that a kind is to gain are dealt to its jobs in turn.
	gains := make([][]portion, len(t.kinds))
	for _, k := range t.kinds {
		for i, p := range k.pools {
			gains[k.index] = append(gains[k.index], portion{p, n.flow(toPools[k.index][i])})
		}
	}
	for i, c := range claims {
		portions[i], gains[c.kind.index] = cut(gains[c.kind.index], n.flow(toKind[i]))
		for h, held := range holdings[i] {
			portions[i] = append(portions[i], portion{held.pool, n.flow(toHeld[i][h])})
		}
	}
	return portions
}

func (h holding) cost() int64 {
	if h.leaving {
		return costToTakeBack
	}
	return 0
}

// leeway bounds what a claim gets in any division that is as fair as the one that gave it share.
func (c claim) leeway(share int) (least, most int) {
	if share < c.min {
		return share, share
	}
	return max(c.min, share-1), min(c.max, share+1)
}

// cut takes a number of slots off the front of some portions.
func cut(portions []portion, slots int) (front, rest []portion) {
	for slots > 0 {
		taken := min(slots, portions[0].slots)
		front, slots = append(front, portion{portions[0].pool, taken}), slots-taken
		if portions[0].slots -= taken; portions[0].slots == 0 {
			portions = portions[1:]
		}
	}
	return front, portions
}
