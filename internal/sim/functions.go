package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
)

// program is a set of Go functions, each named by a letter.
type program string

const (
	// fullProgram has all that a submitted job may need.
	fullProgram program = "ab"
	// unbuiltProgram is on no taskmanager, ever.
	unbuiltProgram program = "z"
)

func (p program) functions() (functions []string) {
	for _, name := range p {
		functions = append(functions, "process "+string(name))
	}
	return functions
}

// vertices calls each function from a branch of its own, which is chained to the counts and has no state.
func (p program) vertices() string {
	var text strings.Builder
	for _, name := range p {
		fmt.Fprintf(&text, "  - {id: call-%c, input: counts, process: {function: %[1]c, columns: n BIGINT}}\n", name)
		fmt.Fprintf(&text, "  - {id: drop-%c, input: call-%[1]c, sink: {discard: {}}}\n", name)
	}
	return text.String()
}

// drawProgram gives what a taskmanager has, or a job needs.
func (w *world) drawProgram(others ...program) program {
	if !w.usesFunctions {
		return ""
	}
	return pick(w, append(others, "", "", "a", "a", "b", fullProgram)...)
}

func (r *runtime) has(functions []string) bool { return protocol.HasFunctions(r.functions, functions) }

func (w *world) anyoneHas(functions []string) bool {
	return slices.ContainsFunc(w.processes, func(p *process) bool { return p.runtime != nil && p.runtime.has(functions) })
}

// checkWaiting demands that a waiting job blames its functions if no taskmanager has them, and otherwise its slots.
func (w *world) checkWaiting(s share) error {
	want := "the job needs"
	if !w.anyoneHas(s.functions) {
		want = "no "
		w.reach("job waits for its functions")
	}
	if !strings.HasPrefix(s.schedule.Waiting, want) {
		return fmt.Errorf("needs %v, and gives %q as its reason to wait", s.functions, s.schedule.Waiting)
	}
	return nil
}
