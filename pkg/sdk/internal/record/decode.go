package record

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

const (
	absent  = 0
	present = 1

	narrowPrecision = 18
	wideSize        = 16
)

// Cut splits an encoded row after its first value.
func Cut(row []byte, column Column) (value, rest []byte) {
	size := 1
	switch {
	case row[0] == absent:
	case column.Kind == kinds[text].sql, column.Kind == kinds[blob].sql, column.Precision > narrowPrecision:
		length, width := binary.Uvarint(row[1:])
		size += width + int(length)
	default:
		size += 8
	}
	return row[:size], row[size:]
}

// Decode sets the variable from an encoded row. Nothing in it aliases the row.
func (b *Binding) Decode(row []byte) error {
	for i := range b.fields {
		f, isNull := &b.fields[i], row[0] == absent
		row = row[1:]
		switch {
		case isNull && f.nulls == never:
			return fmt.Errorf("column %s is NULL, which %s cannot hold; make it a pointer or a sql.Null[%s]", f.column.Name, f.name, f.variable.Type())
		case isNull:
			f.variable.SetZero()
		case f.kind == text, f.kind == blob, f.column.Precision > narrowPrecision:
			length, width := binary.Uvarint(row)
			b.setBytes(f, row[width:width+int(length)])
			row = row[width+int(length):]
		default:
			if err := f.setNumber(int64(binary.LittleEndian.Uint64(row))); err != nil {
				return err
			}
			row = row[8:]
		}
	}
	return nil
}

func (b *Binding) setBytes(f *field, data []byte) {
	switch v := f.fill(); f.kind {
	case text:
		v.SetString(b.arena.String(data))
	case blob:
		v.SetBytes(b.arena.Bytes(data))
	default:
		low, high := binary.LittleEndian.Uint64(data), int64(binary.LittleEndian.Uint64(data[8:]))
		if high == int64(low)>>63 {
			*gotype.Decimal(v) = exact.New(int64(low), f.column.Scale)
			return
		}
		n := big.NewInt(high)
		*gotype.Decimal(v) = exact.OfBig(n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(low)), f.column.Scale)
	}
}

func (f *field) setNumber(n int64) error {
	switch v := f.fill(); {
	case f.kind == signed && !v.OverflowInt(n):
		v.SetInt(n)
	case f.kind == unsigned && n >= 0 && !v.OverflowUint(uint64(n)):
		v.SetUint(uint64(n))
	case f.kind == boolean:
		v.SetBool(n != 0)
	case f.kind == double:
		v.SetFloat(math.Float64frombits(uint64(n)))
	case f.kind == decimal:
		*gotype.Decimal(v) = exact.New(n, f.column.Scale)
	case f.kind == timestamp:
		*gotype.Time(v) = time.UnixMilli(n).UTC()
	default:
		return fmt.Errorf("column %s is %d, which %s cannot hold in type %s; use int64", f.column.Name, n, f.name, v.Type())
	}
	return nil
}
