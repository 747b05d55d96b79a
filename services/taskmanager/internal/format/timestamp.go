package format

import (
	"errors"
	"time"

	"github.com/neap-stream/neap/internal/timefmt"
)

var (
	errNotTimestamp = errors.New("write it like 2001-01-31T23:59:00Z or 2001-01-31 23:59:00 or as epoch milliseconds, " +
		"or give the column a FORMAT such as 'd MMM yyyy HH:mm'")
	errNoSuchTime  = errors.New("there is no such date or time; without a FORMAT the order is year, month, day, on a 24-hour clock")
	errUnknownZone = errors.New("only a 24-hour time and then Z, UTC or an offset like +01:00 may follow the date; " +
		"for anything else give the column a FORMAT, and the source a time-zone")
)

func startsWithYear(text []byte) bool {
	if len(text) <= 4 || (text[4] != '-' && text[4] != '/') {
		return false
	}
	year, _ := cutDigits(text)
	return len(year) == 4
}

// parseDateTime applies the zone to text that names none.
func parseDateTime(text []byte, zone *time.Location) (int64, error) {
	in, separator := timeText{rest: text}, text[4]
	year := in.number(4, 4)
	in.expect(separator)
	month := time.Month(in.number(1, 2))
	in.expect(separator)
	day := in.number(1, 2)

	var hour, minute, second, millis int
	if in.skip('T') || in.skip(' ') || in.skip('t') {
		hour = in.number(1, 2)
		in.expect(':')
		minute = in.number(2, 2)
		if in.skip(':') {
			second, millis = in.number(2, 2), in.fraction()
		}
	} else if len(in.rest) > 0 {
		return 0, errNotTimestamp
	}
	if in.failed {
		return 0, errNotTimestamp
	}
	if len(in.rest) > 0 {
		zone = nil
	}
	offset := in.zoneOffset()
	if in.failed || len(in.rest) > 0 {
		return 0, errUnknownZone
	}
	if second == 60 && minute == (59+offset%60+60)%60 { // Epoch time has no leap seconds.
		second, millis = 59, 999
	}
	at := time.Date(year, month, day, hour, minute, second, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || (day > 28 && at.Day() != day) || hour > 23 || minute > 59 || second > 59 {
		return 0, errNoSuchTime
	}
	return timefmt.FromWall(at.UnixMilli()+int64(millis), zone) - int64(offset)*time.Minute.Milliseconds(), nil
}

// timeText remembers a mismatch, so callers check once for several steps.
type timeText struct {
	rest   []byte
	failed bool
}

func (t *timeText) skip(c byte) bool {
	found := len(t.rest) > 0 && t.rest[0] == c
	if found {
		t.rest = t.rest[1:]
	}
	return found
}

func (t *timeText) expect(c byte) { t.failed = !t.skip(c) || t.failed }

func (t *timeText) number(fewestDigits, mostDigits int) (value int) {
	n := 0
	for ; n < mostDigits && n < len(t.rest) && isDigit(t.rest[n]); n++ {
		value = 10*value + int(t.rest[n]-'0')
	}
	t.rest, t.failed = t.rest[n:], t.failed || n < fewestDigits
	return value
}

// fraction reads an optional fraction of a second, as milliseconds.
func (t *timeText) fraction() (millis int) {
	if !t.skip('.') && !t.skip(',') {
		return 0
	}
	before := len(t.rest)
	millis = t.number(1, 3)
	millis *= int(powersOfTen[3-(before-len(t.rest))])
	_, t.rest = cutDigits(t.rest)
	return millis
}

// zoneOffset reads an optional zone, as minutes east of UTC.
func (t *timeText) zoneOffset() int {
	t.skip(' ')
	switch string(t.rest) {
	case "", "Z", "z", "UTC", "GMT":
		t.rest = nil
		return 0
	}
	sign := -1
	if !t.skip('-') {
		t.expect('+')
		sign = 1
	}
	hours, minutes := t.number(2, 2), 0
	if t.skip(':') || len(t.rest) > 0 {
		minutes = t.number(2, 2)
	}
	t.failed = t.failed || hours > 23 || minutes > 59
	return sign * (60*hours + minutes)
}
