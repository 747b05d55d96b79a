package protocol

import "time"

// Inspect asks the dispatcher for a job's [Activity], with a timeline that goes back by Span.
type Inspect struct {
	Run  Run           `json:"run"`
	Span time.Duration `json:"span,omitempty"`
}

// Activity is what the samples of a job add up to.
type Activity struct {
	// Vertices is empty unless every task of a deployment has been heard of lately. They have all run for Elapsed.
	Vertices []VertexActivity `json:"vertices,omitempty"`
	Elapsed  time.Duration    `json:"elapsed,omitempty"`
	Progress *InputProgress   `json:"progress,omitempty"`
	Timeline []ActivityPoint  `json:"timeline,omitempty"`
}

// VertexActivity joins the samples of a vertex's subtasks. Its counts are their sums, its Stuck is the longest, and its
// quiet times are the shortest.
type VertexActivity struct {
	VertexSample
	// The rates are per second, over the last few.
	InRate   float64 `json:"inRate,omitempty"`
	OutRate  float64 `json:"outRate,omitempty"`
	LateRate float64 `json:"lateRate,omitempty"`
	BadRate  float64 `json:"badRate,omitempty"`
	// Load has the highest shares of the subtasks, and the watermark that they make together.
	Load
	// Full is the highest share of time that one waited for room in a sink.
	Full  float64 `json:"full,omitempty"`
	Ended bool    `json:"ended,omitempty"`
	// Source is set for a source.
	Source   *SourceSample     `json:"source,omitempty"`
	Subtasks []SubtaskActivity `json:"subtasks,omitempty"`
}

// Load says how a task spends its time, in shares from 0 to 1, and how far it has come.
type Load struct {
	Busy          float64 `json:"busy,omitempty"`
	Backpressured float64 `json:"backpressured,omitempty"`
	Watermark     *int64  `json:"watermark,omitempty"`
}

// SubtaskActivity is one subtask's part in a VertexActivity.
type SubtaskActivity struct {
	TaskManager TaskManagerID `json:"taskManager"`
	InRate      float64       `json:"inRate,omitempty"`
	Load
}

// InputProgress is that of a job whose sources are all bounded. Remaining is zero while nothing is read.
type InputProgress struct {
	Done      float64       `json:"done"`
	Remaining time.Duration `json:"remaining,omitempty"`
}

// ActivityPoint is a whole job at one time.
type ActivityPoint struct {
	At          time.Time `json:"at"`
	ReadRate    float64   `json:"readRate"`
	WriteRate   float64   `json:"writeRate"`
	Backlog     *int64    `json:"backlog,omitempty"`
	Parallelism int       `json:"parallelism"`
}

// AskAdvice asks the dispatcher for its [Advice].
type AskAdvice struct{}

// Advice says how many taskmanagers the cluster needs.
type Advice struct {
	TaskManagers        int         `json:"taskManagers"`
	CurrentTaskManagers int         `json:"currentTaskManagers"`
	Slots               int         `json:"slots"`
	SlotsEach           int         `json:"slotsEach"`
	Jobs                []JobAdvice `json:"jobs,omitempty"`
}

// JobAdvice says how many slots a job needs. Reason is written for the user.
type JobAdvice struct {
	Job          JobID         `json:"job"`
	Slots        int           `json:"slots"`
	CurrentSlots int           `json:"currentSlots"`
	Reason       string        `json:"reason"`
	Chains       []ChainAdvice `json:"chains,omitempty"`
}

// ChainAdvice is one measurement of a chain. Limit says why it gets fewer subtasks than its load would take.
type ChainAdvice struct {
	Chain       string  `json:"chain"`
	Parallelism int     `json:"parallelism"`
	Needed      int     `json:"needed"`
	TrueRate    float64 `json:"trueRate"`
	TargetRate  float64 `json:"targetRate"`
	Limit       string  `json:"limit,omitempty"`
}
