package lookup

import (
	"fmt"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/plan"
)

// linger is how long a table outlives its last user. It spans the restart of a job.
const linger = 2 * time.Minute

var processCache = NewCache()

// Cache holds the tables of one taskmanager. It is safe for concurrent use.
type Cache struct {
	load func(*plan.Lookup) (*table, error)
	// later calls drop once a table has been idle for long enough.
	later func(drop func())

	mu      sync.Mutex
	entries map[string]*entry
}

type entry struct {
	// load reads the table for the first caller, while the others wait.
	load func() (*table, error)
	// users counts those who hold the table, and uses all who ever have.
	users, uses int
}

// NewCache returns an empty cache.
func NewCache() *Cache {
	return &Cache{load: loadTable, later: func(drop func()) { time.AfterFunc(linger, drop) }, entries: map[string]*entry{}}
}

// identityOf covers all that a table depends on, so that jobs share one only if they read a file alike.
func identityOf(spec *plan.Lookup) string {
	records := spec.Table
	records.Zone = nil
	return fmt.Sprintf("%q %q %#v %v %v", spec.Artifact.Digest, spec.Table.Zone.String(), records, spec.TableKey, spec.Added)
}

// acquire returns a table, and a function that gives it up and may be called again.
func (c *Cache) acquire(spec *plan.Lookup) (*table, func(), error) {
	id := identityOf(spec)
	c.mu.Lock()
	e := c.entries[id]
	if e == nil {
		e = &entry{load: sync.OnceValues(func() (*table, error) { return c.load(spec) })}
		c.entries[id] = e
	}
	e.users++
	e.uses++
	c.mu.Unlock()

	t, err := e.load()
	if err != nil {
		c.forget(id, e, func() bool { return true }) // The next caller tries again.
		return nil, nil, err
	}
	return t, sync.OnceFunc(func() { c.release(id, e) }), nil
}

func (c *Cache) release(id string, e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users == 0 {
		uses := e.uses
		c.later(func() { c.forget(id, e, func() bool { return e.uses == uses }) })
	}
}

func (c *Cache) forget(id string, e *entry, due func() bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[id] == e && due() {
		delete(c.entries, id)
	}
}
