package expr

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/decimal"
	"github.com/neap-stream/neap/internal/suggest"
)

var timeFields = map[string]func(time.Time) int{
	"MILLENNIUM":  func(t time.Time) int { return (t.Year() + 999) / 1000 },
	"CENTURY":     func(t time.Time) int { return (t.Year() + 99) / 100 },
	"DECADE":      func(t time.Time) int { return t.Year() / 10 },
	"YEAR":        time.Time.Year,
	"ISOYEAR":     func(t time.Time) int { year, _ := t.ISOWeek(); return year },
	"QUARTER":     func(t time.Time) int { return (int(t.Month()) + 2) / 3 },
	"MONTH":       func(t time.Time) int { return int(t.Month()) },
	"WEEK":        func(t time.Time) int { _, week := t.ISOWeek(); return week },
	"DAY":         time.Time.Day,
	"DOY":         time.Time.YearDay,
	"DOW":         func(t time.Time) int { return int(t.Weekday()) + 1 },
	"ISODOW":      func(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 },
	"HOUR":        time.Time.Hour,
	"MINUTE":      time.Time.Minute,
	"SECOND":      time.Time.Second,
	"MILLISECOND": func(t time.Time) int { return t.Nanosecond() / 1e6 },
	"EPOCH":       func(t time.Time) int { return int(t.UnixMilli() / millisPerSecond) },
}

func init() {
	define("EXTRACT", func(c *call) *Expr {
		if timeFields[c.keyword.Text] == nil {
			rejectUnit(c, slices.Sorted(maps.Keys(timeFields)))
		}
		return extractField(c, c.keyword.Text)
	})
	for name, field := range map[string]string{
		"YEAR": "YEAR", "QUARTER": "QUARTER", "MONTH": "MONTH", "WEEK": "WEEK", "DAYOFYEAR": "DOY", "DAYOFMONTH": "DAY",
		"DAYOFWEEK": "DOW", "HOUR": "HOUR", "MINUTE": "MINUTE", "SECOND": "SECOND",
	} {
		define(name, func(c *call) *Expr { return extractField(c, field) })
	}
	define("TIMESTAMPADD", timestampAdd)
	define("TIMESTAMPDIFF", timestampDiff)
}

func rejectUnit(c *call, known []string) {
	reject(c.keyword.Offset, "%s has no unit %s; %s", c.name, brief(c.keyword.Text), suggest.Hint(c.keyword.Text, known))
}

func unitOf(c *call) intervalField {
	var names []string
	for _, unit := range intervalFields {
		if unit.name == c.keyword.Text {
			return unit
		}
		names = append(names, unit.name)
	}
	rejectUnit(c, names)
	return intervalField{}
}

func extractField(c *call, name string) *Expr {
	c.takes(1, batch.Timestamp)
	field := timeFields[name]
	return c.strict(bigIntType, func(r *row) error { return r.putInt(int64(field(time.UnixMilli(r.int(0)).UTC()))) })
}

// addUnits reports false on overflow.
func addUnits(millis, count int64, unit intervalField) (int64, bool) {
	amount, fits := multiplyInts(count, unit.size)
	switch {
	case !fits:
		return 0, false
	case unit.kind == monthInterval:
		return addMonths(millis, amount)
	}
	return addInts(millis, amount)
}

func timestampAdd(c *call) *Expr {
	unit := unitOf(c)
	c.takes(2, batch.BigInt, batch.Timestamp)
	e := c.strict(timestampType, func(r *row) error { return r.putChecked(addUnits(r.int(1), r.int(0), unit)) })
	if unit.kind == monthInterval || unit.size >= millisPerDay {
		return e.flavoured(c.args[1].flavour)
	}
	return e
}

func timestampDiff(c *call) *Expr {
	unit := unitOf(c)
	c.takes(2, batch.Timestamp, batch.Timestamp)
	return c.strict(bigIntType, func(r *row) error {
		if unit.kind == monthInterval {
			return r.putInt(monthsBetween(r.int(0), r.int(1)) / unit.size)
		}
		millis, ok := subtractInts(r.int(1), r.int(0))
		return r.putChecked(millis/unit.size, ok)
	}).flavoured(intFlavour)
}

// monthsBetween counts the months that can be added to the earlier instant without passing the later.
func monthsBetween(from, to int64) int64 {
	if to < from {
		return -monthsBetween(to, from)
	}
	months := monthNumber(to) - monthNumber(from)
	if reached, ok := addMonths(from, months); !ok || reached > to {
		return months - 1
	}
	return months
}

// monthNumber counts from January 1970.
func monthNumber(millis int64) int64 {
	year, month, _ := time.UnixMilli(millis).UTC().Date()
	return int64(year-1970)*12 + int64(month-1)
}

func floorMod(a, b int64) int64 { return (a%b + b) % b }

func startOfUnit(millis int64, unit intervalField) (int64, bool) {
	if unit.kind == monthInterval {
		month := monthNumber(millis)
		return addMonths(0, month-floorMod(month, unit.size))
	}
	const firstSunday = 3 * millisPerDay // Weeks start on it, and so do all shorter units.
	return subtractInts(millis, floorMod(millis%unit.size-firstSunday, unit.size))
}

func roundToUnit(c *call, rounding decimal.Rounding) *Expr {
	unit := unitOf(c)
	c.takes(1, batch.Timestamp)
	return c.strict(timestampType, func(r *row) error {
		start, ok := startOfUnit(r.int(0), unit)
		if ok && rounding == decimal.Ceiling && start < r.int(0) {
			start, ok = addUnits(start, 1, unit)
		}
		return r.putChecked(start, ok)
	}).flavoured(c.args[0].flavour)
}
