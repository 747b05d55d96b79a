package cli

import (
	"bytes"
	"strings"
	"testing"

	"github.com/neap-stream/neap/pkg/sdk"
)

const needsDetect = `
name: needs-detect
vertices:
  - id: numbers
    source: {generator: {sequence: {count: 3}}}
  - id: detected
    input: numbers
    process: {function: detect, columns: i BIGINT}
  - id: shown
    input: detected
    sink: {print: {}}
`

type number struct{ I int64 }

func doubler(name string) sdk.Registration {
	return sdk.NewProcess(name, func(*sdk.Setup) (sdk.Process[number, number], error) {
		return sdk.Process[number, number]{OnRow: func(c *sdk.Context[number], row number) error {
			c.Emit(number{I: 2 * row.I})
			return nil
		}}, nil
	})
}

func runNeedsDetect(t *testing.T, functions ...sdk.Registration) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	args := []string{"run", "-", "--slots", "1", "--listen", freeLoopbackPort, "--nats-listen", freeLoopbackPort, "--checkpoint-dir", t.TempDir()}
	code := Main(t.Context(), args, strings.NewReader(needsDetect), &stdout, &stderr, functions...)
	return outcome{code: code, stdout: stdout.String(), stderr: stderr.String()}
}

func TestBadRegistrationsAreRefusedAtTheStart(t *testing.T) {
	runNeedsDetect(t, doubler("detect"), doubler("detect")).fails(t, exitBadUsage, `function "detect" is registered twice`)
	runNeedsDetect(t, doubler("my function")).fails(t, exitBadUsage, `function "my function" has a bad name`)
	runNeedsDetect(t, doubler("detect"), sdk.Registration{}).fails(t, exitBadUsage, "registration 2 is empty")
}

func TestRunHasItsBinarysFunctions(t *testing.T) {
	runNeedsDetect(t, doubler("detect")).succeeds(t, `{"i":0}`, `{"i":2}`, `{"i":4}`)
}

func TestRunSaysWhichFunctionItsBinaryLacks(t *testing.T) {
	runNeedsDetect(t).fails(t, exitBadUsage, `this binary has no process function "detect"`, "neap.Main", "--slots 0")
	runNeedsDetect(t, doubler("detcet")).fails(t, exitBadUsage, `did you mean "detcet"?`)
}
