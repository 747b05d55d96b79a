package format

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-faster/jx"

	"github.com/neap-stream/neap/internal/decimal"
)

func wantText(t *testing.T, got []byte, want string) {
	t.Helper()
	if string(got) != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func sampleInts() []int64 {
	r, values := rand.New(rand.NewPCG(1, 2)), []int64{math.MinInt64, math.MaxInt64, earliestTimestamp, earliestTimestamp - 1, latestTimestamp, latestTimestamp + 1}
	for _, power := range powersOfTen {
		values = append(values, int64(power)-1, int64(power), int64(power)+1, -int64(power))
	}
	for range 20_000 {
		values = append(values, int64(r.Uint64())>>r.IntN(64))
	}
	return values
}

func TestEachHalfOfEightDigitsIsExact(t *testing.T) {
	for n := range uint64(1e4) {
		for _, whole := range []uint64{n, n * 1e4, n*1e4 + 9999} {
			wantText(t, appendUint(nil, whole), strconv.FormatUint(whole, 10))
			if got := valueOfDigits(eightDigits(whole)); got != whole {
				t.Fatalf("%d reads back as %d", whole, got)
			}
		}
	}
}

func TestNumbersAreWrittenAsTheLibrariesDo(t *testing.T) {
	for i, n := range sampleInts() {
		wantText(t, appendInt([]byte("x"), n), "x"+strconv.FormatInt(n, 10))
		scale := i % (int64Digits + 1)
		wantText(t, appendScaled(nil, n, scale), string(decimal.Of(n).Append(nil, scale)))
		near := float64(n) / float64(powersOfTen[i%9])
		for _, value := range []float64{near, -near, math.Nextafter(near, 1)} {
			want := strconv.FormatFloat(value, 'f', -1, 64)
			if !strings.Contains(want, ".") {
				want += ".0"
			}
			if value == 0 || math.Abs(value) >= 1e-6 {
				wantText(t, appendDouble(nil, value), want)
			}
		}
	}
}

func TestTimestampsAreWrittenAsTheLibraryDoes(t *testing.T) {
	for _, n := range sampleInts() {
		for _, millis := range []int64{n, n / 1000 * 1000} {
			want := time.UnixMilli(millis).UTC().Format("2006-01-02T15:04:05.000Z")
			wantText(t, appendTimestamp(nil, millis), strings.Replace(want, ".000Z", "Z", 1))
		}
	}
}

func TestEveryByteIsEscapedOrQuotedInEveryPlace(t *testing.T) {
	for length := 1; length < 20; length++ {
		for at := range length {
			for c := range 256 {
				text := bytes.Repeat([]byte{"#\xa2]-"[length%4]}, length)
				text[at] = byte(c)
				var want jx.Writer
				want.ByteStr(text)
				wantText(t, appendJSONString(nil, text), string(want.Buf))
				if needsCSVQuotes(text) != (text[0] <= ' ' || bytes.ContainsAny(text, ",\"\r\n")) {
					t.Fatalf("%q is quoted wrongly", text)
				}
			}
		}
	}
}
