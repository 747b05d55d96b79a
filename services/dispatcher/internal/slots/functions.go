package slots

import (
	"slices"
	"strings"
	"unique"

	"github.com/neap-stream/neap/internal/protocol"
)

// functionSet is some Go functions. Equal sets have the same key, which is cheap to compare however many they hold.
type functionSet struct {
	key    unique.Handle[string]
	sorted []string
}

func setOf(functions []string) functionSet {
	sorted := slices.Compact(slices.Sorted(slices.Values(functions)))
	return functionSet{key: unique.Make(strings.Join(sorted, "\x00")), sorted: sorted}
}

func (s functionSet) hasAll(functions []string) bool {
	return !slices.ContainsFunc(functions, func(function string) bool {
		_, found := slices.BinarySearch(s.sorted, function)
		return !found
	})
}

// build is the taskmanagers that have one set of functions.
type build struct {
	functionSet
	workers []*worker
}

// fleet is the taskmanagers that offer slots, indexed by their functions.
type fleet struct {
	builds []*build
	having map[string][]*build
}

func fleetOf(workers []*worker) fleet {
	f, byKey := fleet{having: map[string][]*build{}}, map[unique.Handle[string]]*build{}
	for _, w := range workers {
		b := byKey[w.functions.key]
		if b == nil {
			b = &build{functionSet: w.functions}
			byKey[b.key], f.builds = b, append(f.builds, b)
			for _, function := range b.sorted {
				f.having[function] = append(f.having[function], b)
			}
		}
		b.workers = append(b.workers, w)
	}
	return f
}

// able lists the builds that have all the functions. It looks only at those that have the rarest.
func (f fleet) able(functions []string) []*build {
	candidates := f.builds
	for _, function := range functions {
		if having := f.having[function]; len(having) < len(candidates) {
			candidates = having
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(b *build) bool { return !b.hasAll(functions) })
}

// coverage is zero for no functions. met says whether any build has them all.
func (f fleet) coverage(functions []string, met bool) protocol.Coverage {
	coverage := protocol.Coverage{Functions: functions, Unmet: !met && len(functions) > 0}
	for _, function := range functions {
		if len(f.having[function]) == 0 {
			coverage.Missing = append(coverage.Missing, function)
		}
	}
	return coverage
}
