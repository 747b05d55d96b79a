package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
)

const (
	millisPerSecond = 1000
	millisPerDay    = 24 * 60 * 60 * millisPerSecond
)

// intervalField is a unit of an interval literal.
type intervalField struct {
	name string
	kind batch.Kind
	size int64
	// separator comes before the field where it follows the one above it. It is empty if it cannot.
	separator string
}

var intervalFields = []intervalField{
	{"YEAR", monthInterval, 12, ""},
	{"MONTH", monthInterval, 1, "-"},
	{"QUARTER", monthInterval, 3, ""},
	{"WEEK", dayInterval, 7 * millisPerDay, ""},
	{"DAY", dayInterval, millisPerDay, ""},
	{"HOUR", dayInterval, millisPerDay / 24, " "},
	{"MINUTE", dayInterval, 60 * millisPerSecond, ":"},
	{"SECOND", dayInterval, millisPerSecond, ":"},
	{"MILLISECOND", dayInterval, 1, ""},
}

// interval reads what follows INTERVAL: [sign] 'value' unit [TO unit].
func (p *checker) interval(offset int) *Expr {
	negative := p.accept("-")
	if !negative {
		p.accept("+")
	}
	value := p.next()
	first := p.intervalField()
	last := first
	if to := p.peek(); p.accept("TO") {
		last = p.intervalField()
		if last <= first || slices.ContainsFunc(intervalFields[first+1:last+1], func(f intervalField) bool { return f.separator == "" }) {
			reject(to.offset, "an interval runs from YEAR TO MONTH, or from DAY, HOUR or MINUTE to a smaller unit down to SECOND")
		}
	}
	amount := intervalAmount(value, intervalFields[first:last+1])
	if negative {
		amount = -amount
	}
	e := constantAt(offset, &batch.Column{Type: batch.Type{Kind: intervalFields[first].kind}, Ints: []int64{amount}})
	if e.typ.Kind == dayInterval && amount%millisPerDay == 0 {
		e.flavour = dateFlavour
	}
	return e
}

// intervalField reads a unit, and ignores its precision.
func (p *checker) intervalField() int {
	word := p.peek()
	if word.kind != wordToken {
		panic(p.expected("a unit, as in INTERVAL '5' MINUTE"))
	}
	var names []string
	for i, field := range intervalFields {
		if p.accept(field.name) || p.accept(field.name+"S") {
			must(p.sizes())
			return i
		}
		names = append(names, field.name)
	}
	panic(errorAt(word.offset, "unknown unit %s; %s", word, suggest.Hint(word.text, names)))
}

// intervalAmount returns the months or the milliseconds of a literal such as '1 02:30'.
func intervalAmount(value token, fields []intervalField) (amount int64) {
	var pattern, example string
	for i, field := range fields {
		if i > 0 {
			pattern, example = pattern+field.separator, example+field.separator
		}
		pattern, example = pattern+`(\d+)`, example+strconv.Itoa(i+1)
	}
	if fields[len(fields)-1].size == millisPerSecond {
		pattern += `(?:\.(\d*))?`
	}
	parts := regexp.MustCompile(`^\s*([-+]?)` + pattern + `\s*$`).FindStringSubmatch(value.text)
	if parts == nil {
		reject(value.offset, "this interval must look like '%s', not '%s'", example, brief(value.text))
	}
	if fraction := parts[2+len(fields):]; len(fraction) > 0 {
		amount, _ = strconv.ParseInt((fraction[0] + "000")[:3], 10, 64)
	}
	for i, field := range fields {
		count, err := strconv.ParseInt(parts[2+i], 10, 64)
		if i > 0 && count >= fields[i-1].size/field.size {
			reject(value.offset, "the %s of this interval must be below %d", field.name, fields[i-1].size/field.size)
		}
		part, fits := multiplyInts(count, field.size)
		sum, sumFits := addInts(amount, part)
		if amount = sum; err != nil || !fits || !sumFits {
			reject(value.offset, "this interval is too long; it must be below 292 million years")
		}
	}
	if parts[1] == "-" {
		return -amount
	}
	return amount
}

// intervalText spells an interval in the largest single unit that divides it.
func intervalText(kind batch.Kind, amount int64) string {
	at := slices.IndexFunc(intervalFields, func(f intervalField) bool {
		return f.kind == kind && amount%f.size == 0 && f.name != "WEEK"
	})
	return fmt.Sprintf("INTERVAL '%d' %s", amount/intervalFields[at].size, intervalFields[at].name)
}

// timeArithmetic is an operator of which an operand is a TIMESTAMP or an interval.
func timeArithmetic(c *call) *Expr {
	left, right := c.args[0], c.args[1]
	if (c.name == "+" || c.name == "*") && isInterval(left.typ.Kind) {
		left, right = right, left
	}
	adds := c.name == "+" || c.name == "-"
	switch {
	case left.typ.Kind == untyped && isInterval(right.typ.Kind) && adds:
		left = convert(left, timestampType)
	case left.typ.Kind == untyped && isInterval(right.typ.Kind):
		left = convert(left, bigIntType)
	case right.typ.Kind == untyped && left.typ.Kind == batch.Timestamp:
		right = convert(right, batch.Type{Kind: dayInterval})
	}
	c.offset, c.args = min(c.offset, c.args[0].offset), []*Expr{left, right}
	switch a, b := left.typ.Kind, right.typ.Kind; {
	case adds && a == batch.Timestamp && b == monthInterval:
		sign := 1 - 2*bit(c.name == "-")
		return c.strict(timestampType, func(r *row) error { return r.putChecked(addMonths(r.int(0), sign*r.int(1))) }).flavoured(left.flavour)
	case adds && a == batch.Timestamp && b == dayInterval:
		e := c.build(timestampType, integerKernel(c))
		if right.flavour == dateFlavour || right.value != nil && right.value.Ints[0]%left.flavour.resolution() == 0 {
			return e.flavoured(left.flavour)
		}
		return e
	case adds && a == b && isInterval(a):
		return c.build(right.typ, integerKernel(c)).flavoured(sharedFlavour(left, right))
	case c.name == "*" && a == batch.BigInt && isInterval(b):
		return c.build(right.typ, integerKernel(c)).flavoured(right.flavour)
	case c.name == "/" && isInterval(a) && b == batch.BigInt:
		return c.build(left.typ, integerKernel(c))
	case c.name == "-" && a == batch.Timestamp && b == a:
		reject(right.offset, "one TIMESTAMP cannot be subtracted from another; write TIMESTAMPDIFF(SECOND, %s, %s)", brief(right.text), brief(left.text))
	}
	panic(errorAt(c.offset, "cannot apply %s to %s and %s; add an interval to a TIMESTAMP, as in ts + 5 * INTERVAL '1' MINUTE",
		c.name, left.described(), right.described()))
}

// addMonths keeps the day of the month, or takes the last day of a shorter one. It reports false on overflow.
func addMonths(millis, months int64) (int64, bool) {
	const maxYears = 292_000_000 // A few more overflow the milliseconds.
	t := time.UnixMilli(millis).UTC()
	year, month, day := t.Date()
	shifted := int64(year) + months/12
	if shifted > maxYears || shifted < -maxYears {
		return 0, false
	}
	last := time.Date(int(shifted), month+time.Month(months%12)+1, 0, t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	return last.UnixMilli() - int64(max(0, last.Day()-day))*millisPerDay, true
}
