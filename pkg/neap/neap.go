// Package neap is Neap's whole command line, as a function that a program can call.
package neap

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/neap-stream/neap/internal/cli"
	"github.com/neap-stream/neap/pkg/sdk"
)

// exitSignalled plus a signal's number is the shell's exit code for a process that the signal killed.
const exitSignalled = 128

// echoTime is how long a signal is taken for the first again. timeout(1), for one, signals both a process and its group.
const echoTime = 250 * time.Millisecond

// Main runs the command in os.Args and exits the process. SIGINT or SIGTERM
// asks the command to wind down, and a second signal ends it at once.
//
// The taskmanagers of run, serve and taskmanager offer the registrations to jobs. A bad or repeated name is refused.
func Main(registrations ...sdk.Registration) {
	ctx, windDown := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		<-signals
		windDown()
		first, second := time.Now(), <-signals
		for time.Since(first) < echoTime {
			second = <-signals
		}
		// Restoring the default action would not do: a container's first process has none.
		number, _ := second.(syscall.Signal)
		os.Exit(exitSignalled + int(number))
	}()
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr, registrations...))
}
