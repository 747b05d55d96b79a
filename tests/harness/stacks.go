package harness

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// dumpPatience is spent in full on a process that is frozen.
	dumpPatience = 5 * time.Second
	framesShown  = 4
)

var (
	goroutineState = regexp.MustCompile(`^goroutine \d+ .*\[(.*)\]:`)
	// ownFrame matches a call in this project, and the file and line below it.
	ownFrame = regexp.MustCompile(`(?m)^github\.com/neap-stream/.*\n\t\S*/(\w+/\w+\.go:\d+)`)
)

// noteStacks ends a process that is still running, and keeps a line for each place at which goroutines wait.
// A hang that shows once in many runs leaves no other trace.
func (p *Process) noteStacks() {
	if p.Exited() || p.cmd.Process.Signal(syscall.SIGQUIT) != nil {
		return
	}
	select {
	case <-p.reaped:
		p.stacks = summarize(p.stderr.cut("SIGQUIT: quit"))
	case <-time.After(dumpPatience):
	}
}

func summarize(dump string) (lines []string) {
	counts := map[string]int{}
	for stack := range strings.SplitSeq(dump, "\n\n") {
		state := goroutineState.FindStringSubmatch(stack)
		var places []string
		for _, frame := range ownFrame.FindAllStringSubmatch(stack, framesShown) {
			places = append(places, frame[1])
		}
		if state != nil && places != nil {
			counts[strings.Join(places, " < ")+" ["+state[1]+"]"]++
		}
	}
	for _, place := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%3d %s", counts[place], place))
	}
	return lines
}
