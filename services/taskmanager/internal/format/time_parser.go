package format

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/neap-stream/neap/internal/timefmt"
)

// The instants that RFC 3339 can write, the years 0000 to 9999, in epoch milliseconds.
const (
	earliestTimestamp = -62167219200000
	latestTimestamp   = 253402300799999
)

// A number between these is epoch milliseconds beyond doubt.
const year2001, year2286 = 1e12, 1e13

var (
	errEpochUnit = errors.New("a number must be whole epoch milliseconds; if it is in seconds, give the column FORMAT 'epoch-seconds'")
	errYearRange = errors.New("it is outside the years 0000 to 9999; a number is in epoch milliseconds, " +
		"unless the column has FORMAT 'epoch-seconds', 'epoch-micros' or 'epoch-nanos'")
	errEpochRange = errors.New("it is outside the years 0000 to 9999 in the unit of the column's FORMAT; " +
		"if it is in a finer one, write 'epoch-millis', 'epoch-micros' or 'epoch-nanos'")
	errLikeSeconds = errors.New("it looks like epoch seconds, and as milliseconds would be within four months of 1970; " +
		"give the column FORMAT 'epoch-seconds' or FORMAT 'epoch-millis'")
	errLikeDays = errors.New("it looks like a spreadsheet's number of days; format the column there as yyyy-mm-dd hh:mm:ss " +
		"and export it again, or give the column FORMAT 'epoch-millis' or 'epoch-seconds' if that is what it is")
	errNotEpoch = errors.New("the column's FORMAT calls for a number; correct the value or the FORMAT")
)

// epochScales gives the power of ten that turns each unit into milliseconds.
var epochScales = map[string]int{"epoch-seconds": 3, "epoch-millis": 0, "epoch-micros": -3, "epoch-nanos": -6}

// timeParser reads the timestamps of one column. Without a pattern or a unit it takes the forms that have one meaning.
type timeParser struct {
	pattern    *timefmt.Pattern
	isEpoch    bool
	epochScale int
	zone       *time.Location
	scratch    []byte
	date       lastDate
}

func newTimeParser(format string, zone *time.Location) (p timeParser, err error) {
	p.zone = zone
	if p.epochScale, p.isEpoch = epochScales[format]; !p.isEpoch && format != "" {
		p.pattern, err = timefmt.Compile(format)
	}
	return p, err
}

// parse returns epoch milliseconds, and drops any finer digits.
func (p *timeParser) parse(text []byte, numbers notation) (millis int64, err error) {
	if millis, ok := p.parseCommonText(text); ok {
		return millis, nil
	}
	if count, isInteger := parsePlainInt(text); isInteger {
		if millis, ok := p.ofCommonNumber(count); ok {
			return millis, nil
		}
	}
	return p.parseAny(text, numbers)
}

func (p *timeParser) parseAny(text []byte, numbers notation) (millis int64, err error) {
	switch {
	case p.pattern != nil:
		if millis, err = p.pattern.Parse(text, p.zone); err != nil {
			return 0, fmt.Errorf("it %w; correct the value or the column's FORMAT", err)
		}
	case !p.isEpoch && startsWithYear(text):
		millis, err = parseDateTime(text, p.zone)
	case !numbers.literal && looksRounded(text):
		return 0, errRounded
	case p.isEpoch:
		millis, err = p.parseEpoch(text, numbers)
	default:
		millis, err = parseBareNumber(text)
	}
	if err == nil && (millis < earliestTimestamp || millis > latestTimestamp) {
		if err = errYearRange; p.isEpoch {
			err = errEpochRange
		}
	}
	return millis, err
}

func (p *timeParser) parseEpoch(text []byte, numbers notation) (millis int64, err error) {
	if p.scratch, err = numbers.standardize(p.scratch[:0], text); err != nil {
		return 0, err
	}
	n, ok := parseNumeral(p.scratch)
	if !ok {
		return 0, errNotEpoch
	}
	millis, fits := n.floor(p.epochScale).Int64()
	if !fits {
		return 0, errEpochRange
	}
	return millis, nil
}

// parseBareNumber takes a number for milliseconds, unless it is as likely to be something else.
func parseBareNumber(text []byte) (int64, error) {
	value, err := parseBigInt(text)
	switch {
	case err == nil && value >= year2001 && value < year2286:
		return value, nil
	case err != nil && looksLikeDaysAndTime(text):
		return 0, errLikeDays
	case errors.Is(err, errNotNumber):
		return 0, explainNotTimestamp(text)
	case errors.Is(err, errBigIntRange):
		return 0, errYearRange
	case err != nil:
		return 0, errEpochUnit
	case max(value, -value) >= 1e8 && max(value, -value) < 1e10:
		return 0, errLikeSeconds
	}
	if pattern := packedDatePattern(value); pattern != "" {
		return 0, fmt.Errorf("it may be a date or epoch milliseconds; give the column FORMAT '%s' or FORMAT 'epoch-millis'", pattern)
	}
	return value, nil
}

// couldBeDays reports whether a spreadsheet, which counts days from 1900, would show a number as a date from 1980 to 2049.
func couldBeDays(value int64) bool { return value >= 29221 && value <= 54788 }

func looksLikeDaysAndTime(text []byte) bool {
	digits, rest := cutDigits(text)
	days, _ := parsePlainInt(digits)
	return couldBeDays(days) && len(rest) > 0 && (rest[0] == '.' || rest[0] == ',')
}

// packedDatePattern says how a number's digits spell a date from 1900 to 2099, if they do.
func packedDatePattern(value int64) string {
	pattern := "yyyyMMdd"
	switch {
	case value >= 1e13 && value%100 < 60 && value/100%100 < 60 && value/1e4%100 < 24:
		pattern, value = "yyyyMMddHHmmss", value/1e6
	case value >= 1e11 && value%100 < 60 && value/100%100 < 24:
		pattern, value = "yyyyMMddHHmm", value/1e4
	}
	year, month, day := value/1e4, value/100%100, value%100
	if year < 1900 || year > 2099 || month < 1 || month > 12 || day < 1 || day > 31 {
		return ""
	}
	return pattern
}

var yearLast = regexp.MustCompile(`^\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)(?:(,? |T)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?)?`)

// explainNotTimestamp spells out both patterns for a date that starts with its day or its month.
func explainNotTimestamp(text []byte) error {
	parts := yearLast.FindStringSubmatch(string(text))
	if parts == nil {
		return errNotTimestamp
	}
	separator, year, beforeTime, seconds, fraction, halfDay := parts[1], parts[2], parts[3], parts[4], parts[5], parts[6]
	rest := separator + strings.Repeat("y", len(year))
	if beforeTime != "" {
		rest += strings.Replace(beforeTime, "T", "''T''", 1) + cmp.Or(when(halfDay, "hh"), "HH") + ":mm" +
			when(seconds, ":ss") + when(fraction, ".SSS") + when(halfDay, strings.TrimRight(halfDay, "AaPpMm")+"a")
	}
	return fmt.Errorf("the order of day and month would be a guess; give the column FORMAT 'dd%sMM%s' or FORMAT 'MM%[1]sdd%[2]s'", separator, rest)
}

// when returns the pattern of a part that is present.
func when(part, pattern string) string {
	if part == "" {
		return ""
	}
	return pattern
}
