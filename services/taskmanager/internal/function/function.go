// Package function is the engine's side of pkg/sdk: it finds registrations, and translates schemas and errors.
//
// The SDK's driver is internal to it, so its types cannot be named here. They are reached from
// Registration.Driver, and held in interfaces. Rows cross in the row encoding of package batch.
package function

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
	"github.com/neap-stream/neap/pkg/sdk"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_.-]{1,64}$`)

// Names lists registrations as "process NAME", "source NAME" or "sink NAME", in order. It refuses a bad or repeated name.
func Names(functions []sdk.Registration) ([]string, error) {
	var names []string
	for i, function := range functions {
		switch entry := function.Driver(); {
		case entry == nil:
			return nil, fmt.Errorf("registration %d is empty; make it with sdk.NewProcess, sdk.NewSource or sdk.NewSink", i+1)
		case !validName.MatchString(entry.Name):
			return nil, fmt.Errorf(`%s has a bad name; use 1 to 64 letters, digits, "-", "_" and "."`, entry)
		case slices.Contains(names, function.String()):
			return nil, fmt.Errorf("%s is registered twice; rename one", entry)
		}
		names = append(names, function.String())
	}
	slices.Sort(names)
	return names, nil
}

// Find returns the registration of a kind and a name.
func Find(functions []sdk.Registration, kind, name string) (sdk.Registration, error) {
	var others []string
	for _, function := range functions {
		if other, ok := strings.CutPrefix(function.String(), kind+" "); ok && other == name {
			return function, nil
		} else if ok {
			others = append(others, other)
		}
	}
	hint := "run a binary that passes it to neap.Main"
	if near, ok := suggest.Closest(name, others); ok {
		hint = fmt.Sprintf("did you mean %q? If not, %s", near, hint)
	}
	return sdk.Registration{}, connector.Permanent(fmt.Errorf("this binary has no %s function %q; %s", kind, name, hint))
}

// Column is identical to the driver's type.
type Column = struct {
	Name, Kind       string
	Precision, Scale int
}

// Columns describes a schema to the driver.
func Columns(schema batch.Schema) []Column {
	columns := make([]Column, len(schema))
	for i, field := range schema {
		columns[i] = Column{Name: field.Name, Kind: field.Type.Kind.String(), Precision: field.Type.Precision, Scale: field.Type.Scale}
	}
	return columns
}

// EncodeColumns appends the listed columns of a row.
func EncodeColumns(dst []byte, rows *batch.Batch, row int, columns []int) []byte {
	for _, column := range columns {
		dst = rows.Columns[column].EncodeValue(dst, row)
	}
	return dst
}

type verdict interface {
	error
	EndsJob() bool
}

// Error marks an error as permanent if the driver has judged it so. It returns nil for nil.
func Error(err error) error {
	if v, ok := errors.AsType[verdict](err); ok && v.EndsJob() {
		return connector.Permanent(err)
	}
	return err
}
