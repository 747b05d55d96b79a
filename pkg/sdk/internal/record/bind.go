// Package record maps Go structs to rows.
//
// Rows cross between the SDK and the engine in the engine's row encoding. Each value is a presence byte,
// then nothing for NULL, eight little-endian bytes for a number, or a uvarint length and the bytes. A
// DECIMAL of over 18 digits is 16 such bytes: its unscaled value, little-endian, in two's complement.
package record

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// Column is an unnamed type, so that the engine can spell it without importing this package.
type Column = struct {
	Name string
	// Kind is the type's name in SQL, without parameters.
	Kind             string
	Precision, Scale int
}

// Binding ties the fields of one Go variable to columns. It belongs to one goroutine.
type Binding struct {
	// Columns lists the columns of an encoded row, by their places in the schema.
	Columns []int
	fields  []field
	arena   gotype.Arena
}

// Reading binds each field of the struct that target points to. A column may have no field.
func Reading(target any, schema []Column) (*Binding, error) {
	variable := reflect.ValueOf(target).Elem()
	if t := variable.Type(); t.Kind() != reflect.Struct || kindOf(t) != unsupported {
		return nil, fmt.Errorf("its rows have type %s; use a struct with a field for each column", t)
	}
	names := make([]string, len(schema))
	for i, column := range schema {
		names[i] = column.Name
	}
	b := &Binding{}
	for _, f := range gotype.Exported(variable.Type()) {
		name, places := fieldName(variable.Type(), f), gotype.Match(f.Label, names)
		if len(places) != 1 {
			return nil, fmt.Errorf("%s matches %d of the columns %s; name its column with the tag `neap:\"column\"`, or leave it out with `neap:\"-\"`",
				name, len(places), strings.Join(names, ", "))
		}
		if err := b.add(name, variable.FieldByIndex(f.Index), schema, places[0]); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Writing is Reading with exactly one field for each column, in the schema's order.
func Writing(source any, schema []Column) (*Binding, error) {
	read, err := Reading(source, schema)
	if err != nil {
		return nil, err
	}
	b := &Binding{}
	for i, column := range schema {
		at := slices.Index(read.Columns, i)
		if at < 0 {
			return nil, fmt.Errorf("column %s has no field in %s; add an exported one, or take it out of the vertex's columns",
				column.Name, reflect.TypeOf(source).Elem())
		}
		if other := slices.Index(read.Columns[at+1:], i); other >= 0 {
			return nil, fmt.Errorf("%s and %s both fill column %s; leave one out with the tag `neap:\"-\"`",
				read.fields[at].name, read.fields[at+1+other].name, column.Name)
		}
		b.Columns, b.fields = append(b.Columns, i), append(b.fields, read.fields[at])
	}
	return b, nil
}

// Key binds the parts of a key by position: to a struct's fields, or to a plain variable if there is one part.
func Key(target any, parts []Column) (*Binding, error) {
	variable, b := reflect.ValueOf(target).Elem(), &Binding{}
	t := variable.Type()
	plain := t.Kind() != reflect.Struct || kindOf(t) != unsupported
	if plain && len(parts) == 1 {
		return b, b.add("the key", variable, parts, 0)
	}
	if plain || len(gotype.Exported(t)) != len(parts) {
		return nil, fmt.Errorf("the key has type %s, and key-by has %d parts; use a struct with a field for each, in order", t, len(parts))
	}
	for i, f := range gotype.Exported(t) {
		if err := b.add(fieldName(t, f), variable.FieldByIndex(f.Index), parts, i); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Schema returns the columns that would suit a struct. Its DECIMALs are DECIMAL(38,18).
func Schema(t reflect.Type) ([]Column, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%s is not a struct", t)
	}
	var schema []Column
	for _, f := range gotype.Exported(t) {
		column := Column{Name: f.Label, Kind: kinds[kindOf(f.Type)].sql}
		switch kindOf(f.Type) {
		case unsupported:
			return nil, fmt.Errorf("%s has type %s, which suits no column", fieldName(t, f), f.Type)
		case decimal:
			column.Precision, column.Scale = 38, 18
		}
		schema = append(schema, column)
	}
	return schema, nil
}

func fieldName(t reflect.Type, f gotype.Field) string {
	return "field " + strings.TrimPrefix(t.Name()+"."+f.Name, ".")
}

func (b *Binding) add(name string, variable reflect.Value, schema []Column, place int) error {
	f := field{name: name, column: schema[place], variable: variable, kind: kindOf(variable.Type())}
	if kinds[f.kind].sql != f.column.Kind {
		var suited string
		for _, k := range kinds {
			if k.sql == f.column.Kind {
				suited = k.goType
			}
		}
		return fmt.Errorf("%s has type %s, and column %s is %s; use %s, or change the column", name, variable.Type(), f.column.Name, f.sqlType(), suited)
	}
	_, f.nulls = unwrap(variable.Type())
	b.Columns, b.fields = append(b.Columns, place), append(b.fields, f)
	return nil
}
