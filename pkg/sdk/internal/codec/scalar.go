package codec

import (
	"bytes"
	"encoding"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/neap-stream/neap/pkg/sdk/internal/exact"
	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// signBit is flipped in signed numbers, which are big-endian, so that their encodings sort as they do.
const signBit = 1 << 63

func (b *builder) scalar(t reflect.Type) (coder, bool) {
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.Bool:
		return boolCoder, true
	case zero.CanInt():
		return intCoder, true
	case zero.CanUint():
		return uintCoder, true
	case zero.CanFloat():
		return floatCoder, true
	case t.Kind() == reflect.String:
		return coder{
			kind:   kindBytes,
			encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) { return append(dst, v.String()...), nil },
			decode: func(data []byte, v reflect.Value) error { v.SetString(b.arena.String(data)); return nil },
		}, true
	case gotype.IsBytes(t):
		return coder{kind: kindBytes, encode: appendBytes, decode: func(data []byte, v reflect.Value) error {
			if len(data) > 0 {
				v.SetBytes(b.arena.Bytes(data))
			}
			return nil
		}}, true
	}
	return coder{}, false
}

func appendBytes(dst []byte, v reflect.Value, _ int) ([]byte, error) {
	return append(dst, v.Bytes()...), nil
}

var byteArrayCoder = coder{kind: kindBytes, encode: appendBytes, decode: func(data []byte, v reflect.Value) error {
	if len(data) != v.Len() {
		return fmt.Errorf("it holds %d bytes, and is read as %s", len(data), v.Type())
	}
	copy(v.Bytes(), data)
	return nil
}}

// word makes the coder of a kind that takes eight bytes. set reports whether the number fits.
func word(kind byte, get func(reflect.Value) uint64, set func(reflect.Value, uint64) bool) coder {
	return coder{
		kind: kind,
		encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) {
			return binary.BigEndian.AppendUint64(dst, get(v)), nil
		},
		decode: func(data []byte, v reflect.Value) error {
			if len(data) != 8 {
				return errMalformed
			}
			if !set(v, binary.BigEndian.Uint64(data)) {
				return fmt.Errorf("it holds a number that does not fit %s", v.Type())
			}
			return nil
		},
	}
}

var (
	intCoder = word(kindInt, func(v reflect.Value) uint64 { return uint64(v.Int()) ^ signBit }, func(v reflect.Value, n uint64) bool {
		v.SetInt(int64(n ^ signBit))
		return v.Int() == int64(n^signBit)
	})
	uintCoder = word(kindUint, reflect.Value.Uint, func(v reflect.Value, n uint64) bool {
		v.SetUint(n)
		return v.Uint() == n
	})
	floatCoder = word(kindFloat, func(v reflect.Value) uint64 { return math.Float64bits(v.Float()) }, func(v reflect.Value, n uint64) bool {
		v.SetFloat(math.Float64frombits(n))
		return !v.OverflowFloat(math.Float64frombits(n))
	})
)

var boolCoder = coder{
	kind: kindBool,
	encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) {
		if v.Bool() {
			return append(dst, 1), nil
		}
		return append(dst, 0), nil
	},
	decode: func(data []byte, v reflect.Value) error {
		if len(data) != 1 {
			return errMalformed
		}
		v.SetBool(data[0] != 0)
		return nil
	},
}

var timeCoder = coder{
	kind: kindTime,
	encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) {
		t, be := gotype.Time(v), binary.BigEndian
		return be.AppendUint32(be.AppendUint64(dst, uint64(t.Unix())^signBit), uint32(t.Nanosecond())), nil
	},
	decode: func(data []byte, v reflect.Value) error {
		if len(data) != 12 {
			return errMalformed
		}
		*gotype.Time(v) = time.Unix(int64(binary.BigEndian.Uint64(data)^signBit), int64(binary.BigEndian.Uint32(data[8:]))).UTC()
		return nil
	},
}

var decimalCoder = coder{
	kind:   kindDecimal,
	encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) { return gotype.Decimal(v).Append(dst), nil },
	decode: func(data []byte, v reflect.Value) (err error) {
		*gotype.Decimal(v), err = exact.ParseBytes(data)
		return err
	},
}

type binaryMarshalled interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

type textMarshalled interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

func marshalled(t reflect.Type) (coder, bool) {
	if c, ok := marshalledBy(t, kindBinary, binaryMarshalled.MarshalBinary, binaryMarshalled.UnmarshalBinary); ok {
		return c, true
	}
	return marshalledBy(t, kindText, textMarshalled.MarshalText, textMarshalled.UnmarshalText)
}

func marshalledBy[I any](t reflect.Type, kind byte, marshal func(I) ([]byte, error), unmarshal func(I, []byte) error) (coder, bool) {
	implements := func(t reflect.Type) bool {
		return t.Implements(reflect.TypeFor[I]()) || reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
	}
	if t.Kind() == reflect.Interface || !implements(t) {
		return coder{}, false
	}
	if t.Kind() == reflect.Struct && t.NumField() > 1 {
		for field := range t.Fields() {
			if field.Anonymous && implements(field.Type) { // The methods would store this field alone.
				return coder{}, false
			}
		}
	}
	return coder{
		kind: kind,
		encode: func(dst []byte, v reflect.Value, _ int) ([]byte, error) {
			data, err := marshal(v.Addr().Interface().(I))
			return append(dst, data...), err
		},
		decode: func(data []byte, v reflect.Value) error {
			return unmarshal(v.Addr().Interface().(I), bytes.Clone(data))
		},
	}, true
}
