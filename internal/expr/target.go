package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

// target is the type that a CAST names.
type target struct {
	typ     batch.Type
	flavour flavour
	// length is the most characters of a STRING, or zero. A padded one always has so many.
	length int
	padded bool
}

func (t target) String() string {
	switch {
	case t.flavour == intFlavour:
		return "INT"
	case t.flavour == dateFlavour:
		return "DATE"
	case t.flavour == secondsFlavour:
		return "TIMESTAMP(0)"
	case t.padded:
		return fmt.Sprintf("CHAR(%d)", t.length)
	case t.length > 0:
		return fmt.Sprintf("VARCHAR(%d)", t.length)
	}
	return typeName(t.typ)
}

// maxPaddedLength bounds CHAR(n), of which every row takes n bytes.
const maxPaddedLength = 1 << 16

// target reads a column's type, or one of Flink's that a column's type can stand for.
func (p *checker) target() target {
	word := p.peek()
	if word.kind != wordToken {
		panic(p.expected("a type"))
	}
	switch name := strings.ToUpper(word.text); name {
	case "INT", "INTEGER":
		p.next()
		return target{typ: bigIntType, flavour: intFlavour}
	case "DATE":
		p.next()
		return target{typ: timestampType, flavour: dateFlavour}
	case "CHAR", "VARCHAR":
		p.next()
		t := target{typ: stringType, padded: name == "CHAR", length: int(bit(name == "CHAR"))}
		if sizes := must(p.sizes()); len(sizes) > 0 {
			if t.length = sizes[0]; len(sizes) > 1 || t.length < 1 || t.padded && t.length > maxPaddedLength {
				reject(word.offset, "%s takes one length, of at least 1 and for CHAR at most %d; or write STRING", name, maxPaddedLength)
			}
		}
		return t
	case "NUMERIC", "DEC":
		p.tokens[0].text = batch.Decimal.String()
	case "TIMESTAMP", "TIMESTAMP_LTZ":
		p.next()
		switch sizes := must(p.sizes()); {
		case slices.Equal(sizes, []int{0}):
			return target{typ: timestampType, flavour: secondsFlavour}
		case len(sizes) > 1 || len(sizes) == 1 && sizes[0] < 3:
			reject(word.offset, "a TIMESTAMP holds milliseconds; write TIMESTAMP, or TIMESTAMP(0) for whole seconds")
		}
		return target{typ: timestampType}
	case "VARBINARY":
		p.tokens[0].text = batch.Bytes.String()
	}
	typ := must(p.columnType())
	if typ.Kind == batch.Double {
		p.accept("PRECISION")
	}
	return target{typ: typ}
}

// fitText cuts a STRING to the length, and pads it.
func (t target) fitText(r *row) error {
	text := r.text(0)
	rest, missing := text, t.length
	for ; missing > 0 && len(rest) > 0; missing-- {
		rest = afterCharacter(rest)
	}
	r.scratch = append(r.scratch, text[:len(text)-len(rest)]...)
	for ; t.padded && missing > 0; missing-- {
		r.scratch = append(r.scratch, ' ')
	}
	return r.putText(r.scratch)
}
