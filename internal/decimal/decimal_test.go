package decimal

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

// The properties see the same cases on every run; -rapid.seed=0 draws new ones.
func init() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
}

func tenTo(power int) *big.Rat {
	r, _ := new(big.Rat).SetString(fmt.Sprint("1e", power))
	return r
}

func (a Number) rat() *big.Rat {
	r := new(big.Rat).SetInt(a.Unscaled.Big(new(big.Int)))
	return r.Mul(r, tenTo(-a.Scale))
}

func drawNumber(t *rapid.T) Number {
	digits := rapid.OneOf(
		rapid.StringMatching(`-?[0-9]{1,38}`), rapid.StringMatching(`-?[0-9]{20,38}`), rapid.StringMatching(`-?[59]9{0,37}`),
		rapid.StringMatching(`-?[125]0{0,37}`), rapid.StringMatching(`-?(1844674407370955161[5-7]|922337203685477580[7-9])`),
	).Draw(t, "digits")
	z, _ := new(big.Int).SetString(digits, 10)
	unscaled, ok := OfBig(z)
	if !ok || unscaled.Big(new(big.Int)).Cmp(z) != 0 {
		t.Fatalf("%s became %v, %v", digits, unscaled, ok)
	}
	return Number{unscaled, rapid.IntRange(0, MaxPrecision).Draw(t, "scale")}
}

// rounded is the model: an exact value at a scale, or nil if that has too many digits.
func rounded(exact *big.Rat, scale int, rounding Rounding) *big.Int {
	scaled := new(big.Rat).Mul(exact, tenTo(scale))
	if rounding == HalfUp {
		scaled.Add(scaled, big.NewRat(int64(scaled.Sign()), 2))
	}
	whole := new(big.Int).Quo(scaled.Num(), scaled.Denom())
	if !scaled.IsInt() && (rounding == Floor && scaled.Sign() < 0 || rounding == Ceiling && scaled.Sign() > 0) {
		whole.Add(whole, big.NewInt(int64(scaled.Sign())))
	}
	if whole.CmpAbs(tenTo(MaxPrecision).Num()) >= 0 {
		return nil
	}
	return whole
}

func agrees(got Int, ok bool, want *big.Int) bool {
	return ok == (want != nil) && (!ok || got.Big(new(big.Int)).Cmp(want) == 0)
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	remainder := func(z, a, b *big.Rat) *big.Rat {
		z.Quo(a, b)
		z.SetInt(new(big.Int).Quo(z.Num(), z.Denom()))
		return z.Sub(a, z.Mul(z, b))
	}
	operations := []struct {
		name  string
		fast  func(a, b Number, scale int) (Int, bool)
		exact func(z, a, b *big.Rat) *big.Rat
	}{
		{"+", Number.Add, (*big.Rat).Add}, {"-", Number.Sub, (*big.Rat).Sub}, {"*", Number.Mul, (*big.Rat).Mul},
		{"/", Number.Div, (*big.Rat).Quo}, {"%", Number.Rem, remainder},
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b, scale := drawNumber(t), drawNumber(t), rapid.IntRange(0, MaxPrecision).Draw(t, "result")
		for _, op := range operations {
			var want *big.Int
			if b.Unscaled.Sign() != 0 || op.name != "/" && op.name != "%" {
				want = rounded(op.exact(new(big.Rat), a.rat(), b.rat()), scale, HalfUp)
			}
			if got, ok := op.fast(a, b, scale); !agrees(got, ok, want) {
				t.Fatalf("%s %s %s: got %s, %v, want %v", a.rat(), op.name, b.rat(), got.Append(nil, 0), ok, want)
			}
		}
		if got := a.Compare(b); got != a.rat().Cmp(b.rat()) {
			t.Fatalf("%s against %s: got %d", a.rat(), b.rat(), got)
		}
	})
}

func TestConversionsAgreeWithFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, scale := drawNumber(t), rapid.IntRange(-45, 45).Draw(t, "result")
		for _, rounding := range []Rounding{HalfUp, Down, Floor, Ceiling} {
			if got, ok := a.Rescale(scale, rounding); !agrees(got, ok, rounded(a.rat(), scale, rounding)) {
				t.Fatalf("%s with rounding %d: got %s, %v", a.rat(), rounding, got.Append(nil, 0), ok)
			}
		}
		if got := string(a.Unscaled.Append(nil, a.Scale)); got != a.rat().FloatString(a.Scale) {
			t.Fatalf("%s is written %s", a.rat(), got)
		}
		if want, _ := a.rat().Float64(); a.Unscaled.Float(a.Scale) != want {
			t.Fatalf("%s became %v", a.rat(), a.Unscaled.Float(a.Scale))
		}
		z := a.Unscaled.Big(new(big.Int))
		if got, ok := a.Unscaled.Int64(); ok != z.IsInt64() || ok && (got != z.Int64() || Of(got) != a.Unscaled) {
			t.Fatalf("%s was narrowed to %d, %v", z, got, ok)
		}
		if digits := len(z.Abs(z).String()); !a.Unscaled.Fits(digits) || z.Sign() != 0 && a.Unscaled.Fits(digits-1) {
			t.Fatalf("%s does not take just %d digits", z, digits)
		}
	})
}

func TestParseAgreesWithFractions(t *testing.T) {
	texts := rapid.StringMatching(`[-+]?(0{0,90}[0-9]{1,45}\.?|[0-9]{0,20}\.[0-9]{1,90}|9{38}\.[45]9*)([eE][-+]?[0-9]{1,2})?`)
	rapid.Check(t, func(t *rapid.T) {
		text, scale := texts.Draw(t, "text"), rapid.IntRange(0, MaxPrecision).Draw(t, "scale")
		exact, _ := new(big.Rat).SetString(text)
		if got, err := Parse([]byte(text), scale); errors.Is(err, ErrSyntax) || !agrees(got, err == nil, rounded(exact, scale, HalfUp)) {
			t.Fatalf("got %s, %v", got.Append(nil, 0), err)
		}
	})
}

func TestParseAtItsLimits(t *testing.T) {
	for want, texts := range map[error][]string{
		ErrSyntax: {"", "-", ".", "e1", "1e", "1e+", "1.2.3", " 1", "1_0", "--1", "NaN", "0x1"},
		ErrRange:  {"1e99999999999999999999"},
		nil:       {"1e-99999999999999999999", "0e99999999999999999999"},
	} {
		for _, text := range texts {
			if got, err := Parse([]byte(text), 2); !errors.Is(err, want) || got.Sign() != 0 {
				t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
			}
		}
	}
}

func TestAFloatIsRoundedAsItIsWritten(t *testing.T) {
	if got, ok := OfFloat(-1.005, 2); got != Of(-101) || !ok {
		t.Errorf("got %v, %v", got, ok)
	}
	for _, value := range []float64{math.NaN(), math.Inf(1), 1e36} {
		if got, ok := OfFloat(value, 2); ok {
			t.Errorf("%v became %v", value, got)
		}
	}
}

func TestTheEncodingIsAStoredFormat(t *testing.T) {
	value, encoded := Int{Hi: -2, Lo: 258}, make([]byte, Size)
	if value.Put(encoded); string(encoded) != "\x02\x01\x00\x00\x00\x00\x00\x00\xfe\xff\xff\xff\xff\xff\xff\xff" || Read(encoded) != value {
		t.Errorf("got %q, which reads as %v", encoded, Read(encoded))
	}
}
