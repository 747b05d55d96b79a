package driver

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

// maxFrames keeps a stack well inside a failure's message.
const maxFrames = 16

type verdict struct {
	error
	endsJob bool
}

func (v verdict) Unwrap() error { return v.error }

// EndsJob is how the engine tells a permanent error.
func (v verdict) EndsJob() bool { return v.endsJob }

// Judge says whether an error fails the job or restarts it. It returns nil for nil.
func Judge(err error, endsJob bool) error {
	if err == nil {
		return nil
	}
	return verdict{error: err, endsJob: endsJob}
}

func isJudged(err error) bool {
	_, judged := errors.AsType[verdict](err)
	return judged
}

func orPermanent(err error) error {
	if isJudged(err) {
		return err
	}
	return Judge(err, true)
}

// fault is a panic that reports a misuse of the SDK. rowError is one that leaves the call to on-error.
type (
	fault    struct{ error }
	rowError struct{ error }
)

// Faultf ends the user's call, and the job.
func Faultf(format string, args ...any) { panic(fault{fmt.Errorf(format, args...)}) }

// guard runs a user's code, and names it in any error.
func (e *Entry) guard(work func() error) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case rowError:
			err = fmt.Errorf("%s: %w", e, cause.error)
		case fault:
			err = Judge(fmt.Errorf("%s: %w%s", e, cause.error, userStack()), true)
		default:
			err = Judge(fmt.Errorf("%s panicked: %.1000s%s", e, fmt.Sprint(cause), userStack()), true)
		}
	}()
	if err := work(); err != nil {
		_ = isJudged(err) // The error's own methods are the user's code too.
		return fmt.Errorf("%s: %w", e, err)
	}
	return nil
}

func (e *Entry) guardIfSet(work func() error) error {
	if work == nil {
		return nil
	}
	return e.guard(work)
}

// userStack lists a panic's frames as far up as the guard, without the runtime's and the SDK's.
func userStack() string {
	callers := make([]uintptr, 8*maxFrames)
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers)])
	deferred, _ := frames.Next()
	// The SDK's frames are told by their files, since an inlined closure is named after its caller.
	sdk := strings.TrimSuffix(deferred.File, "internal/driver/errors.go")

	var stack strings.Builder
	for shown := 0; shown < maxFrames; {
		frame, more := frames.Next()
		switch name := frame.Function; {
		case !more || strings.HasSuffix(name, "/driver.(*Entry).guard"):
			return stack.String()
		case strings.HasPrefix(name, "runtime."), strings.HasPrefix(frame.File, sdk):
		default:
			fmt.Fprintf(&stack, "\n\tat %s (%s:%d)", name, frame.File, frame.Line)
			shown++
		}
	}
	return stack.String()
}
