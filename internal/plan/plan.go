// Package plan type-checks a job and cuts it into chains.
//
// A [Plan] says what each operator takes and gives, not how it runs. It is a
// pure function of the job, so every service builds its own and they agree.
package plan

import (
	"slices"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
)

// Plan is a checked job. Its lists are in topological order.
type Plan struct {
	Name     string
	Settings jobspec.Settings
	Vertices []*Vertex
	Chains   []*Chain
	Edges    []*Edge

	Confinement jobspec.Confinement
}

// Vertex is a checked operator. Exactly one of the operators' fields is set.
type Vertex struct {
	ID string
	// Input is nil for a source, and Output for a sink. A join's Input is its left one.
	Input, Output batch.Schema
	// Timed says whether the rows of the input, if any, and of the output have an event time.
	Timed bool
	// Keyed says that the vertex holds state by key. Key computes that from Input; if it is empty there is one key.
	Keyed   bool
	Key     []*expr.Expr
	OnError jobspec.OnError

	Chain *Chain
	// Main takes the output. It is nil for a sink.
	Main *Outlet
	// Errors is set if OnError routes. Its rows have the [ErrorColumns].
	Errors *Outlet
	// Late has an outlet for each input, if rows can be late here.
	Late []*Outlet

	Source    *Source
	Transform *Transform
	Window    *Window
	Aggregate *Aggregate
	Dedupe    *Dedupe
	Join      *Join
	Lookup    *Lookup
	Process   *jobspec.Function
	Sink      *jobspec.Sink
	// Addressing goes with Sink.
	Addressing Addressing
	// Within bounds the paths of a file source or sink, unless it is nil.
	Within []string
}

// Outlets lists those that the vertex has, the main one first.
func (v *Vertex) Outlets() []*Outlet {
	return slices.DeleteFunc(append([]*Outlet{v.Main, v.Errors}, v.Late...), func(o *Outlet) bool { return o == nil })
}

// Operator returns the name of the vertex's operator, as a job file spells it.
func (v *Vertex) Operator() string {
	switch {
	case v.Source != nil:
		return "source"
	case v.Transform != nil:
		return "transform"
	case v.Window != nil:
		return "window"
	case v.Aggregate != nil:
		return "aggregate"
	case v.Dedupe != nil:
		return "dedupe"
	case v.Join != nil:
		return "join"
	case v.Lookup != nil:
		return "lookup"
	case v.Process != nil:
		return "process"
	}
	return "sink"
}

// Outlet is one stream that leaves a vertex. Only the main one can have event time.
type Outlet struct {
	Vertex *Vertex
	// Name is what an input calls it, such as "payments" or "payments.errors".
	Name   string
	Schema batch.Schema
	// Chained lists the consumers that run in the same goroutine; Out leads to the others.
	Chained []*Vertex
	Out     []*Edge
}

// ErrorColumns is the schema of every errors outlet.
var ErrorColumns = batch.Schema{
	{Name: "raw", Type: batch.Type{Kind: batch.String}},
	{Name: "error", Type: batch.Type{Kind: batch.String}},
	{Name: "position", Type: batch.Type{Kind: batch.String}},
}

// PartialColumns is the schema of partials, which may stand for some of the rows on an edge into a window.
// Each is an encoded key, a number of its rows that have the same windows, and their accumulator. Its event time is that of any of them.
var PartialColumns = batch.Schema{
	PartialKey:         {Name: "key", Type: batch.Type{Kind: batch.Bytes}},
	PartialRows:        {Name: "rows", Type: batch.Type{Kind: batch.BigInt}},
	PartialAccumulator: {Name: "accumulator", Type: batch.Type{Kind: batch.Bytes}},
}

// The places of the [PartialColumns].
const (
	PartialKey = iota
	PartialRows
	PartialAccumulator
)

// Chain is a tree of vertices that runs as one task. Only its head may be keyed.
type Chain struct {
	// Index is the chain's place in Plan.Chains.
	Index    int
	Head     *Vertex
	Vertices []*Vertex
	In       []*Edge

	SlotSharingGroup string
	// Min and Max bound the parallelism: 1 <= Min <= Max <= KeyGroups.
	Min, Max int
	// KeyGroups is the max parallelism.
	KeyGroups int
}

// ID returns the id of the chain's head.
func (c *Chain) ID() string { return c.Head.ID }

// Keyed reports whether the chain holds state by key group.
func (c *Chain) Keyed() bool { return c.Head.Keyed }

// Edge connects two chains, every subtask to every subtask.
//
// Into a keyed chain, a row goes to the owner of its key's group. Into any other it follows its
// split, or else its producer. So order holds per split and key at any pair of parallelisms.
type Edge struct {
	// Index is the edge's place in Plan.Edges.
	Index int
	From  *Outlet
	To    *Chain
	// Key computes a keyed consumer's key from the outlet's columns.
	Key []*expr.Expr
	// Right marks the edge of a join's right input.
	Right bool
}
