package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/snapshot"
)

// restoreOwned returns a store that owns some groups, with whatever the logs hold for them.
func restoreOwned(t rapid.TB, count int, owned keygroup.Set, logs []snapshot.KeyGroup) *Store {
	var mine []snapshot.KeyGroup
	for _, id := range owned.Groups() {
		log := snapshot.KeyGroup{Group: id}
		if i := slices.IndexFunc(logs, func(l snapshot.KeyGroup) bool { return l.Group == id }); i >= 0 {
			log = logs[i]
		}
		mine = append(mine, log)
	}
	store, err := Restore(count, mine)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func newStore(t rapid.TB, count int) *Store {
	return restoreOwned(t, count, keygroup.Spread(count, 1)[0], nil)
}

func numbered(n int) Key { return KeyOf(binary.LittleEndian.AppendUint64(nil, uint64(n))) }

func deepCopy(logs []snapshot.KeyGroup) []snapshot.KeyGroup {
	logs = slices.Clone(logs)
	for i := range logs {
		logs[i].Segments = slices.Clone(logs[i].Segments)
		for j := range logs[i].Segments {
			logs[i].Segments[j].Data = bytes.Clone(logs[i].Segments[j].Data)
		}
	}
	return logs
}

func TestRestoreLeavesItsLogsAlone(t *testing.T) {
	store := newStore(t, 1)
	store.Find(numbered(1)).Resize(1000)
	logs := store.Seal()
	logs[0].Segments = slices.Grow(logs[0].Segments, 1)
	original := deepCopy(logs)

	restored := restoreOwned(t, 1, keygroup.Set{{0, 0}}, logs)
	restored.Find(numbered(1)).Delete()
	restored.Tidy()
	if diff := cmp.Diff(original, logs); diff != "" {
		t.Errorf("compaction reached the logs that the store was restored from:\n%s", diff)
	}
}

func TestADeletedKeyStaysDeletedWhenOnlyNewSegmentsAreMerged(t *testing.T) {
	store := newStore(t, 1)
	for n := range 1000 {
		store.Find(numbered(n)).Resize(100)
	}
	cold := store.Seal()[0].Segments[0].Sequence
	const deleted = 3 * maxSegments
	for n := range deleted {
		store.Find(numbered(n)).Delete()
		store.Tidy()
		store.Seal()
	}
	logs := store.Seal()
	if logs[0].Segments[0].Sequence != cold {
		t.Fatal("the cold segment was merged too")
	}
	restored := restoreOwned(t, 1, keygroup.Set{{0, 0}}, logs)
	for n := range 1000 {
		if _, found := restored.Get(numbered(n)); found != (n >= deleted) {
			t.Fatalf("key %d found: %t", n, found)
		}
	}
}

func TestManyCheckpointsKeepTheLogBoundedAndLeaveColdStateAlone(t *testing.T) {
	const coldKeys, hotKeys, valueSize, checkpoints = 5000, 10, 100, 500
	store := newStore(t, 1)
	for n := range coldKeys {
		store.Find(numbered(n)).Resize(valueSize)
	}
	first := store.Seal()[0].Segments[0]
	live, newest, written := len(first.Data), first.Sequence, 0
	for checkpoint := range checkpoints {
		for n := range hotKeys {
			store.Find(numbered((checkpoint*7 + n) % 200)).Resize(valueSize)
		}
		store.Tidy()
		segments, total := store.Seal()[0].Segments, 0
		for _, segment := range segments {
			if total += len(segment.Data); segment.Sequence > newest {
				newest, written = segment.Sequence, written+len(segment.Data)
			}
		}
		if len(segments) > maxSegments || total > 2*live+garbageAllowance {
			t.Fatalf("checkpoint %d has %d segments and %d bytes, for %d live bytes", checkpoint, len(segments), total, live)
		}
	}
	if changed := checkpoints * hotKeys * live / coldKeys; written > 6*changed {
		t.Errorf("%d changed bytes made checkpoints write %d", changed, written)
	}
}

func TestLargeStateHoldsLittleGarbageWhileEveryKeyIsRewritten(t *testing.T) {
	const groups, keys = 16, 40_000
	store, live, most := newStore(t, groups), 0, 0
	for write := range 4 * keys {
		store.Find(numbered(write % keys)).Resize(1000)
		if store.Tidy(); write%1000 == 0 {
			store.Seal()
		}
		if _, size := store.Size(); write < keys {
			live = size
		} else {
			most = max(most, size)
		}
	}
	if 10*most > 13*live {
		t.Errorf("the logs reach %d bytes, for %d live ones", most, live)
	}
}

func TestAnOverdueGroupGoesFirst(t *testing.T) {
	store := newStore(t, 2)
	keyIn := func(group int) Key {
		for n := 0; ; n++ {
			if key := numbered(n); store.groupOf(&key).id == group {
				return key
			}
		}
	}
	for group, writes := range []int{3, 4} {
		for range writes {
			store.Find(keyIn(group)).Resize(2 << 20)
			store.Seal()
		}
		if untidy, overdue := store.Untidy(); !untidy || overdue != (group == 1) {
			t.Fatalf("after %d writes to group %d: untidy %t, overdue %t", writes, group, untidy, overdue)
		}
	}
	if store.Tidy(); store.groups[1].untidy() {
		t.Error("the overdue group was not compacted first")
	}
}

func TestDeletingEverythingFreesEverything(t *testing.T) {
	store := newStore(t, 1)
	for n := range 5000 {
		store.Find(numbered(n)).Resize(10)
	}
	store.Seal()
	for n := range 5000 {
		store.Find(numbered(n)).Delete()
	}
	store.Tidy()
	if logs, slots := store.Seal(), len(store.groups[0].index.entries); len(logs) != 0 || slots > smallestIndex {
		t.Errorf("%d logs and an index of %d are left", len(logs), slots)
	}
}

func TestUpdatesDoNotAllocate(t *testing.T) {
	store := newStore(t, 8)
	keys := make([]Key, 1000)
	for n := range keys {
		keys[n] = numbered(n)
		store.Find(keys[n]).Resize(64)
	}
	store.Seal()
	// The first, unmeasured run copies each key into the new tail.
	allocations := testing.AllocsPerRun(10, func() {
		for n, key := range keys {
			store.Get(key)
			store.Find(key).Resize(64)[0]++
			store.Find(key).Resize(32 + n%32)
		}
		store.Tidy()
	})
	if allocations != 0 {
		t.Errorf("%d updates made %v allocations", len(keys), allocations)
	}
}

func TestMalformedRecordsAreRefused(t *testing.T) {
	good := appendRecord(nil, new(KeyOf([]byte("key"))), 4, 4)
	for name, bad := range map[string][]byte{
		"half a header":         good[:headerSize/2],
		"a value cut short":     good[:len(good)-1],
		"a value past its room": appendRecord(nil, new(KeyOf([]byte("key"))), 4, 5),
		"absurd lengths":        bytes.Repeat([]byte{0xff}, headerSize),
	} {
		_, err := Restore(4, []snapshot.KeyGroup{{Group: 2, Segments: []snapshot.Segment{{Sequence: 7, Data: slices.Concat(good, bad)}}}})
		want := fmt.Sprintf("key group 2 has a malformed record at byte %d of segment 7", len(good))
		if !errors.Is(err, snapshot.ErrDamaged) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", name, err, want)
		}
	}
}
