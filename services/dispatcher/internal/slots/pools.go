package slots

import (
	"cmp"
	"encoding/binary"
	"slices"
	"unique"

	"github.com/neap-stream/neap/internal/protocol"
)

// kind is the jobs that need one set of functions.
type kind struct {
	index int
	// pools lists where they can run. Those that fewer kinds can use come first, and are filled first.
	pools []*pool
}

// pool is the slots that the same kinds can use, so that any of them is as good as another.
type pool struct {
	index int
	size  int
	// kinds holds indexes, in order.
	kinds []int
	free  []protocol.Slot
}

func (p *pool) serves(k *kind) bool {
	_, found := slices.BinarySearch(p.kinds, k.index)
	return found
}

// topology says which jobs can use which slots. While no job needs a function it has one kind and one pool.
type topology struct {
	kinds  []*kind
	pools  []*pool
	kindOf map[unique.Handle[string]]*kind
	poolOf map[protocol.TaskManagerID]*pool
}

func topologyOf(f fleet, jobs []*job) topology {
	t := topology{kindOf: map[unique.Handle[string]]*kind{}, poolOf: map[protocol.TaskManagerID]*pool{}}
	served := map[*build][]int{}
	for _, j := range jobs {
		if t.kindOf[j.needs.key] != nil {
			continue
		}
		k := &kind{index: len(t.kinds)}
		t.kindOf[j.needs.key], t.kinds = k, append(t.kinds, k)
		for _, b := range f.able(j.needs.sorted) {
			served[b] = append(served[b], k.index)
		}
	}
	byKinds := map[string]*pool{}
	for _, b := range f.builds {
		var key []byte
		for _, index := range served[b] {
			key = binary.AppendVarint(key, int64(index))
		}
		p := byKinds[string(key)]
		if p == nil {
			p = &pool{kinds: served[b]}
			byKinds[string(key)], t.pools = p, append(t.pools, p)
		}
		for _, w := range b.workers {
			t.poolOf[w.TaskManager], p.size = p, p.size+w.Slots
		}
	}
	slices.SortStableFunc(t.pools, func(a, b *pool) int { return cmp.Compare(len(a.kinds), len(b.kinds)) })
	for i, p := range t.pools {
		p.index = i
		for _, index := range p.kinds {
			t.kinds[index].pools = append(t.kinds[index].pools, p)
		}
	}
	return t
}
