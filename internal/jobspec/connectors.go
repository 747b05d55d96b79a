package jobspec

import "time"

// Source reads records. Exactly one of its first five fields is set.
type Source struct {
	File      *FileInput      `json:"file,omitempty"`
	JetStream *JetStreamInput `json:"jetstream,omitempty"`
	Kafka     *KafkaInput     `json:"kafka,omitempty"`
	Generator *Generator      `json:"generator,omitempty"`
	Custom    *Function       `json:"custom,omitempty"`
	// Columns is empty for a generator, which has its own.
	Columns string `json:"columns,omitempty"`
	// TimeZone is the IANA name of the zone of timestamps that name none. Empty means UTC.
	TimeZone  string     `json:"timeZone,omitempty"`
	EventTime *EventTime `json:"eventTime,omitempty"`
	// Rate limits the whole source, in records a second. Zero is unlimited.
	Rate float64 `json:"rate,omitempty"`
}

// Format is the encoding of a file's records.
type Format string

// The file formats.
const (
	CSV  Format = "csv"
	JSON Format = "json"
)

// File names a file or folder on the taskmanagers.
type File struct {
	Path   string `json:"path"`
	Format Format `json:"format"`
}

// FileInput is the files that a source reads. Its path may be a glob.
type FileInput struct {
	File
	Dialect
	// Watch is how often to look for new files. Zero looks once.
	Watch time.Duration `json:"watch,omitempty"`
}

// Dialect settles what a file does not say about itself. An empty field is found out from the file.
type Dialect struct {
	// Encoding is one of [Encodings].
	Encoding string `json:"encoding,omitempty"`
	// Delimiter is one ASCII character, for CSV alone.
	Delimiter string `json:"delimiter,omitempty"`
	// DecimalMark is "." or ",".
	DecimalMark string `json:"decimalMark,omitempty"`
	// Headless says that a CSV file has no header, and its cells are in the order of the columns.
	Headless bool `json:"headless,omitempty"`
	// NullValues lists the cells, besides the empty one, that mean NULL. It is for CSV alone.
	NullValues []string `json:"nullValues,omitempty"`
}

// Encodings lists the character encodings that a [Dialect] may name.
var Encodings = []string{"utf-8", "utf-16le", "utf-16be", "windows-1252", "iso-8859-1"}

// Generator makes records up, the same ones on every run. Exactly one of its fields is set.
type Generator struct {
	Cars     *Cars     `json:"cars,omitempty"`
	Sequence *Sequence `json:"sequence,omitempty"`
}

// Cars generates the columns car BIGINT, speed BIGINT, distance DOUBLE and ts TIMESTAMP.
type Cars struct {
	Count int   `json:"count"`
	Seed  int64 `json:"seed,omitempty"`
	// Readings is how many records each car makes. Zero is endless.
	Readings int64 `json:"readings,omitempty"`
}

// Sequence generates a record for each i = 0, 1, 2 and so on, in split i mod Splits.
type Sequence struct {
	// Count is zero for an endless sequence.
	Count  int64 `json:"count,omitempty"`
	Splits int   `json:"splits"`
	// Select computes the columns from i BIGINT. Without it, that is the only one.
	Select string `json:"select,omitempty"`
}

// Function names Go code that a taskmanager's binary has registered.
type Function struct {
	Name    string            `json:"name"`
	Options map[string]string `json:"options,omitempty"`
}

// EventTime names the column that holds a record's time, and says how far to trust it.
type EventTime struct {
	Column   string        `json:"column"`
	MaxDelay time.Duration `json:"maxDelay,omitempty"`
	// IdleTimeout is how long a split may have nothing to read and still hold time back. Zero is forever.
	IdleTimeout time.Duration `json:"idleTimeout,omitempty"`
	// MaxJump is how far one record alone may move time on. Zero is the default, and [AnyJump] no limit.
	MaxJump time.Duration `json:"maxJump,omitempty"`
}

// AnyJump is the MaxJump that is written "none".
const AnyJump time.Duration = -1

// Sink writes records. Exactly one of its pointers is set.
type Sink struct {
	File      *File            `json:"file,omitempty"`
	JetStream *JetStreamOutput `json:"jetstream,omitempty"`
	Kafka     *KafkaOutput     `json:"kafka,omitempty"`
	Postgres  *PostgresOutput  `json:"postgres,omitempty"`
	Print     *struct{}        `json:"print,omitempty"`
	Discard   *struct{}        `json:"discard,omitempty"`
	Custom    *Function        `json:"custom,omitempty"`
	Delivery  Delivery         `json:"delivery,omitempty"`
}
