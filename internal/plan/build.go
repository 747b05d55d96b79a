package plan

import (
	"fmt"

	"github.com/neap-stream/neap/internal/jobspec"
)

// Compile parses a document and builds its plan. Its error is [jobspec.Problems].
func Compile(source []byte, options jobspec.Options) (*jobspec.Job, *Plan, error) {
	job, err := jobspec.Parse(source, options)
	if err != nil {
		return nil, nil, err
	}
	plan, err := Build(job)
	if err != nil {
		return nil, nil, err
	}
	return job, plan, nil
}

// Load builds the plan of a stored job.
func Load(graph []byte) (*Plan, error) {
	job, err := jobspec.Unmarshal(graph)
	if err != nil {
		return nil, err
	}
	return Build(job)
}

// Build checks a job and plans it. Its error is [jobspec.Problems].
func Build(job *jobspec.Job) (*Plan, error) {
	if err := job.Validate(); err != nil {
		return nil, err
	}
	settings, err := job.Settings()
	if err != nil {
		return nil, err
	}
	b := &builder{job: job, settings: settings}
	nodes := b.sort(b.link())
	for _, n := range nodes {
		b.checkOperator(n)
		b.checkBounds(n)
	}
	b.checkPaths(nodes)
	if err := b.problems.Err(); err != nil {
		return nil, err
	}
	plan := &Plan{Name: job.Name, Settings: settings, Confinement: job.Confinement}
	for _, n := range nodes {
		plan.add(n)
	}
	return plan, nil
}

type builder struct {
	job      *jobspec.Job
	settings jobspec.Settings
	problems jobspec.Problems
}

// node is a vertex under construction. While there are problems its schemas may be
// nil, which means unknown: whatever depends on them is then left unchecked.
type node struct {
	*Vertex
	spec *jobspec.Vertex
	// index is the vertex's place in the job.
	index  int
	inputs []input
}

func (n *node) field(name string) jobspec.Place { return jobspec.Place{Vertex: n.index, Field: name} }

func (n *node) inputItem(item int) jobspec.Place {
	if n.spec.Join != nil {
		return n.field("inputs." + n.spec.InputNames[item])
	}
	return jobspec.Place{Vertex: n.index, Field: "input", Item: item}
}

func (b *builder) report(at jobspec.Place, format string, args ...any) {
	if !b.problems.Full() {
		b.problems.Add(b.job.Problem(at, fmt.Sprintf(format, args...)))
	}
}
