package codec

import (
	"fmt"
	"reflect"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// Verify checks that data, the encoding of a value, decodes to its like. Only a type's own marshalling can fail this.
func (c *Codec[T]) Verify(value T, data []byte) error {
	decoded, err := c.Decode(data)
	if err == nil && !alike(reflect.ValueOf(&value).Elem(), reflect.ValueOf(&decoded).Elem(), 0) {
		err = fmt.Errorf("%+v is read back as %+v; its Marshal and Unmarshal methods must keep all of it", value, decoded)
	}
	return err
}

// alike overlooks what the encoding is documented to drop, and what cannot be compared.
func alike(a, b reflect.Value, depth int) bool {
	if depth++; depth > maxDepth {
		return true
	}
	switch kind := a.Kind(); {
	case gotype.IsTime(a.Type()):
		return !a.CanAddr() || gotype.Time(a).Equal(*gotype.Time(b))
	case a.CanFloat():
		return a.Float() == b.Float() || (a.Float() != a.Float() && b.Float() != b.Float())
	case kind == reflect.Pointer:
		return a.IsNil() == b.IsNil() && (a.Pointer() == b.Pointer() || alike(a.Elem(), b.Elem(), depth))
	case kind == reflect.Slice, kind == reflect.Array:
		same := a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = alike(a.Index(i), b.Index(i), depth)
		}
		return same
	case kind == reflect.Map:
		same := a.Len() == b.Len()
		for pair := a.MapRange(); same && pair.Next(); {
			other := b.MapIndex(pair.Key())
			same = !other.IsValid() || alike(pair.Value(), other, depth) // A key may be a pointer or have a zone.
		}
		return same
	case kind == reflect.Struct:
		for _, field := range gotype.Fields(a.Type()) {
			if !alike(a.FieldByIndex(field.Index), b.FieldByIndex(field.Index), depth) {
				return false
			}
		}
		return true
	}
	return a.Kind() == reflect.Interface || a.Kind() == reflect.Func || a.Kind() == reflect.Chan || a.Equal(b)
}
