package cli

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func TestOnlyALargeHeapWithFewPointersIsCollectedSooner(t *testing.T) {
	for _, test := range []struct {
		live, scanned uint64
		want          int
	}{{0, 0, 100}, {50 << 20, 1 << 20, 100}, {256 << 20, 1 << 20, 25}, {5 << 30, 8 << 20, 10}, {4 << 30, 1 << 30, 50}, {4 << 30, 3 << 30, 100}} {
		if got := headroomPercent(test.live, test.scanned); got != test.want {
			t.Errorf("%d live bytes with %d to scan get %d%%, want %d%%", test.live, test.scanned, got, test.want)
		}
	}
}

func TestTheHeadroomFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	tuneCollector()
	await := func(what string, holds func(percent uint64) bool) {
		t.Helper()
		setting := []metrics.Sample{{Name: "/gc/gogc:percent"}}
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); runtime.GC() {
			if metrics.Read(setting); holds(setting[0].Value.Uint64()) {
				return
			}
		}
		t.Fatalf("%s, the headroom is %d%%", what, setting[0].Value.Uint64())
	}
	state := make([]byte, 512<<20)
	await("with large state", func(percent uint64) bool { return percent < 50 })
	runtime.KeepAlive(state)
	await("without it", func(percent uint64) bool { return percent == 100 })
}
