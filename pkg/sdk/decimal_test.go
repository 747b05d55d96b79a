package sdk_test

import (
	"encoding/json"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/pkg/sdk"
)

func dec(text string) sdk.Decimal {
	d, err := sdk.ParseDecimal(text)
	if err != nil {
		panic(err)
	}
	return d
}

var decimalTexts = rapid.OneOf(
	rapid.StringMatching(`-?[0-9]{1,4}(\.[059]{0,3})?`),
	rapid.StringMatching(`[-+]?[0-9]{1,25}(\.[0-9]{1,22})?(e-?[0-9])?`),
	rapid.StringMatching(`-?922337203685477580\.?[6789]`),
)

func TestDecimalsAgreeWithRationals(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func() (sdk.Decimal, *big.Rat) {
			text := decimalTexts.Draw(t, "number")
			r, _ := new(big.Rat).SetString(text)
			var d sdk.Decimal
			if err := d.UnmarshalText([]byte(text)); err != nil || d != dec(text) {
				t.Fatalf("%s is unmarshalled as %s, %v", text, d, err)
			}
			return d, r
		}
		same := func(what string, got sdk.Decimal, want *big.Rat, places int) {
			text := want.FloatString(places) // This too rounds a half away from zero.
			exact, _ := new(big.Rat).SetString(text)
			if printed, _ := new(big.Rat).SetString(got.String()); printed.Cmp(exact) != 0 || got != dec(text) {
				t.Fatalf("the %s is %#v, want %s", what, got, text)
			}
		}
		for range 10 {
			a, x := draw()
			b, y := draw()
			places := rapid.IntRange(0, 20).Draw(t, "places")
			same("sum", a.Add(b), new(big.Rat).Add(x, y), 70)
			same("difference", a.Sub(b), new(big.Rat).Sub(x, y), 70)
			same("product", a.Mul(b), new(big.Rat).Mul(x, y), 70)
			same("rounding", a.Round(places), x, places)
			same("rounding to hundreds", a.Round(-2).Mul(sdk.NewDecimal(1, 2)), new(big.Rat).Quo(x, big.NewRat(100, 1)), 0)
			if y.Sign() != 0 {
				same("quotient", a.Div(b, places), new(big.Rat).Quo(x, y), places)
			}
			if float, _ := x.Float64(); a.Compare(b) != x.Cmp(y) || a.Sign() != x.Sign() || a.Float64() != float {
				t.Fatalf("%s has sign %d, is near %v, and compares to %s as %d", a, a.Sign(), a.Float64(), b, a.Compare(b))
			}
		}
	})
}

func TestDecimalText(t *testing.T) {
	for _, bad := range []string{"", ".", "-", "1.2.3", "1,5", " 1", "1_0", "0x10", ".-5", "1e", "1e9999", "NaN", "--1"} {
		if _, err := sdk.ParseDecimal(bad); err == nil || new(sdk.Decimal).UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q is taken for a number", bad)
		}
	}
	var got []sdk.Decimal
	if err := json.Unmarshal([]byte(`[12.50, "-0.010", 1e3, null]`), &got); err != nil {
		t.Fatal(err)
	}
	if text, _ := json.Marshal(got); string(text) != `["12.5","-0.01","1000","0"]` {
		t.Errorf("got %s", text)
	}
}
