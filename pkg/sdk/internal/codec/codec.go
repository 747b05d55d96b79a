// Package codec is the encoding of values in state. It is a stored format, which docs/sdk.md describes.
//
// A value is a byte that says its kind, and then its contents up to its end. So a value that
// was stored as another type is refused, and not misread.
package codec

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// The first bytes of values. List and Map begin the records that head collections.
const (
	kindNil           = '0'
	kindPointer       = '*'
	kindBool          = 'b'
	kindInt           = 'i'
	kindUint          = 'u'
	kindFloat         = 'f'
	kindBytes         = 's'
	kindTime          = 't'
	kindDecimal       = 'd'
	kindSequence      = '['
	kindPairs         = 'm'
	kindStruct        = '{'
	kindBinary        = 'x'
	kindText          = 'y'
	List         byte = 'L'
	Map          byte = 'M'
)

var kindNames = map[byte]string{
	kindNil: "a nil pointer", kindPointer: "a pointer", kindBool: "a bool", kindInt: "a signed integer", kindUint: "an unsigned integer",
	kindFloat: "a float", kindBytes: "a string or bytes", kindTime: "a time", kindDecimal: "a decimal", kindSequence: "a slice or array",
	kindPairs: "a Go map", kindStruct: "a struct", kindBinary: "a binary-marshalled value", kindText: "a text-marshalled value",
	List: "an sdk.List", Map: "an sdk.Map",
}

var errMalformed = errors.New("its bytes are malformed")

// Mismatch is the error for stored data that does not begin as wanted.
func Mismatch(data []byte, wanted string) error {
	if len(data) == 0 || kindNames[data[0]] == "" {
		return errMalformed
	}
	return fmt.Errorf("it holds %s, and is read as %s", kindNames[data[0]], wanted)
}

// maxDepth turns a value that contains itself into an error. An overflowing stack would end the process.
const maxDepth = 1000

// coder takes addressable values. Its functions see what follows the kind.
type coder struct {
	kind   byte
	encode func(dst []byte, v reflect.Value, depth int) ([]byte, error)
	// decode is given a zero value.
	decode func(data []byte, v reflect.Value) error
}

func (c *coder) append(dst []byte, v reflect.Value, depth int) ([]byte, error) {
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("it is nested more than %d deep, or contains itself", maxDepth)
	case c.kind == kindPointer && v.IsNil():
		return append(dst, kindNil), nil
	}
	return c.encode(append(dst, c.kind), v, depth+1)
}

func (c *coder) read(data []byte, v reflect.Value) error {
	switch {
	case len(data) > 0 && data[0] == c.kind:
		return c.decode(data[1:], v)
	case len(data) == 1 && data[0] == kindNil && c.kind == kindPointer:
		return nil
	}
	return Mismatch(data, v.Type().String())
}

// Codec encodes one type. It belongs to one goroutine.
type Codec[T any] struct {
	coder *coder
	// Values pass through scratch, so that they need not escape to the heap.
	scratch  T
	variable reflect.Value
	buffer   []byte
}

// New refuses a type of which some part would be lost.
func New[T any]() (*Codec[T], error) { return build[T](false) }

// NewKey also refuses a type whose equal values could have different encodings.
func NewKey[T any]() (*Codec[T], error) { return build[T](true) }

func build[T any](isKey bool) (*Codec[T], error) {
	c := &Codec[T]{}
	c.variable = reflect.ValueOf(&c.scratch).Elem()
	b := &builder{isKey: isKey, known: map[reflect.Type]*coder{}, arena: &gotype.Arena{}}
	var err error
	c.coder, err = b.coderOf(c.variable.Type())
	return c, err
}

// Encode returns bytes that are good until the next call.
func (c *Codec[T]) Encode(value T) ([]byte, error) {
	var err error
	c.scratch = value
	c.buffer, err = c.coder.append(c.buffer[:0], c.variable, 0)
	return c.buffer, err
}

// Decode returns a value that shares nothing with data.
func (c *Codec[T]) Decode(data []byte) (T, error) {
	var zero T
	c.scratch = zero
	err := c.coder.read(data, c.variable)
	return c.scratch, err
}

type builder struct {
	isKey bool
	// known also holds the coders that are being built, for types that refer to themselves.
	known map[reflect.Type]*coder
	arena *gotype.Arena
}

func (b *builder) coderOf(t reflect.Type) (*coder, error) {
	if c := b.known[t]; c != nil {
		return c, nil
	}
	c := &coder{}
	b.known[t] = c
	var err error
	*c, err = b.choose(t)
	return c, err
}

func (b *builder) choose(t reflect.Type) (coder, error) {
	switch kind := t.Kind(); {
	case b.isKey && (kind == reflect.Pointer || reflect.Zero(t).CanFloat()):
		return coder{}, fmt.Errorf("%s cannot be in a map's key; use integers, strings, times, decimals, or structs of them", t)
	case kind == reflect.Pointer:
		return b.pointer(t)
	case gotype.IsTime(t):
		return timeCoder, nil
	case gotype.IsDecimal(t):
		return decimalCoder, nil
	}
	if c, ok := b.scalar(t); ok {
		return c, nil
	}
	if c, ok := marshalled(t); ok {
		return c, nil
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return b.sequence(t)
	case reflect.Map:
		return b.pairs(t)
	case reflect.Struct:
		return b.structure(t)
	}
	return coder{}, fmt.Errorf("%s cannot be stored; use a concrete type that holds data", t)
}
