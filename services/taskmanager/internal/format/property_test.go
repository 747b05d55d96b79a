package format_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

var (
	lineEnd     = regexp.MustCompile(`\r\r\n|\r\n|\r|\n`)
	nastyString = rapid.OneOf(
		rapid.String(),
		rapid.StringOf(rapid.SampledFrom([]rune("\",\r\n \\\x00\ufeff{a"))),
		rapid.SampledFrom([]string{"", "null", strings.Repeat("long,\"\n", 3000)}),
	)
	anyDouble = rapid.OneOf(rapid.Float64(), rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1)}))
	anyMillis = rapid.Int64Range(
		time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli(), time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMilli()-1)
)

func drawTable(t *rapid.T) (*plan.Records, *batch.Batch) {
	var columns []string
	for i := range rapid.IntRange(1, 7).Draw(t, "columns") {
		columnType := batch.Type{Kind: batch.Kind(rapid.IntRange(int(batch.Boolean), int(batch.Timestamp)).Draw(t, "kind"))}
		if columnType.Kind == batch.Decimal {
			columnType.Precision = rapid.IntRange(1, batch.MaxDecimalPrecision).Draw(t, "precision")
			columnType.Scale = rapid.IntRange(0, columnType.Precision).Draw(t, "scale")
		}
		columns = append(columns, fmt.Sprintf("%s%d %s", rapid.SampledFrom([]string{"c", `",\`, "é"}).Draw(t, "name"), i, columnType))
	}
	spec := source(rapid.SampledFrom(formats).Draw(t, "format"), strings.Join(columns, ", "))
	rows := batch.New(schemaOf(spec))
	for range rapid.IntRange(0, 20).Draw(t, "rows") {
		row, blank := batch.New(schemaOf(spec)), spec.Format == jobspec.CSV
		for i := range row.Columns {
			appendDrawn(t, &row.Columns[i])
			blank = blank && row.Columns[i].IsNull(0)
		}
		if !blank {
			rows.AppendRows(row, []int32{0})
		}
	}
	return spec, rows
}

func appendDrawn(t *rapid.T, c *batch.Column) {
	if rapid.IntRange(0, 4).Draw(t, "null if 4") == 4 {
		c.AppendNull()
		return
	}
	switch c.Type.Kind {
	case batch.Boolean:
		c.AppendInt(rapid.Int64Range(0, 1).Draw(t, "boolean"))
	case batch.BigInt:
		c.AppendInt(rapid.Int64().Draw(t, "bigint"))
	case batch.Double:
		c.AppendFloat(anyDouble.Draw(t, "double"))
	case batch.Decimal:
		digits, _ := new(big.Int).SetString(rapid.StringMatching(fmt.Sprintf(`-?[0-9]{1,%d}`, c.Type.Precision)).Draw(t, "unscaled"), 10)
		unscaled, _ := decimal.OfBig(digits)
		c.AppendDecimal(unscaled)
	case batch.String:
		c.AppendBytes([]byte(nastyString.Draw(t, "string")))
	case batch.Bytes:
		c.AppendBytes(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
	case batch.Timestamp:
		c.AppendInt(anyMillis.Draw(t, "millis"))
	}
}

func sameRows(a, b *batch.Batch) bool { return bytes.Equal(canonical(a), canonical(b)) }

// canonical copies value by value, since a column keeps its mask of NULLs when a bad row is taken back.
func canonical(rows *batch.Batch) []byte {
	columns := make([]batch.Column, len(rows.Columns))
	for i := range columns {
		from := &rows.Columns[i]
		columns[i].Type = from.Type
		for row := range from.Len() {
			columns[i].AppendFrom(from, row)
		}
	}
	copied := rows.WithColumns(columns)
	return copied.Marshal(nil)
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, want := drawTable(t)
		text := encode(spec.Format, schemaOf(spec), want)
		if got, err := readAll(spec, text); err != nil || !sameRows(got, want) {
			t.Fatalf("%q reads back differently (%v)", text, err)
		}
	})
}

func TestTheStandardLibraryAcceptsWhatIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, rows := drawTable(t)
		for line := range strings.Lines(encode(jobspec.JSON, schemaOf(spec), rows)) {
			if !json.Valid([]byte(line)) {
				t.Fatalf("invalid JSON: %s", line)
			}
		}
		if _, err := csv.NewReader(strings.NewReader(encode(jobspec.CSV, schemaOf(spec), rows))).ReadAll(); err != nil {
			t.Fatal(err)
		}
	})
}

func TestReopeningAtEveryPositionEqualsOneRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spec, want := drawTable(t)
		text := rapid.SampledFrom([]string{"", "\ufeff", "\r\n\n"}).Draw(t, "start") + encode(spec.Format, schemaOf(spec), want)
		if !strings.HasSuffix(text, "\n\n") && rapid.Bool().Draw(t, "unterminated") {
			text = strings.TrimSuffix(text, "\n")
		}
		got := batch.New(schemaOf(spec))
		var at format.Position
		for err := error(nil); !errors.Is(err, io.EOF); {
			var r *format.Reader
			if r, err = format.NewReader("in.txt", strings.NewReader(text), spec, at); err != nil {
				t.Fatal(err)
			}
			before, limit := got.Len(), rapid.IntRange(1, 5).Draw(t, "limit")
			err = r.Read(got, limit, connector.FailOnBadRow)
			if added := got.Len() - before; added > limit || (err == nil && added == 0) || (err != nil && !errors.Is(err, io.EOF)) {
				t.Fatalf("read %d rows with a limit of %d: %v", added, limit, err)
			}
			at = r.Position()
			read := text[:at.Offset]
			if lines := int64(len(lineEnd.FindAllString(read, -1))); at.Lines != lines {
				t.Fatalf("the position counts %d lines, want %d", at.Lines, lines)
			}
		}
		if !sameRows(got, want) {
			t.Fatalf("%q reads differently in pieces", text)
		}
	})
}

func TestNumbersAgreeWithTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,20}(\.[0-9]{1,20})?(e-?[0-9])?`).Draw(t, "text")
		wantDouble, _ := strconv.ParseFloat(text, 64)
		if rows, err := readAll(source(jobspec.CSV, "v DOUBLE"), "v\n"+text); err != nil || rows.Columns[0].Floats[0] != wantDouble {
			t.Fatalf("as DOUBLE: got %v (%v), want %v", rows.Columns[0].Floats, err, wantDouble)
		}

		exact, _ := new(big.Rat).SetString(text)
		rows, err := readAll(source(jobspec.CSV, "v BIGINT"), "v\n"+text)
		if fits := exact.IsInt() && exact.Num().IsInt64(); fits != (err == nil) || (fits && rows.Columns[0].Ints[0] != exact.Num().Int64()) {
			t.Fatalf("as BIGINT: got %v (%v)", rows.Columns[0].Ints, err)
		}

		want, rangeErr := strconv.ParseInt(strings.Replace(exact.FloatString(3), ".", "", 1), 10, 64)
		rows, err = readAll(source(jobspec.CSV, "v DECIMAL(12,3)"), "v\n"+text)
		if fits := rangeErr == nil && -1e12 < want && want < 1e12; fits != (err == nil) || (fits && rows.Columns[0].Ints[0] != want) {
			t.Fatalf("as DECIMAL: got %v (%v), want %d", rows.Columns[0].Ints, err, want)
		}
	})
}
