package timefmt_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/neap-stream/neap/internal/timefmt"
)

// FuzzPattern holds that any pattern is refused or writes any instant, and that its two ways of reading agree on any text.
func FuzzPattern(f *testing.F) {
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2001-02-03T04:05:06.789+05:30", int64(0))
	f.Add("EEEE, MMMM d, yy h:m a Z", "Monday, March 5, 01 1:2 PM -0330", int64(-1e12))
	f.Add("yyyyDDD Q ''H", "2000366 4 '23", int64(1<<63-1))
	zone := must(timefmt.LoadZone("America/St_Johns"))
	f.Fuzz(func(t *testing.T, pattern, text string, millis int64) {
		p, err := timefmt.Compile(pattern)
		if err != nil {
			return
		}
		written := p.Append(nil, millis, zone)
		if !bytes.HasSuffix(p.Append([]byte("x"), millis, zone), written) {
			t.Fatal("what is written depends on what precedes it")
		}
		if p.CheckReadable() != nil {
			return
		}
		for _, text := range [][]byte{[]byte(text), written} {
			parsed, err := p.Parse(text, zone)
			if matched, ok := p.Match(text, zone); ok != (err == nil) || ok && matched != parsed {
				t.Fatalf("%q: Parse gives %d (%v), and Match %d (%v)", text, parsed, err, matched, ok)
			}
			if year := time.UnixMilli(parsed).UTC().Year(); err == nil && (year < -1 || year > 10000) {
				t.Fatalf("%q is in the year %d", text, year)
			}
		}
	})
}
