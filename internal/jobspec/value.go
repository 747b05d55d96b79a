package jobspec

import "strings"

// value is a node on its way to being decoded. Its methods report what is wrong and return
// zero, so decoders need no error handling; on an absent or broken value they are silent.
type value struct {
	doc *document
	// node is nil if the field is absent.
	node *node
	path path
}

func (d *document) top() value { return value{doc: d, node: d.root} }

func (v value) child(name string, n *node) value { return value{v.doc, n, v.path.child(name)} }

func (v value) present() bool { return v.node != nil }

func (v value) fail(format string, args ...any) { v.doc.report(v.node.at, v.path, format, args...) }

// is reports whether the value is of a kind; wanted describes that kind to the user.
func (v value) is(kind nodeKind, wanted string) bool {
	switch {
	case v.node == nil || v.node.kind == brokenNode:
	case v.node.kind == kind:
		return true
	case v.node.kind == nullNode && v.doc.commentFollows(v.node.at):
		v.fail(`expected %s, found nothing; YAML reads " #" as the start of a comment, so if that is the value, quote it`, wanted)
	case v.node.kind == nullNode && v.node.text != "" && kind == scalarNode:
		v.fail("expected %s, found nothing; YAML reads %s as nothing, so if that is the value, quote it", wanted, v.node.text)
	default:
		v.fail("expected %s, found %s", wanted, v.node.kind)
	}
	return false
}

func (v value) scalar() (string, bool) {
	if !v.is(scalarNode, scalarNode.String()) {
		return "", false
	}
	if v.node.straySecret {
		v.fail(noSecretsHere)
		v.node.kind = brokenNode
		return "", false
	}
	return v.node.text, true
}

// decode converts a scalar, without the blanks around it.
func decode[T any](v value, parse func(string) (T, error)) T {
	result, _ := tryDecode(v, parse)
	return result
}

// tryDecode is decode, and also reports whether the value is present and sound.
func tryDecode[T any](v value, parse func(string) (T, error)) (T, bool) {
	return decodeExact(v, func(text string) (T, error) { return parse(strings.TrimSpace(text)) })
}

// decodeExact is tryDecode for a scalar in which blanks count.
func decodeExact[T any](v value, parse func(string) (T, error)) (result T, ok bool) {
	text, ok := v.scalar()
	if !ok {
		return result, false
	}
	parsed, err := parse(text)
	if err != nil {
		v.fail("%v", err)
		return result, false
	}
	return parsed, true
}

func ifPresent[T any](v value, decodeValue func(value) T) *T {
	if !v.present() {
		return nil
	}
	return new(decodeValue(v))
}

// list returns the items of a list that must have some.
func (v value) list() []value {
	if !v.is(listNode, listNode.String()) {
		return nil
	}
	if len(v.node.items) == 0 {
		v.fail("the list is empty; it needs at least one item")
	}
	items := make([]value, len(v.node.items))
	for i, item := range v.node.items {
		items[i] = value{v.doc, item, v.path}
	}
	return items
}

// oneOrMore returns the items of a list, or else the value itself.
func (v value) oneOrMore() []value {
	switch {
	case v.node == nil:
		return nil
	case v.node.kind == listNode:
		return v.list()
	}
	return []value{v}
}

// clause returns a comma-separated clause as written, joining it if it is a list.
func (v value) clause() string {
	var parts []string
	items := v.oneOrMore()
	for i, item := range items {
		if i < len(items)-1 && strings.Contains(item.node.text, "--") {
			item.node.text += "\n" // Or an SQL comment would run on into the next items.
		}
		parts = append(parts, item.condition())
	}
	return strings.Join(parts, clauseSeparator)
}

// condition returns a clause of one part, as written.
func (v value) condition() string {
	if decode(v, parseText) == "" {
		return ""
	}
	return v.node.text
}

// entries returns the members of a mapping whose keys are the user's. No value at all is an empty mapping.
func (v value) entries() []entry {
	if v.present() && v.node.kind != nullNode && v.is(mappingNode, mappingNode.String()) {
		return v.node.entries
	}
	return nil
}
