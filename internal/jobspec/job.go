package jobspec

import (
	"slices"
	"time"
)

// FormatVersion is the version of the stored form of a [Job].
const FormatVersion = 1

// Limits on a job.
const (
	// MaxSize bounds, in bytes, both a document and its stored form.
	MaxSize = 256 << 10
	// MaxVertices bounds a job's vertices.
	MaxVertices = 256

	maxIDLength   = 64
	maxNameLength = 256
	defaultCars   = 6
	maxCars       = 1024
	defaultSplits = 4
	maxSplits     = 1024
	minWatch      = 10 * time.Millisecond
	// maxOverlap bounds the hop windows that hold one record.
	maxOverlap = 10_000
	maxTop     = 10_000
	// maxKept bounds a count evictor.
	maxKept = 1_000_000
)

// Job is a JobGraph with its parameters filled in. Its JSON form is a stored format.
type Job struct {
	// ID is empty unless the document fixes it.
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Config holds the keys that the user set, under their current names.
	Config   map[string]string `json:"config,omitempty"`
	Vertices []Vertex          `json:"vertices"`
	// Confinement is the dispatcher's to set. No document has it.
	Confinement Confinement `json:"confinement,omitzero"`

	// document is what the job was parsed from. It is nil for a stored job.
	document *document
}

// Vertex is one step of a job. Exactly one of its operators is set. Their clauses are as written.
type Vertex struct {
	ID string `json:"id"`
	// Inputs holds vertex ids, each perhaps with the name of a side output, as in "payments.errors".
	Inputs []string `json:"inputs,omitempty"`
	// InputNames is set for a join, and names Inputs: the left one, then the right.
	InputNames       []string `json:"inputNames,omitempty"`
	Parallelism      Bounds   `json:"parallelism,omitzero"`
	MaxParallelism   int      `json:"maxParallelism,omitempty"`
	SlotSharingGroup string   `json:"slotSharingGroup,omitempty"`
	// OnError is written inside the operator.
	OnError OnError `json:"onError,omitempty"`

	Source    *Source    `json:"source,omitempty"`
	Transform *Transform `json:"transform,omitempty"`
	Window    *Window    `json:"window,omitempty"`
	Aggregate *Aggregate `json:"aggregate,omitempty"`
	Dedupe    *Dedupe    `json:"dedupe,omitempty"`
	Join      *Join      `json:"join,omitempty"`
	Lookup    *Lookup    `json:"lookup,omitempty"`
	Process   *Process   `json:"process,omitempty"`
	Sink      *Sink      `json:"sink,omitempty"`
}

// Operator returns the name of the vertex's operator, as a job file spells it, or "" unless it has exactly one.
func (v *Vertex) Operator() string {
	set := []bool{
		v.Source != nil, v.Transform != nil, v.Window != nil, v.Aggregate != nil, v.Dedupe != nil,
		v.Join != nil, v.Lookup != nil, v.Process != nil, v.Sink != nil,
	}
	if !onlyOne(set...) {
		return ""
	}
	return operators[slices.Index(set, true)]
}

// Bounds limits a vertex's parallelism. Zero means not set.
type Bounds struct {
	Min int `json:"min,omitempty"`
	Max int `json:"max,omitempty"`
}

// OnError says what becomes of a row that cannot be read or computed.
type OnError string

// The choices of on-error.
const (
	FailOnError  OnError = ""
	SkipOnError  OnError = "skip"
	RouteOnError OnError = "route"
)
