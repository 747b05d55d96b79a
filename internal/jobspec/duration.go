package jobspec

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// maxDuration leaves room to add a few durations to a time without overflow.
	maxDuration = 36500 * day
	// maxDurationText is longer than any spelling of a duration that a person writes.
	maxDurationText = 64
)

var units = map[string]time.Duration{
	"ns": time.Nanosecond, "nano": time.Nanosecond, "nanosecond": time.Nanosecond,
	"us": time.Microsecond, "µs": time.Microsecond, "micro": time.Microsecond, "microsecond": time.Microsecond,
	"ms": time.Millisecond, "milli": time.Millisecond, "millisecond": time.Millisecond,
	"s": time.Second, "sec": time.Second, "second": time.Second,
	"m": time.Minute, "min": time.Minute, "minute": time.Minute,
	"h": time.Hour, "hour": time.Hour,
	"d": day, "day": day,
}

var (
	durationTerm = regexp.MustCompile(`^(\d+(?:\.\d+)?) *(\pL+) *`)
	bareNumber   = regexp.MustCompile(`^\d+$`)
	likeMonths   = regexp.MustCompile(`^\s*[-+]?\d+ *M\s*$`)
	isoDuration  = regexp.MustCompile(`^p(\d+d)?(?:t((?:\d+h)?(?:\d+m)?(?:[\d.]+s)?))?$`)
)

// ParseDuration reads a duration that is not negative: 500ms, 1.5s, 1h30m, 7d, or one of Flink's
// spellings, which are "10 seconds", PT10S and a bare number of milliseconds.
func ParseDuration(text string) (time.Duration, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "-") {
		return 0, fmt.Errorf("must not be negative, but is %.40q", text)
	}
	return parseSigned(text)
}

func parseSigned(text string) (time.Duration, error) {
	if likeMonths.MatchString(text) {
		return 0, fmt.Errorf("%.40q could be minutes or months; write m for minutes, or a number of days, as in 30d", text)
	}
	rest, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "-")
	if !negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	if iso := isoDuration.FindStringSubmatch(rest); iso != nil {
		rest = iso[1] + iso[2]
	} else if bareNumber.MatchString(rest) {
		rest += "ms"
	}
	total := new(big.Rat)
	for {
		term := durationTerm.FindStringSubmatch(rest)
		if term == nil || unit(term[2]) == 0 || len(text) > maxDurationText {
			return 0, fmt.Errorf("%.40q is not a duration; write a number and a unit, as in 500ms, 10s, 5m, 3h or 7d", text)
		}
		amount, _ := new(big.Rat).SetString(term[1])
		total.Add(total, amount.Mul(amount, big.NewRat(int64(unit(term[2])), 1)))
		if rest = rest[len(term[0]):]; rest == "" {
			break
		}
	}
	if total.Cmp(big.NewRat(int64(maxDuration), 1)) > 0 {
		return 0, fmt.Errorf("%.40q is longer than the limit of %dd", text, maxDuration/day)
	}
	if negative {
		total.Neg(total)
	}
	return time.Duration(new(big.Int).Quo(total.Num(), total.Denom()).Int64()), nil
}

// unit returns the length of a unit, or zero. Words, unlike symbols, have a plural.
func unit(name string) time.Duration {
	if singular, ok := strings.CutSuffix(name, "s"); ok && len([]rune(singular)) > 2 {
		name = singular
	}
	return units[name]
}

// durationFrom returns a parser of the durations from least upwards.
func durationFrom(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		d, err := ParseDuration(text)
		if err == nil && d < least {
			return 0, fmt.Errorf("must be at least %v, not %v", least, d)
		}
		return d, err
	}
}

// parseShift reads a whole number of milliseconds, of either sign.
func parseShift(text string) (time.Duration, error) {
	d, err := parseSigned(text)
	if err == nil && d%time.Millisecond != 0 {
		return 0, fmt.Errorf("must be a whole number of milliseconds, not %v", d)
	}
	return d, err
}

// parseSpan reads a whole number of milliseconds, from one upwards.
func parseSpan(text string) (time.Duration, error) {
	if _, err := durationFrom(time.Millisecond)(text); err != nil {
		return 0, err
	}
	return parseShift(text)
}
