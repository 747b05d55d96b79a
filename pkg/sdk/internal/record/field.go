package record

import (
	"fmt"
	"reflect"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

type kind uint8

const (
	unsupported kind = iota
	boolean
	signed
	unsigned
	double
	decimal
	text
	blob
	timestamp
)

var kinds = [...]struct{ sql, goType string }{
	boolean: {"BOOLEAN", "bool"}, signed: {"BIGINT", "int64"}, unsigned: {"BIGINT", "int64"}, double: {"DOUBLE", "float64"},
	decimal: {"DECIMAL", "sdk.Decimal"}, text: {"STRING", "string"}, blob: {"BYTES", "[]byte"}, timestamp: {"TIMESTAMP", "time.Time"},
}

// nulls is how a Go type holds NULL.
type nulls uint8

const (
	never nulls = iota
	nilPointer
	nilSlice
	// notValid is the way of sql.Null and its kin: a value, and then Valid.
	notValid
)

func unwrap(t reflect.Type) (reflect.Type, nulls) {
	switch {
	case t.Kind() == reflect.Pointer:
		return t.Elem(), nilPointer
	case gotype.IsBytes(t):
		return t, nilSlice
	case t.Kind() == reflect.Struct && t.PkgPath() == "database/sql" && t.NumField() == 2 && t.Field(1).Name == "Valid":
		return t.Field(0).Type, notValid
	}
	return t, never
}

func kindOf(t reflect.Type) kind {
	t, _ = unwrap(t)
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return boolean
	case zero.CanInt():
		return signed
	case zero.CanUint():
		return unsigned
	case t.Kind() == reflect.Float64:
		return double
	case t.Kind() == reflect.String:
		return text
	case gotype.IsBytes(t):
		return blob
	case gotype.IsTime(t):
		return timestamp
	case gotype.IsDecimal(t):
		return decimal
	}
	return unsupported
}

type field struct {
	name     string
	column   Column
	variable reflect.Value
	kind     kind
	nulls    nulls
}

func (f *field) sqlType() string {
	if f.column.Precision > 0 {
		return fmt.Sprintf("%s(%d,%d)", f.column.Kind, f.column.Precision, f.column.Scale)
	}
	return f.column.Kind
}

// value returns what the field holds, or false for NULL.
func (f *field) value() (reflect.Value, bool) {
	switch f.nulls {
	case nilPointer:
		return f.variable.Elem(), !f.variable.IsNil()
	case nilSlice:
		return f.variable, !f.variable.IsNil()
	case notValid:
		return f.variable.Field(0), f.variable.Field(1).Bool()
	}
	return f.variable, true
}

// fill makes the field not NULL, and returns the place for its value.
func (f *field) fill() reflect.Value {
	switch f.nulls {
	case nilPointer:
		f.variable.Set(reflect.New(f.variable.Type().Elem()))
		return f.variable.Elem()
	case notValid:
		f.variable.Field(1).SetBool(true)
		return f.variable.Field(0)
	}
	return f.variable
}
