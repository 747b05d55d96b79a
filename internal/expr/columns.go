package expr

import (
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
)

// Column is the definition of a column.
type Column struct {
	Name Name
	Type batch.Type
	// From is the string after FROM, or empty. FromOffset is that of its opening quote.
	From       string
	FromOffset int
	// Format and FormatOffset are likewise for FORMAT.
	Format       string
	FormatOffset int
	// MetadataOffset is that of the word METADATA.
	Metadata       bool
	MetadataOffset int
}

// Field returns the column's name and type.
func (c Column) Field() batch.Field { return batch.Field{Name: c.Name.Text, Type: c.Type} }

const (
	// defaultPrecision is that of a CAST to a bare DECIMAL, as in Flink SQL.
	defaultPrecision = 10
	// timestampPrecision is the digits of a second that a TIMESTAMP keeps.
	timestampPrecision = 3
)

var (
	kinds       = []batch.Kind{batch.Boolean, batch.BigInt, batch.Double, batch.Decimal, batch.String, batch.Bytes, batch.Timestamp}
	kindAliases = map[string]batch.Kind{"INT": batch.BigInt, "INTEGER": batch.BigInt, "FLOAT": batch.Double, "VARCHAR": batch.String}
)

// ParseColumns reads a list of definitions, each `name TYPE [FROM 'where'] [FORMAT 'pattern'] [METADATA]`.
// The last three may come in any order.
func ParseColumns(clause string) ([]Column, error) { return parseList(clause, (*parser).column) }

func (p *parser) column() (c Column, err error) {
	if c.Name, err = p.name(); err != nil {
		return Column{}, err
	}
	if p.peek().kind != wordToken {
		return Column{}, p.expected("the type of " + token{kind: wordToken, text: c.Name.Text}.String())
	}
	// SQL's default scale of zero would round every price that is read, without a word.
	if p.at("DECIMAL") && !p.after(1).at("(") {
		return Column{}, errorAt(p.peek().offset, "a DECIMAL column needs its digits in all and after the point, as in DECIMAL(12,2)")
	}
	if c.Type, err = p.columnType(); err != nil {
		return Column{}, err
	}
	for {
		switch keyword := p.peek(); {
		case c.From == "" && p.accept("FROM"):
			c.From, c.FromOffset, err = p.columnOption("a 'header' or '$.json.path' in single quotes")
		case c.Format == "" && p.accept("FORMAT"):
			c.Format, c.FormatOffset, err = p.columnOption("a pattern in single quotes, such as 'dd/MM/yyyy HH:mm'")
		case !c.Metadata && p.accept("METADATA"):
			c.Metadata, c.MetadataOffset = true, keyword.offset
		case p.at("FROM") || p.at("FORMAT") || p.at("METADATA"):
			err = errorAt(keyword.offset, "this column has %s already; keep one of the two", strings.ToUpper(keyword.text))
		default:
			return c, nil
		}
		if err != nil {
			return Column{}, err
		}
	}
}

// columnOption reads the string after FROM or FORMAT.
func (p *parser) columnOption(wanted string) (text string, offset int, err error) {
	option := p.peek()
	if option.kind != stringToken || option.text == "" {
		return "", 0, p.expected(wanted)
	}
	return p.next().text, option.offset, nil
}

// Pair names a column on each side of a lookup.
type Pair struct{ Left, Right Name }

// ParsePairs reads a list of `left = right`, in which one name stands for both.
func ParsePairs(clause string) ([]Pair, error) {
	return parseList(clause, func(p *parser) (pair Pair, err error) {
		pair.Left, err = p.name()
		if pair.Right = pair.Left; err == nil && p.accept("=") {
			pair.Right, err = p.name()
		}
		return pair, err
	})
}

func (p *parser) columnType() (batch.Type, error) {
	word := p.next()
	kind, err := kindNamed(word)
	if err != nil {
		return batch.Type{}, err
	}
	open := p.peek().offset
	sizes, err := p.sizes()
	switch {
	case err != nil:
		return batch.Type{}, err
	case kind == batch.Decimal:
		return decimalType(sizes, open)
	case len(sizes) == 0:
	case len(sizes) == 1 && strings.EqualFold(word.text, "VARCHAR"): // The length is not enforced, as in Flink.
	case kind != batch.Timestamp:
		return batch.Type{}, errorAt(open, "%s takes no size; remove the parentheses", kind)
	case len(sizes) > 1 || sizes[0] != timestampPrecision:
		return batch.Type{}, errorAt(open, "a TIMESTAMP holds milliseconds; write TIMESTAMP or TIMESTAMP(%d)", timestampPrecision)
	}
	return batch.Type{Kind: kind}, nil
}

func kindNamed(word token) (batch.Kind, error) {
	upper := strings.ToUpper(word.text)
	if kind, ok := kindAliases[upper]; ok {
		return kind, nil
	}
	if remedy, ok := foreignTypes[upper]; ok {
		return 0, errorAt(word.offset, "unknown type %s; %s", word, remedy)
	}
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		if names[i] = kind.String(); names[i] == upper {
			return kind, nil
		}
	}
	return 0, errorAt(word.offset, "unknown type %s; %s", word, suggest.Hint(word.text, names))
}

// sizes reads the numbers in parentheses after a type's name, if there are any.
func (p *parser) sizes() ([]int, error) {
	if !p.accept("(") {
		return nil, nil
	}
	var sizes []int
	for {
		size, err := strconv.Atoi(p.peek().text)
		if p.peek().kind != numberToken || err != nil {
			return nil, p.expected("a whole number")
		}
		p.next()
		sizes = append(sizes, size)
		if p.accept(")") {
			return sizes, nil
		}
		if !p.accept(",") {
			return nil, p.expected(`")"`)
		}
	}
}

func decimalType(sizes []int, offset int) (batch.Type, error) {
	t := batch.Type{Kind: batch.Decimal, Precision: defaultPrecision}
	if len(sizes) > 0 {
		t.Precision = sizes[0]
	}
	if len(sizes) > 1 {
		t.Scale = sizes[1]
	}
	switch {
	case len(sizes) > 2:
		return batch.Type{}, errorAt(offset, "DECIMAL takes a precision and a scale, as in DECIMAL(12,2)")
	case t.Precision < 1 || t.Precision > batch.MaxDecimalPrecision:
		return batch.Type{}, errorAt(offset, "a DECIMAL has 1 to %d digits, not %d; use DOUBLE or STRING for more", batch.MaxDecimalPrecision, t.Precision)
	case t.Scale > t.Precision:
		return batch.Type{}, errorAt(offset, "a DECIMAL's scale (%d) must not exceed its precision (%d)", t.Scale, t.Precision)
	}
	return t, nil
}
