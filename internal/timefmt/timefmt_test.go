package timefmt_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/neap-stream/neap/internal/timefmt"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func instant(text string) int64 { return must(time.Parse(time.RFC3339, text)).UnixMilli() }

func wantError(t *testing.T, input string, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: got error %v, want one with %q", input, err, want)
	}
}

func TestAppend(t *testing.T) {
	for _, c := range []struct{ pattern, zone, want string }{
		{"yyyy-MM-dd HH:mm:ss.SSS", "UTC", "2001-02-03 00:05:06.078"},
		{"M/d/yy h:mm a", "UTC", "2/3/01 12:05 AM"},
		{"EEE EEEE MMM MMMM DDD Q", "UTC", "Sat Saturday Feb February 034 1"},
		{"S SS SSSSSS", "UTC", "0 07 078000"},
		{"X XX XXX x xxx Z z", "UTC", "Z Z Z +00 +00:00 +0000 UTC"},
		{"HH:mm X XX XXX", "Asia/Kolkata", "05:35 +0530 +0530 +05:30"},
		{"d h a X z", "America/New_York", "2 7 PM -05 EST"},
		{"h 'o''clock' '' yyyy年[ d]", "+02:00", "2 o'clock ' 2001年 3"},
	} {
		got := must(timefmt.Compile(c.pattern)).Append(nil, instant("2001-02-03T00:05:06.078Z"), must(timefmt.LoadZone(c.zone)))
		if string(got) != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.pattern, c.zone, got, c.want)
		}
	}
}

func TestParse(t *testing.T) {
	berlin := must(timefmt.LoadZone("Europe/Berlin"))
	for _, c := range []struct{ pattern, text, want string }{
		{"dd/MM/yyyy", "3/4/2001", "2001-04-03T00:00:00+02:00"},
		{"M/d/yy h:mm a", "12/31/99 12:30 am", "2099-12-31T00:30:00+01:00"},
		{"yyyyMMddHHmmssSSS", "20010203040506789", "2001-02-03T04:05:06.789+01:00"},
		{"yyyyMMdd Hmm", "20010203 905", "2001-02-03T09:05:00+01:00"},
		{"EEE, d MMM yyyy HH:mm:ss z", "sat, 3 FEBRUARY 2001 04:05:06 GMT", "2001-02-03T04:05:06Z"},
		{"yyyy-MM-dd'T'HH:mm:ss.SSSXXX", "2001-02-03T04:05:06.1239-0330", "2001-02-03T04:05:06.123-03:30"},
		{"yyyy-MM-dd[ HH:mm[:ss]]", "2001-02-03 04:05", "2001-02-03T04:05:00+01:00"},
		{"yyyy-DDD", "2000-366", "2000-12-31T00:00:00+01:00"},
		{"yyyy-'Q'Q", "2000-Q4", "2000-10-01T00:00:00+02:00"},
		{"yyyy-MM-dd HH:mm", "2021-03-28 02:30", "2021-03-28T02:30:00+01:00"},
		{"yyyy-MM-dd HH:mm", "2021-03-28 03:00", "2021-03-28T03:00:00+02:00"},
		{"yyyy-MM-dd HH:mm", "2021-10-31 02:30", "2021-10-31T02:30:00+02:00"},
		{"yyyy-MM-dd HH:mm", "2021-10-31 03:00", "2021-10-31T03:00:00+01:00"},
	} {
		if got, err := must(timefmt.Compile(c.pattern)).Parse([]byte(c.text), berlin); err != nil || got != instant(c.want) {
			t.Errorf("%q as %s: got %v, %v; want %s", c.text, c.pattern, time.UnixMilli(got).UTC(), err, c.want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{"dd/MM/yyyy", "31/02/2001", "February 2001 has no day 31"},
		{"dd/MM/yyyy", "01/13/2001", `the month (1 to 12) at "13/2001"`},
		{"dd/MM/yyyy", "01/02/01", "the year as yyyy"},
		{"dd/MM/yy", "01/02/2001", "the year as yy"},
		{"dd/MM/yyyy", "01/02/2001 10:00", `the end at " 10:00"`},
		{"dd/MM/yyyy", "", "at the end"},
		{"yyyyMMdd", "2001111", "the day"},
		{"yyyy-DDD", "2001-366", "2001 has no day 366"},
		{"EEE yyyy-MM-dd", "Mon 2001-02-03", "is a Saturday"},
		{"yyyy HH a", "2001 03 PM", "disagrees with AM or PM"},
		{"yyyy hh:mm", "2001 03:00", "write HH"},
		{"yyyy z", "2001 CST", "ambiguous"},
		{"yyyy X", "2001 +19", "an offset"},
		{"HH:mm", "03:00", "no year"},
	} {
		_, err := must(timefmt.Compile(c.pattern)).Parse([]byte(c.text), nil)
		wantError(t, c.text, err, c.want)
	}
}

func TestCompileNamesTheRemedy(t *testing.T) {
	for pattern, want := range map[string]string{
		"YYYY-MM-dd": "write yyyy", "yyyy-MM-DD": "write dd", "DD/MM/yyyy": "write dd", "yyyy-mm-dd HH:mm": "write MM",
		"dd/mm/yyyy": "write MM", "yyyy-MM-dd HH:MM:ss": "write mm", "HH:mm:SS": "write ss", "%Y-%m-%d": "strftime",
		"yyyy-MM-ddTHH": "in quotes", "yyyy 'at": "not closed", "yyyy[": "not closed", "]": "closes no", "": "empty",
		"ss.sss": "SSS", "dddd": "EEEE", "MMMMM": "write MMMM",
	} {
		_, err := timefmt.Compile(pattern)
		wantError(t, pattern, err, want)
	}
	for _, pattern := range []string{"mm", "mm:ss", "HH:mm dd/MM/yyyy", "HH MM/dd", "EEE MMM d HH:mm yyyy", "yyyy DD"} {
		if _, err := timefmt.Compile(pattern); err != nil {
			t.Error(err)
		}
	}
}

func TestLoadZone(t *testing.T) {
	for name, want := range map[string]int{"utc": 0, "Z": 0, "+02:00": 7200, "-0330": -12600, "GMT-8": -28800, "Asia/Tokyo": 32400} {
		if _, got := time.Unix(0, 0).In(must(timefmt.LoadZone(name))).Zone(); got != want {
			t.Errorf("%s: got offset %d, want %d", name, got, want)
		}
	}
	for _, name := range []string{"", "Local", "localtime", "Mars/Olympus", "+25:00", "+02:60"} {
		_, err := timefmt.LoadZone(name)
		wantError(t, name, err, "Europe/Berlin")
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	zone := must(timefmt.LoadZone("America/St_Johns"))
	rapid.Check(t, func(t *rapid.T) {
		p := must(timefmt.Compile(rapid.SampledFrom([]string{
			"yyyyMMddHHmmssSSSX", "EEEE, MMMM d, yyyy h:m:s.SSSSSS a XXX", "yyyy DDD Q H:mm:ss.SSS Z",
		}).Draw(t, "pattern")))
		millis := rapid.Int64Range(-1e12, 2e14).Draw(t, "millis")
		text := p.Append(nil, millis, zone)
		if got, err := p.Parse(text, nil); err != nil || got != millis {
			t.Fatalf("%s: got %d, %v", text, got, err)
		}
	})
}

func TestNothingIsAllocated(t *testing.T) {
	p, zone := must(timefmt.Compile("EEE d MMM yyyy h:mm[:ss.SSS] a")), must(timefmt.LoadZone("Europe/Berlin"))
	text := make([]byte, 0, 64)
	if n := testing.AllocsPerRun(10, func() { must(p.Parse(p.Append(text, 1e12, zone), zone)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}
