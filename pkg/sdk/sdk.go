// Package sdk is for writing a job's functions, sources and sinks in Go. It needs only the standard library.
//
// [NewProcess], [NewSource] and [NewSink] each give some code a name. A program that passes them to
// neap.Main is the whole neap command, and its taskmanagers run the jobs that use those names.
//
// Rows are structs. An exported field is the column of its name, whatever the letter case and the
// underscores, or of its tag `neap:"name"`; the tag `neap:"-"` leaves it out.
//
//	BOOLEAN    bool
//	BIGINT     any integer
//	DOUBLE     float64
//	DECIMAL    Decimal
//	STRING     string
//	BYTES      []byte, which is nil for NULL
//	TIMESTAMP  time.Time
//
// A column that may be NULL needs a pointer, or a sql.Null, which saves an allocation.
//
// A panic in a function that is given to this package fails its job, and not the process.
// The structs here may gain fields, so write them with their fields' names.
package sdk

import "github.com/neap-stream/neap/pkg/sdk/internal/driver"

// Registration is a function, source or sink under the name that job files call it by.
//
// A name has up to 64 letters, digits, hyphens, underscores and dots. Each of the three kinds has its own names.
type Registration struct{ entry *driver.Entry }

// String returns the kind and the name, as in "process detect-fraud".
func (r Registration) String() string {
	if r.entry == nil {
		return ""
	}
	return r.entry.Kind + " " + r.entry.Name
}

// Driver is how Neap runs the code. Its result is no part of the API, and may change in any release.
func (r Registration) Driver() *driver.Entry { return r.entry }

// Setup is given to a constructor, and is good until that returns. A constructor's error fails the job, unless it is [Transient].
type Setup struct{ setup *driver.Setup }

// Options sets the fields of a struct from the vertex's options, which match as columns do, with hyphens
// ignored too. A field without an option keeps its value, and an option without a field is an error.
//
// A field is a string, bool, number, [time.Duration] or [encoding.TextUnmarshaler]. A pointer to a
// map[string]string takes all the options. Code that never calls this takes none.
func (s *Setup) Options(into any) error { return s.setup.ReadOptions(into) }

// Permanent marks an error that fails the job, whatever on-error and the restart strategy say. It returns nil for nil.
func Permanent(err error) error { return driver.Judge(err, true) }

// Transient marks an error that restarts the job from its last checkpoint, whatever on-error says. It returns nil for nil.
func Transient(err error) error { return driver.Judge(err, false) }
