package lookup

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/neap-stream/neap/internal/plan"
)

// watchedCache counts its loads, and lets time pass when the test says so.
type watchedCache struct {
	*Cache
	loads atomic.Int32
	drops []func()
}

func newWatchedCache() *watchedCache {
	c := &watchedCache{Cache: NewCache()}
	c.load = func(spec *plan.Lookup) (*table, error) {
		c.loads.Add(1)
		return loadTable(spec)
	}
	c.later = func(drop func()) { c.drops = append(c.drops, drop) }
	return c
}

func (c *watchedCache) want(t *testing.T, loads int32, tables int) {
	t.Helper()
	if c.loads.Load() != loads || len(c.entries) != tables {
		t.Fatalf("%d loads and %d tables, want %d and %d", c.loads.Load(), len(c.entries), loads, tables)
	}
}

func TestSubtasksShareATableUntilSomeTimeAfterTheLast(t *testing.T) {
	dir, cache := t.TempDir(), newWatchedCache()
	// Each deployment has a plan of its own.
	deploy := func() (stop func()) {
		vertex, subtasks := vertexFor(t, dir, longTable(2000), asCSV+", time-zone: Europe/Oslo"), make([]*rig, 4)
		var starting sync.WaitGroup
		for i := range subtasks {
			starting.Go(func() {
				var err error
				if subtasks[i], err = start(vertex, cache.Cache); err == nil {
					err = subtasks[i].Process(salesOf(vertex, key{1999, "a"}))
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		starting.Wait()
		return func() {
			for _, subtask := range subtasks {
				subtask.close(t)
				subtask.close(t)
			}
		}
	}
	deploy()()
	stop := deploy()
	cache.drops[0]()
	cache.want(t, 1, 1)
	stop()
	cache.drops[0]()
	cache.want(t, 1, 1)
	cache.drops[1]()
	cache.want(t, 1, 0)
	deploy()
	cache.want(t, 2, 1)
}

func TestJobsShareOnlyWhatTheyReadAlike(t *testing.T) {
	dir, cache := t.TempDir(), newWatchedCache()
	for _, c := range []struct {
		table, settings string
		tables          int
	}{
		{header + "a,1,NA\n", asCSV, 1},
		{header + "a,1,NA\n", asCSV + ", on-missing: drop", 1},
		{header + "a,1,NA\n", asCSV + ", null-values: NA", 2},
		{header + "a,1,NA\n", asCSV + ", time-zone: Asia/Tokyo", 3},
		{header + "a,1,NO\n", asCSV, 4},
	} {
		_, err := start(vertexFor(t, dir, c.table, c.settings), cache.Cache)
		must(t, err)
		cache.want(t, int32(c.tables), c.tables)
	}
}
