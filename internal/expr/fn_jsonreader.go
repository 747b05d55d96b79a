package expr

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"
)

type jsonMember struct{ name, value []byte }

// jsonReader walks documents with memory that it reuses. Values are slices of the document, which must be valid.
type jsonReader struct {
	decoder jx.Decoder
	writer  jx.Writer
	// members is a stack, on which each level of a walk keeps its children.
	members []jsonMember
	text    []byte
	array   []byte
}

const jsonSpace = " \t\r\n"

// open returns the document without surrounding space, or nil if it is not JSON.
func (r *jsonReader) open(document []byte) []byte {
	if r.decoder.ResetBytes(document); r.decoder.Validate() != nil || nestsTooDeeply(document) {
		return nil
	}
	return bytes.Trim(document, jsonSpace)
}

// maxJSONDepth bounds the work of a walk, which reads a value once for each level above it.
const maxJSONDepth = 1000

func nestsTooDeeply(document []byte) bool {
	if len(document) <= 2*maxJSONDepth {
		return false
	}
	depth, quoted := 0, false
	for i := 0; i < len(document) && depth <= maxJSONDepth; i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > maxJSONDepth
}

func isJSONScalar(value []byte) bool { return value[0] != '{' && value[0] != '[' }

// push puts the children of an object or array on the stack, and returns them.
func (r *jsonReader) push(value []byte) []jsonMember {
	base := len(r.members)
	add := func(d *jx.Decoder, name []byte) error {
		raw, err := d.Raw()
		r.members = append(r.members, jsonMember{name, bytes.TrimLeft(raw, jsonSpace)})
		return err
	}
	switch r.decoder.ResetBytes(value); value[0] {
	case '{':
		_ = r.decoder.ObjBytes(add)
	case '[':
		_ = r.decoder.Arr(func(d *jx.Decoder) error { return add(d, nil) })
	}
	return r.members[base:]
}

func (r *jsonReader) popTo(size int) { r.members = r.members[:size] }

// child follows a step that is not a wildcard. Of members with one name, the last counts.
func (r *jsonReader) child(value []byte, step jsonStep) []byte {
	defer r.popTo(len(r.members))
	children := r.push(value)
	switch {
	case step.isIndex && value[0] == '[':
		if step.index < 0 {
			step.index += len(children)
		}
		if step.index >= 0 && step.index < len(children) {
			return children[step.index].value
		}
	case !step.isIndex && value[0] == '{':
		for _, member := range slices.Backward(children) {
			if string(member.name) == step.name {
				return member.value
			}
		}
	}
	return nil
}

// find returns the value at a path, or nil if there is none.
func (r *jsonReader) find(value []byte, path jsonPath) []byte {
	steps := path.steps
	for ; value != nil && len(steps) > 0 && !steps[0].isWildcard; steps = steps[1:] {
		value = r.child(value, steps[0])
	}
	if !path.plural || value == nil && !path.lax {
		return value
	}
	r.array = append(r.array[:0], '[')
	r.collect(value, steps)
	r.array = append(r.array, ']')
	return r.array
}

func (r *jsonReader) collect(value []byte, steps []jsonStep) {
	switch {
	case value == nil:
	case len(steps) == 0:
		if len(r.array) > 1 {
			r.array = append(r.array, ',')
		}
		r.array = append(r.array, value...)
	case steps[0].isWildcard:
		defer r.popTo(len(r.members))
		for _, member := range r.push(value) {
			r.collect(member.value, steps[1:])
		}
	default:
		r.collect(r.child(value, steps[0]), steps[1:])
	}
}

// scalarText returns the content of a string, or else the value as it is written. It is valid until the next call.
func (r *jsonReader) scalarText(value []byte) []byte {
	if value[0] != '"' {
		return value
	}
	r.decoder.ResetBytes(value)
	r.text, _ = r.decoder.StrAppend(r.text[:0])
	return r.text
}

// appendCanonical writes a value as Flink does: without space, with the fewest escapes, and with members in order of name.
func (r *jsonReader) appendCanonical(dst, value []byte) []byte {
	switch {
	case value[0] == '"':
		return r.appendString(dst, r.scalarText(value))
	case isJSONScalar(value):
		return append(dst, value...)
	}
	defer r.popTo(len(r.members))
	children, isObject := r.push(value), value[0] == '{'
	if isObject {
		slices.SortStableFunc(children, func(a, b jsonMember) int { return bytes.Compare(a.name, b.name) })
	}
	dst = append(dst, value[0])
	for i, member := range children {
		last := i == len(children)-1
		if isObject {
			if !last && bytes.Equal(member.name, children[i+1].name) {
				continue
			}
			dst = append(r.appendString(dst, member.name), ':')
		}
		if dst = r.appendCanonical(dst, member.value); !last {
			dst = append(dst, ',')
		}
	}
	return append(dst, value[len(value)-1])
}

func (r *jsonReader) appendString(dst, text []byte) []byte {
	r.writer.Buf = dst
	r.writer.ByteStr(text)
	return r.writer.Buf
}
