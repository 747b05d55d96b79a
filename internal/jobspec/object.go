package jobspec

import (
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

// object is a mapping with fixed fields.
type object struct {
	value
	// sound is false if the mapping is absent or has a problem that may explain a missing field.
	sound bool
}

// object reads a mapping that may have the named fields. No value at all is an empty mapping.
func (v value) object(fields ...string) object {
	if v.present() && v.node.kind == nullNode {
		return object{v, true}
	}
	wanted := "{}"
	if len(fields) > 0 {
		wanted = "a mapping of " + strings.Join(fields, ", ")
	}
	if !v.is(mappingNode, wanted) {
		return object{value{v.doc, nil, v.path}, false}
	}
	o := object{v, true}
	for _, e := range v.node.entries {
		if !slices.Contains(fields, e.key) {
			o.sound = false
			v.doc.report(e.at, v.path, "unknown field %q; %s", e.key, unknownFieldHint(v.node, e, fields))
		}
	}
	return o
}

func unknownFieldHint(mapping *node, unknown entry, fields []string) string {
	_, near := suggest.Closest(unknown.key, fields)
	bare := unknown.value.kind == nullNode && unknown.value.text == ""
	switch {
	case len(fields) == 0:
		return "there are no fields here, so write {}"
	case bare && mapping.flow && !near && unknown.at != mapping.entries[0].at:
		return "inside {...} a comma ends a value, so if this belongs to the one before it, " + quoteIt
	case !near && homeOf(unknown.key) != "":
		return "it belongs " + homeOf(unknown.key)
	}
	return suggest.Hint(unknown.key, fields)
}

func (o object) optional(name string) value {
	if !o.present() {
		return o.child(name, nil)
	}
	return o.child(name, o.node.get(name))
}

func (o object) required(name string) value {
	field := o.optional(name)
	if o.sound && !field.present() {
		o.fail("%q is missing", name)
	}
	return field
}

// refuse reports a field that has no meaning beside the others, and whether it is there.
func (o object) refuse(name, why string) bool {
	field := o.optional(name)
	if field.present() && field.node.kind != brokenNode {
		field.fail("%s", why)
	}
	return field.present()
}

// exactlyOne returns which of the named fields is present, or "" unless just one is; what says what they are.
func (o object) exactlyOne(what string, names ...string) string {
	if !o.present() {
		return ""
	}
	first, several := "", false
	for _, e := range o.node.entries {
		switch {
		case !slices.Contains(names, e.key):
		case first == "":
			first = e.key
		default:
			several = true
			o.doc.report(e.at, o.path, "has both %q and %q; it takes one %s", first, e.key, what)
		}
	}
	if first == "" && o.sound {
		o.fail("has no %s; add one of %s", what, strings.Join(names, ", "))
	}
	if several {
		return ""
	}
	return first
}
