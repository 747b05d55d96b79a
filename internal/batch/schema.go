// Package batch holds records as typed columns, the only form in which they move.
//
// A [Batch] is borrowed for the length of the call that receives it; whoever
// wants to keep rows copies them. Nothing here allocates per record once a
// batch has grown to its working size.
package batch

import (
	"fmt"
	"strings"

	"github.com/neap-stream/neap/internal/decimal"
)

// Kind is a column's type without its parameters.
type Kind uint8

// The column kinds. Their names, not their numbers, are what is stored.
const (
	Boolean Kind = iota + 1
	BigInt
	Double
	Decimal
	String
	Bytes
	Timestamp
)

const (
	// MaxDecimalPrecision is the most digits of a DECIMAL.
	MaxDecimalPrecision = decimal.MaxPrecision
	// narrowPrecision is the most digits that an unscaled int64 always holds.
	narrowPrecision = 18
)

var kindNames = [...]string{
	Boolean: "BOOLEAN", BigInt: "BIGINT", Double: "DOUBLE", Decimal: "DECIMAL",
	String: "STRING", Bytes: "BYTES", Timestamp: "TIMESTAMP",
}

func (k Kind) String() string {
	if k == 0 || int(k) >= len(kindNames) {
		return fmt.Sprintf("Kind(%d)", uint8(k))
	}
	return kindNames[k]
}

// Type is a column's type. Precision and Scale are set for Decimal alone.
type Type struct {
	Kind             Kind
	Precision, Scale int
}

// Wide reports whether the type is a DECIMAL that does not fit in Ints.
func (t Type) Wide() bool { return t.Precision > narrowPrecision }

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return t.Kind.String()
}

// Field is a named column.
type Field struct {
	Name string
	Type Type
}

// Schema lists a stream's columns in order.
type Schema []Field

// Names returns the column names in order.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, field := range s {
		parts[i] = field.Name + " " + field.Type.String()
	}
	return strings.Join(parts, ", ")
}
