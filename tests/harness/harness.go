// Package harness tests Neap from the outside: it runs the real binary as real
// processes, steers them with signals, watches through the REST API, and judges the files they leave.
//
// A test's processes listen on free loopback ports, keep their files in the test's [Sandbox] and
// die with the test. A race report or a panic in any of them fails it, and so does a response
// that breaks the OpenAPI document. Nothing here asserts a speed: every wait is for a condition,
// and gives up only after [Patience].
//
// The environment variable NEAP_TEST_CASES adds real data with Apache Flink's answers: see [RealCase].
package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"
)

const (
	// Patience is how long any one wait may take.
	Patience = 3 * time.Minute
	pollStep = 50 * time.Millisecond
	// testsAtOnce replaces go test's one test per core, since these tests mostly wait.
	testsAtOnce = 8
)

// Benchmarking leaves out the check of responses, so that the gateway is measured as users run it.
var Benchmarking bool

// Main is the body of TestMain in a package that starts processes. It returns the exit code.
func Main(m *testing.M) int {
	// The command line is parsed later, so -parallel still wins.
	err := flag.Set("test.parallel", strconv.Itoa(testsAtOnce))
	if err == nil {
		binaryDir, err = os.MkdirTemp("", "neap-binary")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(binaryDir)
	return m.Run()
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type hopelessError struct{ error }

// Hopeless marks an error that more waiting cannot cure, so that [Eventually] gives up at once.
func Hopeless(err error) error { return hopelessError{err} }

// Eventually waits until check returns nil. Until then, its error says what it sees instead.
func Eventually(t testing.TB, awaited string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for err := check(); err != nil; err = check() {
		if _, hopeless := errors.AsType[hopelessError](err); hopeless || time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", awaited, err)
		}
		time.Sleep(pollStep)
	}
}

// Pace is a short rest between the steps of a load. It takes no time once over is closed.
func Pace(over <-chan struct{}) {
	select {
	case <-over:
	case <-time.After(pollStep):
	}
}
