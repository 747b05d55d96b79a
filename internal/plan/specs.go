package plan

import (
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
)

// Source is a checked source. Exactly one of its pointers is set.
type Source struct {
	File      *jobspec.FileInput
	JetStream *jobspec.JetStreamInput
	Kafka     *jobspec.KafkaInput
	Cars      *jobspec.Cars
	Sequence  *Sequence
	Custom    *jobspec.Function
	// Records describes the vertex's Output, and how it is read from a file or a message.
	Records
	MaxDelay, IdleTimeout time.Duration
	// MaxJump is zero if there is no limit.
	MaxJump time.Duration
	Rate    float64
}

// Records says how to read the columns of some text.
type Records struct {
	Format  jobspec.Format
	Dialect jobspec.Dialect
	// Zone is that of timestamps that name none. Nil means UTC.
	Zone    *time.Location
	Columns []SourceColumn
	// TimeColumn is the TIMESTAMP column that holds event time, or -1.
	TimeColumn int
}

// SourceColumn says where in a record a column is found.
type SourceColumn struct {
	batch.Field
	// From has one step, the header, for CSV; for JSON it is the path from the root.
	From []PathStep
	// Format is the checked text after FORMAT, or empty.
	Format string
	// Metadata says that From's one step names a fact about the record, not a part of it.
	Metadata bool
}

// PathStep is an array's element if IsIndex is set, else a header or an object's member.
type PathStep struct {
	Name    string
	Index   int
	IsIndex bool
}

// Sequence is a checked sequence generator. Select computes the Output from one column, i BIGINT.
type Sequence struct {
	Count  int64
	Splits int
	Select []*expr.Expr
}

// Transform is a checked transform. Where is nil to keep every row, and Select to keep the columns.
type Transform struct {
	Where  *expr.Expr
	Select []*expr.Expr
}

// Window is a checked window. Its spans are whole milliseconds.
type Window struct {
	// Size and Slide are set for tumble, where they are equal, and for hop. Offset is from 0 up to Slide.
	Size, Slide, Offset int64
	// Gap is set for a session window.
	Gap            int64
	Global         *GlobalWindow
	ProcessingTime bool

	// Exactly one of these is set. The aggregation's Select reads the key, then window_start and
	// window_end unless the window is global, then its calls. A max-by is a Top of one.
	Aggregation *expr.Aggregation
	Top         *Top
}

// GlobalWindow is the trigger and the evictor of a global window.
type GlobalWindow struct {
	// Count is zero for a delta trigger, whose DeltaColumn is a BIGINT, DOUBLE, DECIMAL or TIMESTAMP of the input.
	Count       int64
	DeltaColumn int
	Threshold   float64
	// At most one of KeepMillis and KeepCount is set.
	KeepMillis int64
	KeepCount  int
	Purge      bool
}

// Top emits the input's columns, and then the rank if Ranked. The earliest to arrive wins a tie.
type Top struct {
	Limit  int
	Order  []expr.Order
	Ranked bool
}

// Aggregate is a checked aggregate. Its Select reads the input's columns, then its calls.
// Over and TTL are in milliseconds, and zero if not set.
type Aggregate struct {
	Over, TTL   int64
	Aggregation *expr.Aggregation
}

// Dedupe is a checked dedupe. TTL is in milliseconds, and zero if not set.
type Dedupe struct{ TTL int64 }

// Join is a checked interval join. Both inputs have event time.
type Join struct {
	Left bool
	// RightKey computes from RightInput a key of the same types as the vertex's Key.
	RightInput batch.Schema
	RightKey   []*expr.Expr
	// From and To are in milliseconds, and From <= To.
	From, To int64
	// Rest is what the keys leave of the condition, or nil. It and Select read the left columns, then the right.
	Rest   *expr.Expr
	Select []*expr.Expr
}

// Lookup is a checked lookup. Its output is the input's columns, then those of the table that Added lists.
type Lookup struct {
	Artifact jobspec.Artifact
	Table    Records
	// InputKey and TableKey list columns of equal types.
	InputKey, TableKey []int
	Added              []int
	OnMissing          jobspec.OnMissing
}
