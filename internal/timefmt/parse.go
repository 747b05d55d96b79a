package timefmt

import (
	"errors"
	"fmt"
	"time"
)

var (
	halfDays   = []string{"AM", "PM"}
	weekdays   = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
	monthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	utcNames = []string{"UTC", "GMT", "Z"}
)

var numbers = [fieldCount]struct {
	name              string
	digits, low, high int
}{
	year: {"year", 4, 0, 9999}, quarter: {"quarter", 1, 1, 4}, month: {"month", 2, 1, 12}, day: {"day", 2, 1, 31},
	dayOfYear: {"day of the year", 3, 1, 366}, hour: {"hour", 2, 0, 23}, hour12: {"hour", 2, 1, 12},
	minute: {"minute", 2, 0, 59}, second: {"second", 2, 0, 59}, fraction: {"fraction of a second", 9, 0, 999},
}

// reading is the progress of one Parse. Names are kept under the fields of their numbers, and every zone under offset.
type reading struct {
	at     int
	values [fieldCount]int
	seen   [fieldCount]bool
}

// Parse reads the whole text as an instant. The zone applies unless the text has an offset.
//
// A date must exist, and its parts must agree. What cannot mislead is tolerated: names in any letter case, a missing
// leading zero, any number of digits in a fraction (cut to milliseconds), and any spelling of an offset. The years of
// yy are 2000 to 2099. Parts that the pattern lacks are at their lowest.
func (p *Pattern) Parse(text []byte, zone *time.Location) (millis int64, err error) {
	if p.unreadable != nil {
		return 0, p.unreadable
	}
	var r reading
	if failed := r.read(p.elements, text); failed != nil {
		return 0, fmt.Errorf("does not fit the pattern %q: expected %s %s", p.source, failed.describe(), place(text[r.at:]))
	}
	if r.at < len(text) {
		return 0, fmt.Errorf("does not fit the pattern %q: expected the end %s", p.source, place(text[r.at:]))
	}
	if millis, err = r.instant(zone); err != nil {
		return 0, fmt.Errorf("does not fit the pattern %q: %w", p.source, err)
	}
	return millis, nil
}

// Match is Parse for a caller that has no use for the reason, and so does not pay for it.
func (p *Pattern) Match(text []byte, zone *time.Location) (millis int64, ok bool) {
	var r reading
	if p.unreadable != nil || r.read(p.elements, text) != nil || r.at < len(text) {
		return 0, false
	}
	millis, err := r.instant(zone)
	return millis, err == nil
}

func (r *reading) instant(zone *time.Location) (int64, error) {
	wall, err := r.wall()
	if r.seen[offset] {
		return wall - int64(r.values[offset])*1000, err
	}
	return FromWall(wall, zone), err
}

func place(rest []byte) string {
	if len(rest) == 0 {
		return "at the end"
	}
	return fmt.Sprintf("at %.20q", string(rest))
}

func (e *element) describe() string {
	switch e.field {
	case literal:
		return fmt.Sprintf("%q", e.text)
	case monthName:
		return "a month's English name"
	case weekday:
		return "a day's English name"
	case halfDay:
		return "AM or PM"
	case offset, offsetOrZ:
		return "an offset such as +02:00 or Z"
	case zoneName:
		return "UTC, GMT or an offset (other abbreviations are ambiguous)"
	case year:
		return "the year as " + e.text
	case fraction:
		return "a fraction of a second"
	}
	n := numbers[e.field]
	return fmt.Sprintf("the %s (%d to %d)", n.name, n.low, n.high)
}

// read returns the element that does not match, if any.
func (r *reading) read(elements []element, text []byte) *element {
	for i := 0; i < len(elements); i++ {
		e, rest := &elements[i], text[r.at:]
		into, value, size := e.field, 0, 0
		switch e.field {
		case optional:
			if before := *r; r.read(elements[i+1:i+1+e.width], text) != nil {
				*r = before
			}
			i += e.width
			continue
		case literal:
			if len(rest) >= len(e.text) && string(rest[:len(e.text)]) == e.text {
				size = len(e.text)
			}
		case monthName:
			value, size = readName(rest, monthNames)
			into, value = month, value+1
		case weekday:
			value, size = readName(rest, weekdays)
		case halfDay:
			value, size = readName(rest, halfDays)
		case offset, offsetOrZ, zoneName:
			into = offset
			value, size = readZone(rest)
		default:
			value, size = e.readNumber(rest)
		}
		if size == 0 || r.seen[into] && r.values[into] != value {
			return e
		}
		r.values[into], r.seen[into] = value, true
		r.at += size
	}
	return nil
}

func countDigits(text []byte) int {
	n := 0
	for n < len(text) && text[n]-'0' <= 9 {
		n++
	}
	return n
}

func number(digits []byte) int {
	n := 0
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

// readNumber, like the other readers, gives a size of 0 for text that does not match.
func (e *element) readNumber(text []byte) (value, size int) {
	limits := &numbers[e.field]
	fewest, most := 1, max(limits.digits, e.width)
	switch {
	case e.field == year && e.width == 2:
		fewest, most = 2, 2
	case e.field == year:
		fewest = 4
	case e.packed:
		fewest = e.width
	}
	size = countDigits(text) - e.reserved
	if e.packed {
		size = min(max(size, fewest), most, countDigits(text))
	}
	if size < fewest || size > most {
		return 0, 0
	}
	value = number(text[:size])
	switch {
	case e.field == fraction:
		value = value * powersOfTen[9-size] / 1e6
	case e.field == year && e.width == 2:
		value += 2000
	}
	if value < limits.low || value > limits.high {
		return 0, 0
	}
	return value, size
}

// readName matches a whole name or its first three letters.
func readName(text []byte, names []string) (index, size int) {
	for i, name := range names {
		n := 0
		for n < len(name) && n < len(text) && text[n]|0x20 == name[n]|0x20 {
			n++
		}
		if n == len(name) {
			return i, n
		} else if n >= 3 {
			return i, 3
		}
	}
	return 0, 0
}

func (r *reading) wall() (int64, error) {
	v := &r.values
	if !r.seen[year] {
		return 0, errors.New("the year is missing")
	}
	if r.seen[hour12] && !r.seen[hour] {
		if !r.seen[halfDay] {
			return 0, errors.New("AM or PM is missing")
		}
		v[hour] = v[hour12]%12 + 12*v[halfDay]
	}
	mon, d := max(v[month], 1), max(v[day], 1)
	switch {
	case r.seen[dayOfYear]:
		mon, d = 1, v[dayOfYear]
	case r.seen[quarter] && !r.seen[month]:
		mon = 3*v[quarter] - 2
	}
	t := time.Date(v[year], time.Month(mon), d, v[hour], v[minute], v[second], 0, time.UTC)
	gotYear, gotMonth, gotDay := t.Date()
	switch {
	case r.seen[dayOfYear] && gotYear != v[year]:
		return 0, fmt.Errorf("%d has no day %d", v[year], d)
	case !r.seen[dayOfYear] && gotDay != d:
		return 0, fmt.Errorf("%s %d has no day %d", time.Month(mon), v[year], d)
	case r.seen[weekday] && int(t.Weekday()) != v[weekday]:
		return 0, fmt.Errorf("%s is a %s, not a %s", t.Format(time.DateOnly), t.Weekday(), weekdays[v[weekday]])
	case r.differs(month, int(gotMonth)), r.differs(day, gotDay), r.differs(quarter, (int(gotMonth)+2)/3):
		return 0, errors.New("the parts of the date disagree")
	case r.differs(halfDay, v[hour]/12), r.differs(hour12, (v[hour]+11)%12+1):
		return 0, errors.New("the hour disagrees with AM or PM; the letter for hours from 1 to 12 is h")
	}
	return t.UnixMilli() + int64(v[fraction]), nil
}

func (r *reading) differs(f field, value int) bool { return r.seen[f] && r.values[f] != value }
