package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/neap-stream/neap/internal/jobspec"
)

const (
	exitSuccess  = 0
	exitFailure  = 1
	exitBadUsage = 2
)

var errInterrupted = errors.New("interrupted")

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// badUsage marks an error as a bad job or bad usage: the process exits with 2, however the error is wrapped.
func badUsage(err error) error { return usageError{err} }

// report prints an error and returns its exit code.
func report(stderr io.Writer, err error) int {
	if problems, ok := errors.AsType[jobspec.Problems](err); ok {
		// Without a prefix, editors can jump to each file:line:column.
		for _, problem := range problems {
			fmt.Fprintln(stderr, problem.String())
		}
		return exitBadUsage
	}
	fmt.Fprintln(stderr, "neap:", err)
	if _, ok := errors.AsType[usageError](err); ok {
		return exitBadUsage
	}
	return exitFailure
}
