package sim

import (
	"fmt"
	"sync"
	"time"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// Every job is a source, a keyed count and a sink. The first two head its chains.
const (
	sourceVertex = "numbers"
	countVertex  = "counts"
	sinkVertex   = "out"

	sourceChain, countChain = 0, 1

	splitCount = 3
	groupCount = 5
)

// The names of graphs. The tasks of one that is named cannotStart fail as they deploy.
const (
	submitted   = "submitted"
	upgraded    = "upgraded"
	cannotStart = "cannot-start"
	rekeyed     = "rekeyed"
	// afresh begins the name of an upgrade that drops the counts. A number tells it from the job's others.
	afresh = "afresh-"
)

const checkpointTimeout = 8 * time.Second

const cannotStartMessage = "this graph cannot start"

// design is all that differs between the graphs.
type design struct {
	name string
	// records is the length of each split. Zero is endless.
	records int
	// bounds is zero for a reactive job.
	bounds protocol.Bounds
	// keeps makes the job retain two checkpoints, and leave them behind if it is cancelled.
	keeps bool
	// restarts makes the job rescale by restarting.
	restarts bool
	// apart gives the counts a slot-sharing group of their own, and unhurried leaves it to the sink to ask for checkpoints.
	apart, unhurried bool
	needs            program
}

const jobFile = `
name: %s
config:
  scheduler-mode: %s
  rescale-mode: %s
  pipeline.max-parallelism: %d
  execution.checkpointing.timeout: %s
  execution.checkpointing.interval: %s
  execution.checkpointing.tolerable-failed-checkpoints: 1
  execution.checkpointing.num-retained: %d
  execution.checkpointing.externalized-checkpoint-retention: %s
  web.checkpoints.history: 3
  web.exception-history-size: 2
  web.adaptive-scheduler.rescale-history.size: 2
vertices:
  - id: numbers
    source: {generator: {cars: {count: %d%s}}}
    %s
  - id: counts
    input: numbers
    window: {key-by: %s, global: {trigger: {delta: {of: distance, threshold: 1}}}, max-by: speed}
    %[11]s
    %[13]s
  - {id: out, input: counts, sink: {file: {path: out, format: json}}}
`

const addedSink = "  - {id: added, input: counts, sink: {discard: {}}}\n"

func (d design) source() string {
	mode, parallelism, retained, retention, readings, key := "reactive", "", 1, "DELETE_ON_CANCELLATION", "", "car"
	if d.bounds.Min > 0 {
		mode, parallelism = "adaptive", fmt.Sprintf("parallelism: {min: %d, max: %d}", d.bounds.Min, d.bounds.Max)
	}
	if d.keeps {
		retained, retention = 2, "RETAIN_ON_CANCELLATION"
	}
	if d.records > 0 {
		readings = fmt.Sprintf(", readings: %d", d.records)
	}
	if d.name == rekeyed {
		key = "ts"
	}
	rescaleMode := "live"
	if d.restarts {
		rescaleMode = "restart"
	}
	interval, group := "2s", ""
	if d.unhurried {
		interval = "1h"
	}
	if d.apart {
		group = "slot-sharing-group: counting"
	}
	source := fmt.Sprintf(jobFile, d.name, mode, rescaleMode, groupCount, checkpointTimeout, interval, retained, retention,
		splitCount, readings, parallelism, key, group)
	if d.name == upgraded {
		source += addedSink
	}
	return source + d.needs.vertices()
}

// memo remembers a pure function for all runs, since compiling a graph costs as much as seconds of simulation.
type memo[K comparable, V any] struct {
	mu    sync.Mutex
	known map[K]V
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) V {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, found := m.known[key]
	if !found {
		var err error
		if value, err = compute(); err != nil {
			panic(fmt.Sprintf("sim: a graph is not valid: %v", err))
		}
		m.known[key] = value
	}
	return value
}

var (
	graphs = memo[design, []byte]{known: map[design][]byte{}}
	plans  = memo[string, *plan.Plan]{known: map[string]*plan.Plan{}}
)

func (d design) graph() []byte {
	return graphs.get(d, func() ([]byte, error) {
		spec, err := jobspec.Parse([]byte(d.source()), jobspec.Options{})
		if err != nil {
			return nil, err
		}
		return jobspec.Marshal(spec)
	})
}

func planOf(graph []byte) *plan.Plan {
	return plans.get(string(graph), func() (*plan.Plan, error) { return plan.Load(graph) })
}
