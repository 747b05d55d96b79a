package postgres

import (
	"math"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
)

func integer(kind batch.Kind, value int64) batch.Column {
	c := batch.Column{Type: batch.Type{Kind: kind}}
	c.AppendInt(value)
	return c
}

func instant(year, milliseconds int) batch.Column {
	return integer(batch.Timestamp, time.Date(year, time.February, 3, 4, 5, 6, milliseconds*1e6, time.UTC).UnixMilli())
}

func double(value float64) batch.Column {
	c := batch.Column{Type: batch.Type{Kind: batch.Double}}
	c.AppendFloat(value)
	return c
}

func exact(precision, scale int, unscaled int64) batch.Column {
	c := batch.Column{Type: batch.Type{Kind: batch.Decimal, Precision: precision, Scale: scale}}
	c.AppendDecimal(decimal.Of(unscaled))
	return c
}

func octets(kind batch.Kind, value string) batch.Column {
	c := batch.Column{Type: batch.Type{Kind: kind}}
	c.AppendBytes([]byte(value))
	return c
}

func text(value string) batch.Column { return octets(batch.String, value) }

func null(kind batch.Kind) batch.Column {
	c := batch.Column{Type: batch.Type{Kind: kind}}
	c.AppendNull()
	return c
}

func TestFieldsKeepTheirStoredForm(t *testing.T) {
	for want, value := range map[string]batch.Column{
		`\N`:                         null(batch.String),
		`true`:                       integer(batch.Boolean, 1),
		`-9223372036854775808`:       integer(batch.BigInt, math.MinInt64),
		`5e-324`:                     double(math.SmallestNonzeroFloat64),
		`Infinity`:                   double(math.Inf(1)),
		`-Infinity`:                  double(math.Inf(-1)),
		`NaN`:                        double(math.NaN()),
		`-0.05`:                      exact(38, 2, -5),
		``:                           text(""),
		`\\N\t\n\r\\.é"`:             text("\\N\t\n\r\\.é\""),
		`\\x00ff`:                    octets(batch.Bytes, "\x00\xff"),
		`2026-02-03 04:05:06.12+00`:  instant(2026, 120),
		`1969-02-03 04:05:06.001+00`: instant(1969, 1),
		`0099-02-03 04:05:06+00`:     instant(99, 0),
		`0001-02-03 04:05:06+00 BC`:  instant(0, 0),
		`12345-02-03 04:05:06+00`:    instant(12345, 0),
	} {
		if got := appendField(nil, &value, 0); string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRecordsBecomeAnArrayForEachColumn(t *testing.T) {
	var records [][]byte
	for _, row := range [][]batch.Column{
		{text("NULL"), text("")},
		{null(batch.String), text("a\tb\nc\r")},
		{text(`\N`), text(`{"\t",}`)},
	} {
		records = append(records, appendRecord(nil, row, 0))
	}
	got := arraysOf(records, 2)
	for i, want := range []string{`{"NULL",NULL,"\\N"}`, "{\"\",\"a\tb\nc\r\"," + `"{\"\\t\",}"}`} {
		if string(got[i]) != want {
			t.Errorf("got %q, want %q", got[i], want)
		}
	}
}
