package expr

import (
	"github.com/neap-stream/neap/internal/batch"
)

// These kinds exist only inside an expression. No column may have them.
const (
	untyped       batch.Kind = 0   // a bare NULL
	dayInterval   batch.Kind = 100 // in milliseconds
	monthInterval batch.Kind = 101 // in months
)

var (
	booleanType   = batch.Type{Kind: batch.Boolean}
	bigIntType    = batch.Type{Kind: batch.BigInt}
	doubleType    = batch.Type{Kind: batch.Double}
	stringType    = batch.Type{Kind: batch.String}
	bytesType     = batch.Type{Kind: batch.Bytes}
	timestampType = batch.Type{Kind: batch.Timestamp}
)

// flavour records that Flink would give an expression a narrower type than ours, where that shows in results.
type flavour uint8

const (
	plain          flavour = iota
	intFlavour             // a BIGINT that counts as 10 digits beside a DECIMAL, not 19
	dateFlavour            // a TIMESTAMP whose text has no time of day, or an interval of whole days
	secondsFlavour         // a TIMESTAMP whose text has no fraction
)

const intDigits, bigIntDigits = 10, 19

// resolution returns the milliseconds of which a TIMESTAMP with the flavour is a multiple.
func (f flavour) resolution() int64 {
	switch f {
	case dateFlavour:
		return millisPerDay
	case secondsFlavour:
		return millisPerSecond
	}
	return 1
}

// flavoured returns a copy with another flavour.
func (e *Expr) flavoured(f flavour) *Expr {
	copied := *e
	copied.flavour = f
	return &copied
}

// sharedFlavour returns the flavour that all the typed expressions have, if there is one.
func sharedFlavour(exprs ...*Expr) flavour {
	shared := plain
	for _, e := range exprs {
		if e.typ.Kind == untyped {
			continue
		}
		if e.flavour == plain || shared != plain && shared != e.flavour {
			return plain
		}
		shared = e.flavour
	}
	return shared
}

func isExact(kind batch.Kind) bool    { return kind == batch.BigInt || kind == batch.Decimal }
func isNumeric(kind batch.Kind) bool  { return isExact(kind) || kind == batch.Double }
func isInterval(kind batch.Kind) bool { return kind == dayInterval || kind == monthInterval }

func typeName(t batch.Type) string {
	switch t.Kind {
	case untyped:
		return "NULL"
	case dayInterval:
		return "INTERVAL DAY TO SECOND"
	case monthInterval:
		return "INTERVAL YEAR TO MONTH"
	}
	return t.String()
}

// described names an expression and its type for a message.
func (e *Expr) described() string { return brief(e.text) + " (" + typeName(e.typ) + ")" }

func decimalOf(precision, scale int) batch.Type {
	return batch.Type{Kind: batch.Decimal, Precision: max(precision, 1), Scale: scale}
}

// digits returns how many digits a BIGINT or a DECIMAL has before and after the point.
func (e *Expr) digits() (whole, scale int) {
	switch {
	case e.typ.Kind == batch.Decimal:
		return e.typ.Precision - e.typ.Scale, e.typ.Scale
	case e.typ.Kind != batch.BigInt:
		return 0, 0
	case e.flavour == intFlavour:
		return intDigits, 0
	}
	return bigIntDigits, 0
}

// commonType returns the type that holds the values of all the expressions, which are at least one.
// A DECIMAL gives up digits after the point to keep those before it.
func commonType(what string, exprs ...*Expr) batch.Type {
	first := exprs[0]
	kind, whole, scale := untyped, 0, 0
	for _, e := range exprs {
		switch other := e.typ.Kind; {
		case kind == untyped:
			first, kind = e, other
		case other == kind, other == untyped:
		case !isNumeric(kind) || !isNumeric(other):
			reject(e.offset, "%s cannot mix %s with %s; CAST one of them", what, first.described(), e.described())
		case kind == batch.BigInt || other == batch.Double:
			kind = other
		}
		w, s := e.digits()
		whole, scale = max(whole, w), max(scale, s)
	}
	if kind != batch.Decimal {
		return batch.Type{Kind: kind}
	}
	scale = min(scale, batch.MaxDecimalPrecision-whole)
	return decimalOf(whole+scale, scale)
}

// storable returns an expression that is to become a column, and rejects one that cannot.
func storable(e *Expr) *Expr {
	switch {
	case e.typ.Kind == untyped:
		reject(e.offset, "this NULL has no type; give it one, as in CAST(NULL AS STRING)")
	case isInterval(e.typ.Kind):
		reject(e.offset, "a column cannot hold an interval; add %s to a TIMESTAMP", brief(e.text))
	case e.doom != nil:
		panic(e.doom)
	}
	return e
}

// asCondition returns a BOOLEAN expression, and rejects any other.
func asCondition(what string, e *Expr) *Expr {
	if e.typ.Kind != batch.Boolean && e.typ.Kind != untyped {
		reject(e.offset, "%s needs a BOOLEAN, not %s; compare it with something", what, e.described())
	}
	return convert(e, booleanType)
}
