package batch

import (
	"bytes"
	"math"
	"testing"

	"pgregory.net/rapid"
)

func tableOf(kinds ...Kind) (tb table) {
	for _, kind := range kinds {
		tb.schema = append(tb.schema, Field{Type: Type{Kind: kind}})
	}
	return tb
}

func double(f float64) value { return value{number: int64(math.Float64bits(f))} }

func TestEncodedRowsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tb := drawTable(t)
		tb.timed = false
		rows := tb.drawRows(t)
		from, to := tb.build(rows), New(tb.schema)
		for i := range rows {
			AppendEncoded(to.Columns, from.EncodeRow([]byte("before"), i)[len("before"):])
		}
		tb.check(t, to, rows)
	})
}

func TestTheRowEncodingIsAStoredFormat(t *testing.T) {
	b := tableOf(BigInt, String, Double, Boolean).
		build([]row{{values: []value{{number: 258}, {text: "hi"}, double(2), {null: true}}}})
	const want = "\x01\x02\x01\x00\x00\x00\x00\x00\x00" + "\x01\x02hi" + "\x01\x00\x00\x00\x00\x00\x00\x00\x40" + "\x00"
	if got := b.EncodeRow(nil, 0); string(got) != want {
		t.Errorf("the row is %q, want %q", got, want)
	}
	if got := EncodeKey(nil, b.Columns[:4], 0); string(got) != want {
		t.Errorf("the key is %q, want %q", got, want)
	}
}

func TestKeysAreEqualExactlyWhenTheirValuesAre(t *testing.T) {
	null := value{null: true}
	for name, c := range map[string]struct {
		a, b  []value
		equal bool
	}{
		"the two zeros":        {[]value{double(0), {}, {}}, []value{double(math.Copysign(0, -1)), {}, {}}, true},
		"two NaNs":             {[]value{double(math.NaN()), {}, {}}, []value{{number: -1}, {}, {}}, true},
		"NULLs":                {[]value{null, null, null}, []value{null, null, null}, true},
		"NULL and zero":        {[]value{null, {}, {}}, []value{double(0), {}, {}}, false},
		"NULL and empty":       {[]value{{}, null, {}}, []value{{}, {}, {}}, false},
		"opposite signs":       {[]value{double(1), {}, {}}, []value{double(-1), {}, {}}, false},
		"text split elsewhere": {[]value{{}, {text: "a\x01"}, {text: "b"}}, []value{{}, {text: "a"}, {text: "\x01b"}}, false},
	} {
		b := tableOf(Double, String, String).build([]row{{values: c.a}, {values: c.b}})
		if got := bytes.Equal(EncodeKey(nil, b.Columns, 0), EncodeKey(nil, b.Columns, 1)); got != c.equal {
			t.Errorf("%s: equal is %v, want %v", name, got, c.equal)
		}
	}
}
