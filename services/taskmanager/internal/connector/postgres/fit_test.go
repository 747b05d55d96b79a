package postgres

import (
	"math"
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/batch"
)

func plain(name string) *column { return &column{Type: name, Modifier: -1} }

func varchar(length int32) *column {
	return &column{Type: "varchar", Modifier: length + modifierHeader}
}

func numeric(precision, scale int32) *column {
	return &column{Type: "numeric", Modifier: (precision<<16 | scale&0x7ff) + modifierHeader}
}

func TestTypesThatWouldLoseDataDoNotFit(t *testing.T) {
	for _, c := range []struct {
		value batch.Column
		into  *column
	}{
		{double(1), plain("int8")}, {double(1), plain("float4")}, {double(1), numeric(30, 10)},
		{exact(12, 2, 0), numeric(12, 0)}, {exact(12, 2, 0), plain("int8")}, {exact(4, 2, 0), plain("float4")},
		{integer(batch.BigInt, 0), numeric(10, -2)}, {integer(batch.BigInt, 0), plain("bool")}, {integer(batch.Boolean, 0), plain("int4")},
		{instant(2026, 0), plain("date")}, {instant(2026, 0), plain("text")}, {instant(2026, 0), &column{Type: "timestamptz", Modifier: 2}},
		{text(""), plain("int4")}, {text(""), plain("bytea")}, {text(""), plain("name")}, {octets(batch.Bytes, ""), plain("text")},
	} {
		if _, fits := fit(c.value.Type, c.into); fits {
			t.Errorf("%s fits %s with the modifier %d", c.value.Type, c.into.Type, c.into.Modifier)
		}
	}
}

func TestValuesAreJudgedAsTheirColumnWould(t *testing.T) {
	mood := &column{Type: "mood", Labels: []string{"happy", "sad"}}
	for _, c := range []struct {
		value     batch.Column
		into      *column
		objection string
	}{
		{integer(batch.BigInt, math.MinInt16), plain("int2"), ""},
		{integer(batch.BigInt, math.MinInt16-1), plain("int2"), "out of range"},
		{integer(batch.BigInt, math.MaxInt32), plain("int4"), ""},
		{integer(batch.BigInt, math.MaxInt32+1), plain("int4"), "out of range"},
		{integer(batch.BigInt, 999), numeric(5, 2), ""},
		{integer(batch.BigInt, -1000), numeric(5, 2), "too many digits"},
		{integer(batch.BigInt, 1e15-1), plain("float8"), ""},
		{integer(batch.BigInt, 1<<53+1), plain("float8"), "might be rounded"},
		{integer(batch.BigInt, -12), varchar(3), ""},
		{integer(batch.BigInt, -123), varchar(3), "too long"},
		{exact(38, 2, 99999), numeric(6, 3), ""},
		{exact(38, 2, 100000), numeric(6, 3), "too many digits"},
		{exact(38, 2, math.MaxInt64), numeric(1000, 2), ""},
		{exact(5, 2, 0), numeric(2, 5), ""},
		{exact(5, 2, 1), numeric(2, 5), "too many digits"},
		{exact(38, 0, 7), plain("int8"), ""},
		{double(0.1), plain("numeric"), ""},
		{instant(0, 0), &column{Type: "timestamp", Modifier: 3}, ""},
		{instant(300000, 0), plain("timestamptz"), "out of range"},
		{text("ééé"), varchar(3), ""},
		{text("a "), varchar(1), "too long"},
		{text("a\x00"), plain("text"), "NUL"},
		{text("\xff"), plain("text"), "not UTF-8"},
		{text(`"\u0000"`), plain("json"), ""},
		{text(`{`), plain("json"), "not JSON"},
		{text(`"\\u0000 \uD83D\ude00 \u00e9"`), plain("jsonb"), ""},
		{text(`"\\\u0000"`), plain("jsonb"), `cannot store \u0000`},
		{text(`"\ud83d x"`), plain("jsonb"), `cannot store \ud83d`},
		{text("A0EEBC99-9c0b-4ef8-bb6d-6bb9bd380a11"), plain("uuid"), ""},
		{text("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1"), plain("uuid"), "not a UUID"},
		{text("2024-02-29"), plain("date"), ""},
		{text("02/03/2024"), plain("date"), "not a date"},
		{text("sad"), mood, ""},
		{text("hapy"), mood, `did you mean "happy"?`},
	} {
		admit, fits := fit(c.value.Type, c.into)
		got := gate{admit: admit}.objection(&c.value, 0)
		if !fits || !strings.Contains(got, c.objection) || (got == "") != (c.objection == "") {
			t.Errorf("%s into %s: fits is %t and the objection %q, want %q", show(&c.value, 0), c.into.Type, fits, got, c.objection)
		}
	}
}
