package sdktest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/pkg/sdk/internal/driver"
	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
	"github.com/neap-stream/neap/pkg/sdk/internal/record"
)

// input turns a test's rows into what the engine would pass.
type input[In any] struct {
	schema     []record.Column
	keyColumns []int
	// timeColumn is -1 if there is none.
	timeColumn int
	binding    *record.Binding
	row        In
}

func newInput[In any](config Config) (in *input[In], err error) {
	in = &input[In]{timeColumn: -1}
	if in.schema, err = record.Schema(reflect.TypeFor[In]()); err != nil {
		return nil, err
	}
	for _, name := range config.KeyBy {
		column, err := in.find("KeyBy", name)
		if err != nil {
			return nil, err
		}
		in.keyColumns = append(in.keyColumns, column)
	}
	if config.EventTime != "" {
		if in.timeColumn, err = in.find("EventTime", config.EventTime); err != nil {
			return nil, err
		}
		if kind := in.schema[in.timeColumn].Kind; kind != "TIMESTAMP" {
			return nil, fmt.Errorf("the EventTime column %s is %s; name a time.Time", config.EventTime, kind)
		}
	}
	in.binding, err = record.Writing(&in.row, in.schema)
	return in, err
}

func (in *input[In]) find(setting, name string) (int, error) {
	var names []string
	for _, column := range in.schema {
		names = append(names, column.Name)
	}
	if places := gotype.Match(name, names); len(places) == 1 {
		return places[0], nil
	}
	return 0, fmt.Errorf("%s names the column %q, and the input has %s", setting, name, strings.Join(names, ", "))
}

type encodedRow struct {
	key, row []byte
	time     int64
}

func (in *input[In]) encode(row In, reads []int) (encodedRow, error) {
	in.row = row
	whole, err := in.binding.Append(nil)
	if err != nil {
		return encodedRow{}, err
	}
	encoded := encodedRow{row: pick(whole, in.schema, reads), time: driver.BeginningOfTime}
	for _, column := range in.keyColumns {
		part := pick(whole, in.schema, []int{column})
		if in.schema[column].Kind == "DOUBLE" && len(part) > 1 {
			unify(part[1:])
		}
		encoded.key = append(encoded.key, part...)
	}
	if in.timeColumn >= 0 {
		value := pick(whole, in.schema, []int{in.timeColumn})
		if len(value) == 1 {
			return encodedRow{}, fmt.Errorf("column %s is NULL, and holds the event time", in.schema[in.timeColumn].Name)
		}
		encoded.time = int64(binary.LittleEndian.Uint64(value[1:]))
	}
	return encoded, nil
}

// unify makes one key of a DOUBLE's two zeros, and one of all its NaNs.
func unify(double []byte) {
	switch value := math.Float64frombits(binary.LittleEndian.Uint64(double)); {
	case value == 0:
		clear(double)
	case math.IsNaN(value):
		binary.LittleEndian.PutUint64(double, math.Float64bits(math.NaN()))
	}
}

// pick copies some columns of an encoded row.
func pick(row []byte, schema []record.Column, columns []int) []byte {
	values, picked := make([][]byte, len(schema)), make([][]byte, len(columns))
	for i, column := range schema {
		values[i], row = record.Cut(row, column)
	}
	for i, column := range columns {
		picked[i] = values[column]
	}
	return bytes.Join(picked, nil)
}

var columnPattern = regexp.MustCompile("(?i)^\\s*(`[^`]+`|[^\\s,]+)\\s+" +
	`(?:(BOOLEAN|BIGINT|DOUBLE|STRING|BYTES|TIMESTAMP)|DECIMAL\s*\(\s*(\d\d?)\s*(?:,\s*(\d\d?)\s*)?\))\s*(?:,|$)`)

func outputSchema[Out any](columns string) (schema []record.Column, _ error) {
	if columns == "" {
		return record.Schema(reflect.TypeFor[Out]())
	}
	for rest := columns; rest != ""; {
		match := columnPattern.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("the Columns cannot be read from %q on; write them as in \"card STRING, spent DECIMAL(12,2)\"", rest)
		}
		column := record.Column{Name: strings.Trim(match[1], "`"), Kind: strings.ToUpper(match[2])}
		if column.Kind == "" {
			column.Kind = "DECIMAL"
			column.Precision, _ = strconv.Atoi(match[3])
			column.Scale, _ = strconv.Atoi(match[4])
			if column.Precision < max(1, column.Scale) || column.Precision > 38 {
				return nil, fmt.Errorf("column %s needs a precision from 1 to 38, and a scale that is no greater", column.Name)
			}
		}
		schema, rest = append(schema, column), rest[len(match[0]):]
	}
	return schema, nil
}
