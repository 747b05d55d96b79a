package state

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/snapshot"
)

const modelGroups = 3

// subtasks holds the stores of one vertex to a map.
type subtasks struct {
	stores []*Store
	owners []int32
	want   map[string][]byte
	seals  []seal
	// sequences holds what each segment since the last restore contained, by group and sequence.
	sequences map[[2]uint64][]byte
	writes    byte
	// followers trail the groups, as those of a standby do.
	followers []*Group
}

type seal struct {
	logs, original []snapshot.KeyGroup
	want           map[string][]byte
}

// modelKey has many lengths, zero included.
var modelKey = rapid.Map(rapid.IntRange(0, 60), func(n int) string { return strings.Repeat("k", n) })

func (s *subtasks) storeOf(key string) (*Store, Key) {
	// Keys share owners, and differ in any one of the other parts.
	n := len(key)
	hashed := KeyOf([]byte(key[:n/8])).At(Tag(n&1), int64(n>>1&1)).Named([]byte(key[:n>>2&1]))
	return s.stores[s.owners[keygroup.Of(hashed.ownerHash, modelGroups)]], hashed
}

func (s *subtasks) resize(t *rapid.T) {
	key, length := modelKey.Draw(t, "key"), rapid.IntRange(0, 600).Draw(t, "length")
	store, hashed := s.storeOf(key)
	value, old := store.Find(hashed).Resize(length), s.want[key]
	kept := min(len(old), length)
	if len(value) != length || !bytes.Equal(value[:kept], old[:kept]) || bytes.Count(value[kept:], []byte{0}) != length-kept {
		t.Fatalf("resizing %x to %d gave %x", old, length, value)
	}
	s.writes++
	for i := kept / 2; i < length; i++ {
		value[i] = s.writes
	}
	s.want[key] = bytes.Clone(value)
}

func (s *subtasks) remove(t *rapid.T) {
	key := modelKey.Draw(t, "key")
	store, hashed := s.storeOf(key)
	store.Find(hashed).Delete()
	delete(s.want, key)
}

func (s *subtasks) tidy(*rapid.T) {
	for _, store := range s.stores {
		store.Tidy()
	}
}

func (s *subtasks) seal(t *rapid.T) {
	var logs []snapshot.KeyGroup
	for _, store := range s.stores {
		logs = append(logs, store.Seal()...)
	}
	s.seals = append(s.seals, seal{logs: logs, original: deepCopy(logs), want: maps.Clone(s.want)})
	s.noteSequences(t, logs)
}

func (s *subtasks) noteSequences(t *rapid.T, logs []snapshot.KeyGroup) {
	for _, log := range logs {
		for _, segment := range log.Segments {
			id := [2]uint64{uint64(log.Group), segment.Sequence}
			if before, seen := s.sequences[id]; seen && !bytes.Equal(before, segment.Data) {
				t.Fatalf("group %d used sequence %d twice", log.Group, segment.Sequence)
			}
			s.sequences[id] = segment.Data
		}
	}
}

// checkpoints takes many small ones, which is what grows a chain of segments past its bound.
func (s *subtasks) checkpoints(t *rapid.T) {
	for range 2 * maxSegments {
		if rapid.IntRange(0, 3).Draw(t, "kind") == 3 {
			s.remove(t)
		} else {
			s.resize(t)
		}
		s.tidy(t)
		s.seal(t)
	}
}

func (s *subtasks) restore(t *rapid.T) {
	from := s.seals[rapid.IntRange(0, len(s.seals)-1).Draw(t, "seal")]
	table := keygroup.Spread(modelGroups, rapid.IntRange(1, modelGroups).Draw(t, "subtasks"))
	s.stores, s.want, s.sequences = nil, maps.Clone(from.want), map[[2]uint64][]byte{}
	s.owners, _ = table.Owners(modelGroups)
	for _, owned := range table {
		s.stores = append(s.stores, restoreOwned(t, modelGroups, owned, from.logs))
	}
	s.noteSequences(t, from.logs)
	s.followers = emptyGroups()
}

func emptyGroups() (groups []*Group) {
	for id := range modelGroups {
		groups = append(groups, NewGroup(id))
	}
	return groups
}

func catchUp(t *rapid.T, followers []*Group, logs []snapshot.KeyGroup) {
	segments := map[int][]snapshot.Segment{}
	for _, log := range logs {
		segments[log.Group] = log.Segments
	}
	for id, g := range followers {
		if err := g.Follow(segments[id]); err != nil {
			t.Fatal(err)
		}
	}
}

func (s *subtasks) follow(t *rapid.T) {
	s.seal(t)
	catchUp(t, s.followers, s.seals[len(s.seals)-1].logs)
}

// move regroups the live groups, and puts their followers in the place of some.
func (s *subtasks) move(t *rapid.T) {
	s.follow(t)
	for _, store := range s.stores {
		for id, g := range store.Disband() {
			if rapid.Bool().Draw(t, "stays") {
				s.followers[id] = g
			}
		}
	}
	table := keygroup.Spread(modelGroups, rapid.IntRange(1, modelGroups).Draw(t, "subtasks"))
	s.stores, s.sequences = nil, map[[2]uint64][]byte{}
	s.owners, _ = table.Owners(modelGroups)
	for _, owned := range table {
		var groups []*Group
		for _, id := range owned.Groups() {
			groups = append(groups, s.followers[id])
		}
		s.stores = append(s.stores, Assemble(modelGroups, groups))
	}
	s.noteSequences(t, s.seals[len(s.seals)-1].logs)
	s.followers = emptyGroups()
}

func (s *subtasks) check(t *rapid.T) {
	for key, want := range s.want {
		store, hashed := s.storeOf(key)
		if got, found := store.Get(hashed); !found || !bytes.Equal(got, want) {
			t.Fatalf("key %q has %x (found: %t), want %x", key, got, found, want)
		}
	}
	keys := 0
	for id, owner := range s.owners {
		g := s.stores[owner].groups[id]
		total, live := 0, 0
		for _, segment := range g.segments {
			total += len(segment.Data)
		}
		for _, e := range g.index.entries {
			if !e.empty() {
				keys, live = keys+1, live+g.recordAt(e).size()
			}
		}
		if total != g.total || live != g.live {
			t.Fatalf("group %d counts %d live bytes of %d, and has %d of %d", id, g.live, g.total, live, total)
		}
	}
	if keys != len(s.want) {
		t.Fatalf("the stores hold %d keys, want %d", keys, len(s.want))
	}
}

func sameLog(a, b snapshot.KeyGroup) bool {
	return a.Group == b.Group && slices.EqualFunc(a.Segments, b.Segments, func(a, b snapshot.Segment) bool {
		return a.Sequence == b.Sequence && bytes.Equal(a.Data, b.Data)
	})
}

func TestStoresBehaveLikeAMapAndSealsNeverChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := &subtasks{seals: []seal{{want: map[string][]byte{}}}}
		s.restore(t)
		t.Repeat(map[string]func(*rapid.T){
			"resize": s.resize, "delete": s.remove, "tidy": s.tidy, "seal": s.seal,
			"checkpoints": s.checkpoints, "restore": s.restore, "follow": s.follow, "move": s.move, "": s.check,
		})
		for i, taken := range s.seals {
			if !slices.EqualFunc(taken.logs, taken.original, sameLog) {
				t.Fatalf("seal %d changed after it was taken", i)
			}
		}
	})
}
