// Package memtest lets a test bound the memory that some work takes.
package memtest

import (
	"runtime/metrics"
	"testing"
)

// AtMost fails a test if work allocates more than so many bytes, garbage included.
// The count is the whole process's and moves in steps, so the test must not be parallel, and the bound needs a MiB to spare.
func AtMost(t testing.TB, bytes int, work func()) {
	t.Helper()
	before := allocated()
	work()
	if took := allocated() - before; took > uint64(bytes) {
		t.Fatalf("%d KiB were allocated, and the bound is %d KiB", took>>10, bytes>>10)
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
