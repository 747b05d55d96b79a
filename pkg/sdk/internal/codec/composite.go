package codec

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/neap-stream/neap/pkg/sdk/internal/gotype"
)

// appendPart writes a value after its length, a uvarint.
func (c *coder) appendPart(dst []byte, v reflect.Value, depth int) ([]byte, error) {
	start := len(dst)
	dst, err := c.append(append(dst, 0), v, depth)
	if err != nil {
		return nil, err
	}
	var buffer [binary.MaxVarintLen64]byte
	return slices.Replace(dst, start, start+1, binary.AppendUvarint(buffer[:0], uint64(len(dst)-start-1))...), nil
}

// cutPart returns an empty part, which is no value, if data is malformed.
func cutPart(data []byte) (part, rest []byte) {
	length, width := binary.Uvarint(data)
	if width <= 0 || length > uint64(len(data)-width) {
		return nil, nil
	}
	return data[width : width+int(length)], data[width+int(length):]
}

func (c *coder) readPart(data []byte, v reflect.Value) (rest []byte, err error) {
	part, rest := cutPart(data)
	return rest, c.read(part, v)
}

func (b *builder) pointer(t reflect.Type) (coder, error) {
	element, err := b.coderOf(t.Elem())
	return coder{
		kind: kindPointer,
		encode: func(dst []byte, v reflect.Value, depth int) ([]byte, error) {
			return element.append(dst, v.Elem(), depth)
		},
		decode: func(data []byte, v reflect.Value) error {
			v.Set(reflect.New(t.Elem()))
			return element.read(data, v.Elem())
		},
	}, err
}

func (b *builder) sequence(t reflect.Type) (coder, error) {
	if t.Elem().Kind() == reflect.Uint8 {
		return byteArrayCoder, nil
	}
	element, err := b.coderOf(t.Elem())
	return coder{
		kind: kindSequence,
		encode: func(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
			for i := 0; i < v.Len() && err == nil; i++ {
				dst, err = element.appendPart(dst, v.Index(i), depth)
			}
			return dst, err
		},
		decode: func(data []byte, v reflect.Value) (err error) {
			count := 0
			for rest := data; len(rest) > 0; count++ {
				_, rest = cutPart(rest)
			}
			if t.Kind() == reflect.Slice {
				v.Grow(count)
				v.SetLen(count)
			} else if count != v.Len() {
				return fmt.Errorf("it holds %d elements, and is read as %s", count, t)
			}
			for i := 0; i < count && err == nil; i++ {
				data, err = element.readPart(data, v.Index(i))
			}
			return err
		},
	}, err
}

func (b *builder) pairs(t reflect.Type) (coder, error) {
	keys, err := b.coderOf(t.Key())
	if err != nil {
		return coder{}, err
	}
	values, err := b.coderOf(t.Elem())
	return coder{
		kind: kindPairs,
		encode: func(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			for pair := v.MapRange(); err == nil && pair.Next(); {
				key.SetIterKey(pair)
				value.SetIterValue(pair)
				if dst, err = keys.appendPart(dst, key, depth); err == nil {
					dst, err = values.appendPart(dst, value, depth)
				}
			}
			return dst, err
		},
		decode: func(data []byte, v reflect.Value) (err error) {
			v.Set(reflect.MakeMap(t)) // Even an empty one, so that it can be added to.
			for len(data) > 0 && err == nil {
				key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
				if data, err = keys.readPart(data, key); err == nil {
					data, err = values.readPart(data, value)
				}
				v.SetMapIndex(key, value)
			}
			return err
		},
	}, err
}

type member struct {
	gotype.Field
	coder *coder
}

// structure stores fields by name, so that a struct may gain, lose and reorder them.
func (b *builder) structure(t reflect.Type) (coder, error) {
	var members []member
	for _, field := range gotype.Fields(t) {
		if !field.IsExported() {
			return coder{}, fmt.Errorf("field %s of %s is unexported, and would be lost; export it, or tag it `neap:\"-\"`", field.Name, t)
		}
		if slices.ContainsFunc(members, func(m member) bool { return m.Label == field.Label }) {
			return coder{}, fmt.Errorf("two fields of %s are stored as %s; rename one with the tag `neap:\"name\"`", t, field.Label)
		}
		c, err := b.coderOf(field.Type)
		if err != nil {
			return coder{}, fmt.Errorf("field %s: %w", field.Name, err)
		}
		members = append(members, member{Field: field, coder: c})
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.Label, b.Label) })
	return coder{
		kind: kindStruct,
		encode: func(dst []byte, v reflect.Value, depth int) (_ []byte, err error) {
			for i := 0; i < len(members) && err == nil; i++ {
				m := &members[i]
				dst = append(binary.AppendUvarint(dst, uint64(len(m.Label))), m.Label...)
				dst, err = m.coder.appendPart(dst, v.FieldByIndex(m.Index), depth)
			}
			return dst, err
		},
		decode: func(data []byte, v reflect.Value) error { return readMembers(members, data, v) },
	}, nil
}

func readMembers(members []member, data []byte, v reflect.Value) error {
	for len(data) > 0 {
		var label, value []byte
		label, data = cutPart(data)
		if value, data = cutPart(data); len(value) == 0 {
			return errMalformed
		}
		for len(members) > 0 && members[0].Label < string(label) {
			members = members[1:]
		}
		if len(members) == 0 || members[0].Label != string(label) {
			continue
		}
		if err := members[0].coder.read(value, v.FieldByIndex(members[0].Index)); err != nil {
			return fmt.Errorf("field %s: %w", members[0].Name, err)
		}
	}
	return nil
}
