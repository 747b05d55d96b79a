package format_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

var formats = []jobspec.Format{jobspec.CSV, jobspec.JSON}

// source reads columns written as "name TYPE [step step...]", joined by ", ".
// A step that is a number is an index. A column called ts is the event time.
func source(f jobspec.Format, columns string) *plan.Records {
	spec := &plan.Records{Format: f, TimeColumn: -1}
	for i, declaration := range strings.Split(columns, ", ") {
		words := strings.Fields(declaration)
		column := plan.SourceColumn{Field: batch.Field{Name: words[0], Type: parseType(words[1])}}
		for _, step := range words[2:] {
			if index, err := strconv.Atoi(step); err == nil {
				column.From = append(column.From, plan.PathStep{Index: index, IsIndex: true})
			} else {
				column.From = append(column.From, plan.PathStep{Name: step})
			}
		}
		if column.From == nil {
			column.From = []plan.PathStep{{Name: column.Name}}
		}
		if column.Name == "ts" {
			spec.TimeColumn = i
		}
		spec.Columns = append(spec.Columns, column)
	}
	return spec
}

func parseType(name string) batch.Type {
	for kind := batch.Boolean; kind <= batch.Timestamp; kind++ {
		if kind.String() == name {
			return batch.Type{Kind: kind}
		}
	}
	t := batch.Type{Kind: batch.Decimal}
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &t.Precision, &t.Scale); err != nil {
		panic(err)
	}
	return t
}

func schemaOf(spec *plan.Records) (schema batch.Schema) {
	for _, column := range spec.Columns {
		schema = append(schema, column.Field)
	}
	return schema
}

// readAll returns the rows before the end or the first error.
func readAll(spec *plan.Records, input string) (*batch.Batch, error) {
	rows := batch.New(schemaOf(spec))
	r, err := format.NewReader("in.txt", strings.NewReader(input), spec, format.Position{})
	for err == nil {
		err = r.Read(rows, 100, connector.FailOnBadRow)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func encode(f jobspec.Format, schema batch.Schema, rows *batch.Batch) string {
	encoder := format.NewEncoder(f, schema)
	return string(encoder.AppendRows(encoder.AppendHeader(nil), rows))
}

// wantRows compares what is read with JSON lines that are joined by spaces.
func wantRows(t *testing.T, spec *plan.Records, input, want string) {
	t.Helper()
	rows, err := readAll(spec, input)
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.ReplaceAll(strings.TrimSpace(encode(jobspec.JSON, schemaOf(spec), rows)), "\n", " "); got != want {
		t.Errorf("reading %q:\n got %s\nwant %s", input, got, want)
	}
}

func wantRefusal(t *testing.T, spec *plan.Records, input string, parts ...string) {
	t.Helper()
	_, err := readAll(spec, input)
	if !connector.IsPermanent(err) {
		t.Fatalf("reading %.80q: got %v, want a permanent error", input, err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error lacks %q: %v", part, err)
		}
	}
	if len(err.Error()) > 1000 {
		t.Errorf("the error is %d bytes long", len(err.Error()))
	}
}

// outcome is all that reading an input with on-error: route gives.
type outcome struct {
	// Rows are JSON lines joined by spaces. Bad has each bad row's line and raw text, and Reasons its error.
	Rows         string
	Bad, Reasons []string
	Failure      string
}

// route reads in one go if limit is zero, and otherwise opens the input anew after that many records.
func route(spec *plan.Records, input string, limit int) (got outcome) {
	reject := func(bad connector.BadRow) error {
		got.Bad = append(got.Bad, strings.TrimPrefix(bad.Position, "in.txt, line ")+": "+string(bad.Raw))
		got.Reasons = append(got.Reasons, bad.Err.Error())
		return nil
	}
	rows := batch.New(schemaOf(spec))
	r, err := format.NewReader("in.txt", strings.NewReader(input), spec, format.Position{})
	for err == nil {
		if err = r.Read(rows, cmp.Or(limit, 100), reject); err == nil && limit > 0 {
			r, err = format.NewReader("in.txt", strings.NewReader(input), spec, r.Position())
		}
	}
	if connector.IsPermanent(err) {
		got.Failure = err.Error()
	} else if !errors.Is(err, io.EOF) {
		panic(err)
	}
	got.Rows = strings.ReplaceAll(strings.TrimSpace(encode(jobspec.JSON, schemaOf(spec), rows)), "\n", " ")
	return got
}

func wantSameInPieces(t rapid.TB, spec *plan.Records, input string) outcome {
	t.Helper()
	whole := route(spec, input, 0)
	if pieces := route(spec, input, 1); !reflect.DeepEqual(pieces, whole) {
		t.Fatalf("reading %.500q:\nin pieces %.2000q\nin one go %.2000q", input, pieces, whole)
	}
	return whole
}

func gzipped(text string) string {
	var compressed strings.Builder
	w := gzip.NewWriter(&compressed)
	w.Name = "in.txt"
	if _, err := io.WriteString(w, text); err != nil || w.Close() != nil {
		panic("writing to memory failed")
	}
	return compressed.String()
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func littleEndian(text string) string { return inUTF16(binary.LittleEndian, text) }

func bigEndian(text string) string { return inUTF16(binary.BigEndian, text) }

func asArray(jsonLines string) string {
	return "[" + strings.ReplaceAll(strings.TrimSpace(jsonLines), "\n", ",") + "]"
}

// pretty indents each line of JSON.
func pretty(jsonLines string) string {
	var indented bytes.Buffer
	for line := range strings.Lines(jsonLines) {
		if err := json.Indent(&indented, []byte(line), "", "  "); err != nil {
			panic(err)
		}
	}
	return indented.String()
}
