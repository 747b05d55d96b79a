package record

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// The range of a TIMESTAMP.
var (
	FirstTime = time.Date(0, time.January, 1, 0, 0, 0, 0, time.UTC)
	LastTime  = time.Date(9999, time.December, 31, 23, 59, 59, 999_999_999, time.UTC)
)

// Append encodes the variable as a row. After an error, dst is returned as it was.
func (b *Binding) Append(dst []byte) ([]byte, error) {
	row := dst
	for i := range b.fields {
		f := &b.fields[i]
		v, isSet := f.value()
		if !isSet {
			row = append(row, absent)
			continue
		}
		var err error
		if row, err = f.append(append(row, present), v); err != nil {
			return dst, fmt.Errorf("%s does not fit column %s %s: %w", f.name, f.column.Name, f.sqlType(), err)
		}
	}
	return row, nil
}

func (f *field) append(dst []byte, v reflect.Value) ([]byte, error) {
	var number uint64
	switch f.kind {
	case text:
		if !utf8.ValidString(v.String()) {
			return nil, fmt.Errorf("%.100q is not UTF-8; use strings.ToValidUTF8, or a BYTES column", v.String())
		}
		return append(binary.AppendUvarint(dst, uint64(v.Len())), v.String()...), nil
	case blob:
		return append(binary.AppendUvarint(dst, uint64(v.Len())), v.Bytes()...), nil
	case decimal:
		return f.appendDecimal(dst, *gotype.Decimal(v))
	case boolean:
		if v.Bool() {
			number = 1
		}
	case signed:
		number = uint64(v.Int())
	case unsigned:
		if number = v.Uint(); number > math.MaxInt64 {
			return nil, fmt.Errorf("%d is too large; use a DECIMAL column", number)
		}
	case double:
		number = math.Float64bits(v.Float())
	case timestamp:
		t := *gotype.Time(v)
		if t.Before(FirstTime) || t.After(LastTime) {
			return nil, fmt.Errorf("%s is outside the years 0 to 9999", t)
		}
		number = uint64(t.UnixMilli())
	}
	return binary.LittleEndian.AppendUint64(dst, number), nil
}

func (f *field) appendDecimal(dst []byte, d exact.Decimal) ([]byte, error) {
	precision, scale := f.column.Precision, f.column.Scale
	if d.Scale() > scale {
		return nil, fmt.Errorf("%.100s has more than %d digits after the point; call Round(%[2]d), or raise the column's scale", d, scale)
	}
	low, fits := d.Int64At(scale)
	high := low >> 63
	if limit, narrow := exact.New(1, 0).Int64At(precision); fits && narrow {
		fits = -limit < low && low < limit
	} else if !fits {
		n := d.BigAt(scale)
		fits = n.CmpAbs(exact.Pow10(precision)) < 0
		low = int64(new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64())
		high = n.Rsh(n, 64).Int64()
	}
	switch le := binary.LittleEndian; {
	case !fits:
		return nil, fmt.Errorf("%.100s has more than %d digits before the point; raise the column's precision", d, precision-scale)
	case precision <= narrowPrecision:
		return le.AppendUint64(dst, uint64(low)), nil
	default:
		return le.AppendUint64(le.AppendUint64(append(dst, wideSize), uint64(low)), uint64(high)), nil
	}
}
