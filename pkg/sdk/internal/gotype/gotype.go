// Package gotype is what rows, state and options agree on about users' Go types.
package gotype

import (
	"reflect"
	"strings"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
)

// IsTime reports whether t is time.Time, or defined as it.
func IsTime(t reflect.Type) bool { return isDefinedAs[time.Time](t) }

// IsDecimal reports whether t is sdk.Decimal, or defined as it.
func IsDecimal(t reflect.Type) bool { return isDefinedAs[exact.Decimal](t) }

func isDefinedAs[T any](t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.ConvertibleTo(reflect.TypeFor[T]())
}

// IsBytes reports whether t is a slice of bytes.
func IsBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// Time points to an addressable value whose type IsTime.
func Time(v reflect.Value) *time.Time { return (*time.Time)(v.Addr().UnsafePointer()) }

// Decimal points to an addressable value whose type IsDecimal.
func Decimal(v reflect.Value) *exact.Decimal { return (*exact.Decimal)(v.Addr().UnsafePointer()) }

// Field is a field of a struct, or of one that it embeds.
type Field struct {
	reflect.StructField
	// Label is the name in its neap tag, or else its own.
	Label string
}

// Fields lists a struct's fields, unexported ones too, but not those tagged "-".
func Fields(t reflect.Type) []Field {
	var fields []Field
	for field := range t.Fields() {
		switch tag := field.Tag.Get("neap"); {
		case tag == "-" || field.Name == "_":
		case tag != "":
			fields = append(fields, Field{StructField: field, Label: tag})
		case field.Anonymous && field.Type.Kind() == reflect.Struct && !IsTime(field.Type) && !IsDecimal(field.Type):
			for _, inner := range Fields(field.Type) {
				inner.Index = append([]int{field.Index[0]}, inner.Index...)
				fields = append(fields, inner)
			}
		default:
			fields = append(fields, Field{StructField: field, Label: field.Name})
		}
	}
	return fields
}

// Exported is Fields without the unexported ones.
func Exported(t reflect.Type) []Field {
	var exported []Field
	for _, field := range Fields(t) {
		if field.IsExported() {
			exported = append(exported, field)
		}
	}
	return exported
}

// Match returns the places of the names that a label means: its equal, or else all that
// differ from it only in letter case, underscores and hyphens.
func Match(label string, names []string) []int {
	var places []int
	for i, name := range names {
		if name == label {
			return []int{i}
		}
		if strings.EqualFold(separators.Replace(name), separators.Replace(label)) {
			places = append(places, i)
		}
	}
	return places
}

var separators = strings.NewReplacer("_", "", "-", "")
