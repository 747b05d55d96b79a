package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// leastHeadroom keeps a small heap from being collected more often than Go would.
const leastHeadroom = 64 << 20

// tuneCollector keeps the garbage collector's headroom in step with its work, unless GOGC is set.
//
// Go lets the heap double between collections, to pay for scanning it. State has no pointers and
// is never scanned, so collecting sooner costs little, and saves nearly as much memory as the state takes.
var tuneCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		retuneCollector(struct{}{})
	}
})

// retuneCollector runs again after each collection.
func retuneCollector(struct{}) {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	metrics.Read(samples)
	debug.SetGCPercent(headroomPercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), retuneCollector, struct{}{})
}

func headroomPercent(live, scanned uint64) int {
	return int(min(100, 100*max(leastHeadroom, live/10, 2*scanned)/max(1, live)))
}
