// Package timefmt writes and reads instants by patterns such as 'yyyy-MM-dd HH:mm:ss.SSS', in the letters of
// Java's DateTimeFormatter and with English names.
//
// Instants are epoch milliseconds, and a nil zone is UTC. Writing and reading allocate only to report an error.
package timefmt

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

type field uint8

const (
	literal field = iota
	optional
	year
	quarter
	month
	day
	dayOfYear
	hour
	hour12
	minute
	second
	fraction
	monthName
	weekday
	halfDay
	offsetOrZ
	offset
	zoneName
	fieldCount
)

func (f field) numeric() bool { return f >= year && f <= fraction }

type element struct {
	field field
	// width is the number of letters, or for an optional section the number of elements inside it.
	width int
	text  string
	// packed marks a number that touches another, so that only its width can say where it ends.
	packed bool
	// reserved counts the digits of the numbers that follow with no separator.
	reserved int
}

// Pattern is a compiled pattern. Goroutines may share it.
type Pattern struct {
	source     string
	elements   []element
	unreadable error
}

var letters = map[byte]struct {
	field   field
	longest int
}{
	'y': {year, 4}, 'u': {year, 4}, 'Q': {quarter, 2}, 'M': {month, 4}, 'L': {month, 4}, 'd': {day, 2},
	'D': {dayOfYear, 3}, 'E': {weekday, 4}, 'H': {hour, 2}, 'h': {hour12, 2}, 'a': {halfDay, 1}, 'm': {minute, 2},
	's': {second, 2}, 'S': {fraction, 9}, 'X': {offsetOrZ, 3}, 'x': {offset, 3}, 'Z': {offset, 3}, 'z': {zoneName, 3},
}

// Compile checks a pattern. It also refuses those that Java accepts but that are almost surely slips, such as
// 'YYYY-mm-DD'.
func Compile(pattern string) (*Pattern, error) {
	elements, err := scan(pattern)
	if err == nil {
		err = findSlip(elements)
	}
	if err != nil {
		return nil, fmt.Errorf("time pattern %q: %w", pattern, err)
	}
	for i := len(elements) - 2; i >= 0; i-- {
		if this, next := &elements[i], &elements[i+1]; this.field.numeric() && next.field.numeric() {
			this.packed, next.packed = true, true
			this.reserved = next.width + next.reserved
		}
	}
	p := &Pattern{source: pattern, elements: elements}
	if err := findGap(elements); err != nil {
		p.unreadable = fmt.Errorf("time pattern %q: %w", pattern, err)
	}
	return p, nil
}

func (p *Pattern) String() string { return p.source }

// CheckReadable says why the pattern, though it can be written, does not settle an instant: it has no year, say.
// Parse gives the same error for every text.
func (p *Pattern) CheckReadable() error { return p.unreadable }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func scan(pattern string) ([]element, error) {
	if pattern == "" {
		return nil, errors.New("it is empty; write one such as yyyy-MM-dd HH:mm:ss")
	}
	var elements []element
	var open []int
	for rest := pattern; rest != ""; {
		c, size := rest[0], 1
		switch {
		case c == '%' && len(rest) > 1 && isLetter(rest[1]):
			return nil, fmt.Errorf("%s is strftime's notation; write letters alone, as in yyyy-MM-dd HH:mm:ss", rest[:2])
		case c == '\'':
			var text string
			if text, size = unquote(rest); size == 0 {
				return nil, errors.New("a quote is not closed; write '' for the character itself")
			}
			elements = append(elements, element{text: text})
		case c == '[':
			open = append(open, len(elements))
			elements = append(elements, element{field: optional})
		case c == ']':
			if len(open) == 0 {
				return nil, errors.New("] closes no optional section; write ']' for the character itself")
			}
			start := open[len(open)-1]
			open = open[:len(open)-1]
			elements[start].width = len(elements) - start - 1
		case isLetter(c):
			size = len(rest) - len(strings.TrimLeft(rest, rest[:1]))
			e, err := letterRun(rest[:size])
			if err != nil {
				return nil, err
			}
			elements = append(elements, e)
		default:
			for size < len(rest) && rest[size] >= 0x80 {
				size++
			}
			elements = append(elements, element{text: rest[:size]})
		}
		rest = rest[size:]
	}
	if len(open) > 0 {
		return nil, errors.New("[ opens an optional section that is not closed; write '[' for the character itself")
	}
	return elements, nil
}

// unquote reads the quoted text at the start of s. The size is 0 if it is not closed.
func unquote(s string) (text string, size int) {
	for i := 1; i < len(s); i++ {
		switch {
		case s[i] != '\'':
		case strings.HasPrefix(s[i+1:], "'"):
			i++
		case i == 1:
			return "'", 2
		default:
			return strings.ReplaceAll(s[1:i], "''", "'"), i + 1
		}
	}
	return "", 0
}

func letterRun(run string) (element, error) {
	letter, known := letters[run[0]]
	switch {
	case run[0] == 'Y':
		return element{}, fmt.Errorf("%s is the year of the week, which is wrong around New Year; write %s", run, strings.ToLower(run))
	case run[0] == 'A':
		return element{}, fmt.Errorf("%s is not supported; write a for AM or PM", run)
	case !known:
		return element{}, fmt.Errorf("%s is not one of the letters y M d D E Q H h a m s S X x Z z; "+
			"put plain text in quotes, as in yyyy-MM-dd'T'HH:mm", run)
	case len(run) > letter.longest && run[0] == 'd':
		return element{}, fmt.Errorf("%s is too long; write dd for the day, or EEE or EEEE for its name", run)
	case len(run) > letter.longest && run[0] == 's':
		return element{}, fmt.Errorf("%s is too long; write ss for seconds, or SSS for milliseconds", run)
	case len(run) > letter.longest:
		return element{}, fmt.Errorf("%s is too long; write %s", run, run[:letter.longest])
	}
	e := element{field: letter.field, width: len(run), text: run}
	if e.field == month && e.width > 2 {
		e.field = monthName
	}
	if run[0] == 'Z' {
		e.width = 2
	}
	return e, nil
}

func has(elements []element, fields ...field) bool {
	return slices.ContainsFunc(elements, func(e element) bool { return slices.Contains(fields, e.field) })
}

// findSlip judges a letter of the wrong case by its neighbours.
func findSlip(elements []element) error {
	fields := []element{{}}
	for _, e := range elements {
		if e.field > optional {
			fields = append(fields, e)
		}
	}
	fields = append(fields, element{})
	for i := 1; i < len(fields)-1; i++ {
		e, before, around := fields[i], fields[i-1:i], []element{fields[i-1], fields[i+1]}
		switch {
		case e.field == dayOfYear && e.width < 3 && has(around, month, monthName, minute):
			return fmt.Errorf("%s is the day of the year; write %s for the day of the month", e.text, strings.ToLower(e.text))
		case e.field == minute && has(around, year, day, dayOfYear) && !has(around, hour, hour12, second):
			return fmt.Errorf("%s is the minute; write %s for the month", e.text, strings.ToUpper(e.text))
		case e.field == month && has(before, hour, hour12) && !has(fields[i+1:i+2], day, year):
			return fmt.Errorf("%s is the month; write %s for the minute", e.text, strings.Repeat("m", e.width))
		case e.field == fraction && e.width == 2 && has(before, minute):
			return errors.New("SS is a fraction of a second; write ss for seconds")
		}
	}
	return nil
}

func findGap(elements []element) error {
	switch {
	case !has(elements, year):
		return errors.New("it has no year to read; write one such as yyyy-MM-dd HH:mm:ss")
	case has(elements, day) && !has(elements, month, monthName):
		return errors.New("it has a day but no month to read; add MM")
	case has(elements, hour12) && !has(elements, halfDay, hour):
		return errors.New("h counts from 1 to 12; write HH for 0 to 23, or add a for AM or PM")
	}
	return nil
}
