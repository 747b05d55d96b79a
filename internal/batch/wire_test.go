package batch

import (
	"errors"
	"testing"

	"pgregory.net/rapid"
)

func TestUnmarshalReplacesTheRowsWithThoseMarshalled(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tb := drawTable(t)
		rows, into := tb.drawRows(t), tb.build(tb.drawRows(t))
		if err := into.Unmarshal(tb.build(rows).Marshal(nil)); err != nil {
			t.Fatal(err)
		}
		tb.check(t, into, rows)
	})
}

func TestBytesOfTheWrongLengthAreMalformed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tb := drawTable(t)
		b := tb.build(tb.drawRows(t))
		wire := b.Marshal(nil)
		for _, wrong := range [][]byte{wire[:rapid.IntRange(0, len(wire)-1).Draw(t, "cut")], append(wire, 0)} {
			if err := b.Unmarshal(wrong); !errors.Is(err, ErrMalformed) {
				t.Fatalf("%d of %d bytes: got %v", len(wrong), len(wire), err)
			}
			tb.check(t, b, nil)
		}
	})
}

func TestContradictoryCountsAreMalformed(t *testing.T) {
	const zero, one, two, huge = "\x00\x00\x00\x00", "\x01\x00\x00\x00", "\x02\x00\x00\x00", "\xff\xff\xff\xff"
	// The layout: rows, times, the times, marks, the marks, nulls, their flags, the ends, the text.
	if err := New(tableOf(String).schema).Unmarshal([]byte(one + zero + zero + zero + one + "x")); err != nil {
		t.Fatalf("the layout has changed: %v", err)
	}
	for name, wire := range map[string]string{
		"more rows than bytes":  huge + zero + zero + zero,
		"more times than bytes": one + huge,
		"fewer times than rows": two + one + zero + zero + zero + zero + zero + zero,
		"more marks than times": one + zero + one + zero + zero + zero + zero,
		"more nulls than rows":  one + zero + zero + two + "\x00\x00" + zero,
		"ends that fall":        two + zero + zero + zero + two + one + "x",
		"an end past the text":  one + zero + zero + zero + huge + "x",
	} {
		if err := New(tableOf(String).schema).Unmarshal([]byte(wire)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func FuzzUnmarshal(f *testing.F) {
	tb := tableOf(String, BigInt, Double)
	tb.timed = true
	f.Add(tb.build(nil).Marshal(nil))
	f.Add(tb.build([]row{{values: []value{{text: "ab"}, {null: true}, double(1)}}, {values: []value{{null: true}, {number: 2}, {}}}}).Marshal(nil))
	f.Fuzz(func(t *testing.T, wire []byte) {
		b := New(tb.schema)
		if err := b.Unmarshal(wire); err != nil {
			return
		}
		copied := New(tb.schema)
		for i := range b.Len() {
			AppendEncoded(copied.Columns, b.EncodeRow(nil, i))
		}
		if got := len(b.Marshal(nil)); got != len(wire) || copied.Len() != b.Len() {
			t.Fatalf("%d bytes became %d, and %d rows %d", len(wire), got, b.Len(), copied.Len())
		}
	})
}
