package expr

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"time"
	"unsafe"

	"github.com/neap-stream/neap/internal/decimal"
)

var (
	errNotBoolean   = errors.New("the text is not true, false, yes, no, 1 or 0; TRY_CAST gives NULL instead")
	errNotNumber    = errors.New("the text is not a number; TRY_CAST gives NULL instead")
	errNotTimestamp = errors.New("the text is not like 2001-12-31 23:59:59.999; TO_TIMESTAMP takes a format, and TRY_CAST gives NULL")
)

func castTextToBoolean(r *row) error {
	for i, word := range [...]string{"false", "true", "f", "t", "no", "yes", "n", "y", "0", "1"} {
		if text := r.text(0); len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return r.putInt(int64(i % 2))
		}
	}
	return errNotBoolean
}

// castTextToBigInt drops a fraction, as Flink does.
func castTextToBigInt(r *row) error {
	s := textScanner{rest: bytes.Trim(r.text(0), " ")}
	sign := s.sign()
	whole, point := s.digits(), s.accept('.')
	if s.digits(); len(s.rest) > 0 || len(whole) == 0 && !point {
		return errNotNumber
	}
	var value int64
	for _, digit := range whole {
		tens, fits := multiplyInts(value, 10)
		sum, sumFits := addInts(tens, sign*int64(digit-'0'))
		if value = sum; !fits || !sumFits {
			return errOverflow
		}
	}
	return r.putInt(value)
}

func castTextToDecimal(r *row) error {
	value, err := decimal.Parse(bytes.TrimSpace(r.text(0)), r.out.Type.Scale)
	if errors.Is(err, decimal.ErrSyntax) {
		return errNotNumber
	}
	return r.putDecimal(value, err == nil)
}

// castTextToDouble reads Java's decimal forms, which may end in D or F.
func castTextToDouble(r *row) error {
	text := bytes.TrimFunc(r.text(0), func(c rune) bool { return c <= ' ' })
	s := textScanner{rest: text}
	switch sign := s.sign(); string(s.rest) {
	case "NaN":
		return r.putFloat(math.NaN())
	case "Infinity":
		return r.putFloat(math.Inf(int(sign)))
	}
	if last := len(text) - 1; last > 0 && bytes.ContainsAny(text[last:], "dDfF") {
		text = text[:last]
	}
	if _, err := decimal.Parse(text, 0); errors.Is(err, decimal.ErrSyntax) {
		return errNotNumber
	}
	value, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), 64) // It does not keep the string.
	if err != nil {
		return errOverflow
	}
	return r.putFloat(value)
}

func castTextToTimestamp(r *row) error {
	millis, ok := timestampOfText(r.text(0))
	if !ok {
		return errNotTimestamp
	}
	return r.putInt(millis)
}

// timestampOfText reads a date with an optional time of day, as SQL or RFC 3339 writes them.
// Digits beyond the millisecond are dropped.
func timestampOfText(text []byte) (millis int64, ok bool) {
	s := textScanner{rest: bytes.TrimSpace(text)}
	year := s.field(4, 4, 9999)
	month := s.fieldAfter('-', 12)
	day := s.fieldAfter('-', 31)
	date := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
	if millis = date.UnixMilli(); s.accept(' ') || s.accept('T') {
		millis += s.timeOfDay()
		millis -= s.zoneOffset()
	}
	return millis, !s.failed && len(s.rest) == 0 && month > 0 && date.Day() == int(day)
}

// textScanner goes on after a mistake, so callers check once at the end.
type textScanner struct {
	rest   []byte
	failed bool
}

func (s *textScanner) accept(c byte) bool {
	found := len(s.rest) > 0 && s.rest[0] == c
	if found {
		s.rest = s.rest[1:]
	}
	return found
}

func (s *textScanner) sign() int64 {
	if !s.accept('+') && s.accept('-') {
		return -1
	}
	return 1
}

func (s *textScanner) digits() []byte {
	count := 0
	for count < len(s.rest) && s.rest[count] >= '0' && s.rest[count] <= '9' {
		count++
	}
	digits := s.rest[:count]
	s.rest = s.rest[count:]
	return digits
}

func (s *textScanner) field(leastDigits, mostDigits int, most int64) (value int64) {
	digits := s.digits()
	for _, digit := range digits[:min(len(digits), mostDigits)] {
		value = 10*value + int64(digit-'0')
	}
	s.failed = s.failed || len(digits) < leastDigits || len(digits) > mostDigits || value > most
	return value
}

func (s *textScanner) fieldAfter(separator byte, most int64) int64 {
	s.failed = !s.accept(separator) || s.failed
	return s.field(1, 2, most)
}

func (s *textScanner) timeOfDay() int64 {
	seconds := s.field(1, 2, 23)
	seconds = 60*seconds + s.fieldAfter(':', 59)
	seconds = 60*seconds + s.fieldAfter(':', 59)
	millis := seconds * millisPerSecond
	if s.accept('.') {
		worth := int64(millisPerSecond)
		for _, digit := range s.digits() {
			worth /= 10
			millis += worth * int64(digit-'0')
		}
	}
	return millis
}

func (s *textScanner) zoneOffset() int64 {
	if s.accept('Z') || len(s.rest) == 0 || s.rest[0] != '+' && s.rest[0] != '-' {
		return 0
	}
	sign := s.sign()
	minutes := 60 * s.field(2, 2, 18)
	return sign * (minutes + s.fieldAfter(':', 59)) * 60 * millisPerSecond
}
