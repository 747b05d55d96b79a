package batch

import (
	"bytes"
	"math"
	"testing"
)

func TestOrderedEncodingsSortLikeTheirValues(t *testing.T) {
	for typ, rising := range map[Type][]value{
		{Kind: BigInt}: {{number: math.MinInt64}, {number: -256}, {number: -1}, {}, {number: 1}, {number: 256}, {number: math.MaxInt64}},
		wideType:       {{high: -2}, {high: -1}, {high: -1, number: -1}, {}, {number: 1}, {number: -1}, {high: 1}},
		{Kind: Double}: {
			double(math.Inf(-1)), double(-2), double(-1), double(math.Copysign(0, -1)), double(0), double(5e-324), double(1), double(math.Inf(1)),
			{number: -1}, // A NaN with its sign set.
		},
		{Kind: Bytes}: {{}, {text: "\x00"}, {text: "\x00\x00"}, {text: "\x00\xff"}, {text: "\x01"}, {text: "a"}, {text: "a\x00"}, {text: "ab"}, {text: "é"}},
	} {
		c := Column{Type: typ}
		for _, v := range rising {
			appendValue(&c, v)
		}
		for high := range rising {
			for low := range high {
				a, b := c.EncodeOrdered(nil, low), c.EncodeOrdered(nil, high)
				if bytes.Compare(a, b) >= 0 || bytes.HasPrefix(b, a) {
					t.Errorf("%s: %+v is %x and %+v is %x", typ, rising[low], a, rising[high], b)
				}
			}
		}
	}
}

func TestTheOrderedEncodingIsAStoredFormat(t *testing.T) {
	tb := tableOf(BigInt, String, Double)
	tb.schema = append(tb.schema, Field{Type: wideType})
	var got []byte
	for _, c := range tb.build([]row{{values: []value{{number: 258}, {text: "h\x00"}, double(2), {high: 1, number: 2}}}}).Columns {
		got = c.EncodeOrdered(got, 0)
	}
	const zeros = "\x00\x00\x00\x00\x00\x00"
	if want := "\x80" + zeros[1:] + "\x01\x02" + "h\x00\xff\x00\x00" + "\xc0\x00" + zeros + "\x80" + zeros + "\x01\x00" + zeros + "\x02"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
