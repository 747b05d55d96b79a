package jobspec

import "time"

// Transform keeps the rows for which Where is true, and then computes Select. It has at least one of them.
type Transform struct {
	Where  string `json:"where,omitempty"`
	Select string `json:"select,omitempty"`
}

// Window groups each key's records. It has one of Tumble, Hop, Session and Global, and one of Select, MaxBy and Top.
type Window struct {
	// KeyBy is empty if there is one key, here and in the other operators.
	KeyBy string `json:"keyBy,omitempty"`

	Tumble  time.Duration `json:"tumble,omitempty"`
	Hop     *Hop          `json:"hop,omitempty"`
	Session time.Duration `json:"session,omitempty"`
	Global  *GlobalWindow `json:"global,omitempty"`
	// Offset shifts the boundaries of Tumble or Hop from the epoch. It may be negative.
	Offset time.Duration `json:"offset,omitempty"`
	// ProcessingTime is written "time: processing".
	ProcessingTime bool `json:"processingTime,omitempty"`

	Select string `json:"select,omitempty"`
	MaxBy  string `json:"maxBy,omitempty"`
	Top    *Top   `json:"top,omitempty"`
}

// Hop is windows of one Size, of which one starts every Slide.
type Hop struct {
	Size  time.Duration `json:"size"`
	Slide time.Duration `json:"slide"`
}

// GlobalWindow is one endless window per key.
type GlobalWindow struct {
	Trigger Trigger  `json:"trigger"`
	Evictor *Evictor `json:"evictor,omitempty"`
	// Purge empties the window each time it fires.
	Purge bool `json:"purge,omitempty"`
}

// Trigger says when a global window fires. Exactly one of its fields is set.
type Trigger struct {
	// Count fires at every so many records.
	Count int64         `json:"count,omitempty"`
	Delta *DeltaTrigger `json:"delta,omitempty"`
}

// DeltaTrigger fires when a column has risen by more than Threshold since the last firing.
type DeltaTrigger struct {
	Of        string  `json:"of"`
	Threshold float64 `json:"threshold"`
}

// Evictor drops the records that are Time or more older than the window's newest, or else all but the last Count.
type Evictor struct {
	Time  time.Duration `json:"time,omitempty"`
	Count int           `json:"count,omitempty"`
}

// Top emits a window's first Limit records by OrderBy. RankAs names a further column that counts them from 1.
type Top struct {
	Limit   int    `json:"limit"`
	OrderBy string `json:"orderBy"`
	RankAs  string `json:"rankAs,omitempty"`
}

// Aggregate emits a row for each record. It covers the key's records within Over of that one's
// event time, or else all so far. It has at most one of Over and TTL.
type Aggregate struct {
	KeyBy  string        `json:"keyBy,omitempty"`
	Over   time.Duration `json:"over,omitempty"`
	TTL    time.Duration `json:"ttl,omitempty"`
	Select string        `json:"select"`
}

// Dedupe passes each key's first record.
type Dedupe struct {
	KeyBy string        `json:"keyBy"`
	TTL   time.Duration `json:"ttl,omitempty"`
}

// Join pairs records that meet Condition, and of which the right one's event time minus the left one's is From to To.
type Join struct {
	// Left is written "type: left".
	Left      bool          `json:"left,omitempty"`
	Condition string        `json:"condition"`
	From      time.Duration `json:"from"`
	To        time.Duration `json:"to"`
	Select    string        `json:"select"`
}

// Lookup adds to each record the columns of a table's row that has the same key.
type Lookup struct {
	Artifact Artifact `json:"artifact"`
	Format   Format   `json:"format"`
	Dialect
	TimeZone  string    `json:"timeZone,omitempty"`
	Columns   string    `json:"columns"`
	KeyBy     string    `json:"keyBy"`
	OnMissing OnMissing `json:"onMissing,omitempty"`
}

// Artifact is a file that comes with a job.
type Artifact struct {
	// Name is the path as written, which only the client reads.
	Name string `json:"name"`
	// Digest is the SHA-256 of the contents, in lower-case hex. The client gives it.
	Digest string `json:"digest,omitempty"`
	// Folder is where the taskmanagers find it. The dispatcher sets it.
	Folder string `json:"folder,omitempty"`
}

// OnMissing says what becomes of a record whose key is not in a lookup's table.
type OnMissing string

// The choices of on-missing. KeepMissing adds NULLs, and RejectMissing leaves the record to on-error.
const (
	KeepMissing   OnMissing = ""
	DropMissing   OnMissing = "drop"
	RejectMissing OnMissing = "error"
)

// Process runs a Go function on each record. Columns declares its output.
type Process struct {
	Function Function `json:"function"`
	KeyBy    string   `json:"keyBy,omitempty"`
	Columns  string   `json:"columns"`
}
