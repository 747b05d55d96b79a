package protocol

import "time"

const (
	// SampleInterval is how often a taskmanager measures its tasks.
	SampleInterval = time.Second
	// StuckAfter is how long a task must have worked without moving a row to be taken for blocked.
	StuckAfter = 5 * time.Second
)

// Sample is a taskmanager's measurement of some of its tasks. Every dispatcher hears it.
// Nothing but what is shown and advised depends on it.
type Sample struct {
	Run         Run           `json:"run"`
	Number      DeploymentID  `json:"number"`
	TaskManager TaskManagerID `json:"taskManager"`
	// Elapsed is how long the tasks have run. All their figures count from their start.
	Elapsed time.Duration `json:"elapsed"`
	// TaskCount is how many tasks the deployment has on all taskmanagers.
	TaskCount int `json:"taskCount"`
	// SlotBudget is one slot's share of the taskmanager's state budget. Zero is no limit.
	SlotBudget int64 `json:"slotBudget,omitempty"`
	// Blocked says that a connector of the job keeps retrying here.
	Blocked bool         `json:"blocked,omitempty"`
	Tasks   []TaskSample `json:"tasks"`
}

// TaskSample measures one subtask of one chain.
type TaskSample struct {
	Subtask int `json:"subtask"`
	// Busy is the time that it worked, Stalled that it waited for another task, and Full that it waited for room in a sink.
	Busy    time.Duration `json:"busy,omitempty"`
	Stalled time.Duration `json:"stalled,omitempty"`
	Full    time.Duration `json:"full,omitempty"`
	// Watermark is nil until there is one, and once the input has ended. An Idle task's holds nothing back.
	Watermark  *int64 `json:"watermark,omitempty"`
	Idle       bool   `json:"idle,omitempty"`
	Ended      bool   `json:"ended,omitempty"`
	StateBytes int64  `json:"stateBytes,omitempty"`
	// Vertices has the chain's head first.
	Vertices []VertexSample `json:"vertices"`
	Source   *SourceSample  `json:"source,omitempty"`
}

// Chain returns the id of the task's chain.
func (t TaskSample) Chain() string { return t.Vertices[0].ID }

// VertexSample measures one vertex of a task.
type VertexSample struct {
	ID string `json:"id"`
	Tally
	// Pending counts the rows that a sink holds back for a checkpoint.
	Pending int64 `json:"pending,omitempty"`
	// QuietIn and QuietOut are how long it has taken and given no row. A sink gives one when it becomes visible.
	QuietIn  time.Duration `json:"quietIn,omitempty"`
	QuietOut time.Duration `json:"quietOut,omitempty"`
	// SinceOut is what it has counted since it last gave one.
	SinceOut Tally `json:"sinceOut,omitzero"`
	// Stuck is how long the task has worked in this vertex with no row or watermark moving.
	Stuck time.Duration `json:"stuck,omitempty"`
}

// Tally counts the rows of a vertex. A source's In is what it read, and a sink's Out what it wrote.
type Tally struct {
	In  int64 `json:"in,omitempty"`
	Out int64 `json:"out,omitempty"`
	RowCounts
}

// Add returns the sum.
func (t Tally) Add(other Tally) Tally {
	return Tally{In: t.In + other.In, Out: t.Out + other.Out, RowCounts: t.Plus(other.RowCounts)}
}

// Since returns what has been added to an earlier tally.
func (t Tally) Since(earlier Tally) Tally {
	return Tally{
		In: t.In - earlier.In, Out: t.Out - earlier.Out,
		RowCounts: RowCounts{Late: t.Late - earlier.Late, Bad: t.Bad - earlier.Bad, Ahead: t.Ahead - earlier.Ahead},
	}
}

// SourceSample is what a source's subtask says of its input.
type SourceSample struct {
	// Readers is how many subtasks could share that input: one for each unfinished split, unless they find their own.
	Readers int `json:"readers,omitempty"`
	// Rate is its share of the source's limit, in records a second. Zero is none.
	Rate float64 `json:"rate,omitempty"`
	// Backlog is set for a source that knows it. The first subtask on a taskmanager has that of all of them.
	Backlog *int64 `json:"backlog,omitempty"`
	// Extent is set if the input is bounded and its size is known.
	Extent *InputExtent `json:"extent,omitempty"`
	// Laggard is the split that holds the subtask's event time, and Furthest the highest watermark of any.
	Laggard  *Laggard `json:"laggard,omitempty"`
	Furthest *int64   `json:"furthest,omitempty"`
}

// InputExtent says how much of an input has been read, in a unit of its source's choice.
type InputExtent struct {
	Done float64 `json:"done"`
	Size float64 `json:"size"`
}

// Laggard is the split with the lowest watermark.
type Laggard struct {
	// Split is empty for a source that has read all its splits, and waits for more.
	Split string `json:"split,omitempty"`
	// Watermark is nil if the split has had no row.
	Watermark *int64 `json:"watermark,omitempty"`
	// Silent is how long it has had nothing to read.
	Silent time.Duration `json:"silent,omitempty"`
}

// Behind reports whether l holds time further back than other.
func (l *Laggard) Behind(other *Laggard) bool {
	switch {
	case l == nil || other == nil:
		return l != nil
	case l.Watermark == nil && other.Watermark == nil:
		return l.Silent > other.Silent
	case l.Watermark == nil || other.Watermark == nil:
		return l.Watermark == nil
	}
	return *l.Watermark < *other.Watermark || *l.Watermark == *other.Watermark && l.Silent > other.Silent
}
