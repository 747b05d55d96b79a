package jobspec

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// nowhere is the offset of what is not in the document.
const nowhere = -1

// clauseSeparator joins the items of a clause that is written as a list.
const clauseSeparator = ", "

// document is a job's text and its tree.
type document struct {
	file string
	// text has no byte order mark, and its lines end in a bare line feed.
	text     string
	root     *node
	problems Problems
}

type nodeKind uint8

const (
	// brokenNode stands for a value whose problem is already reported.
	brokenNode nodeKind = iota
	nullNode
	scalarNode
	listNode
	mappingNode
)

func (k nodeKind) String() string {
	return [...]string{"a broken value", "nothing", "a single value", "a list", "a mapping"}[k]
}

// node is a value of the document. No node has two parents.
type node struct {
	kind nodeKind
	// at is the offset in the document's text.
	at      int
	text    string
	items   []*node
	entries []entry
	// flow is set on a mapping in braces.
	flow bool
	// straySecret is set on a scalar that refers to a secret, until it is read as [Confidential].
	straySecret bool
}

// entry is a member of a mapping; at is the offset of its key.
type entry struct {
	key   string
	at    int
	value *node
}

// get returns the value of a key, or nil.
func (n *node) get(key string) *node {
	for _, e := range n.entries {
		if e.key == key {
			return e.value
		}
	}
	return nil
}

func (d *document) report(at int, where path, format string, args ...any) {
	if !d.problems.Full() {
		d.problems.Add(d.problem(at, where, fmt.Sprintf(format, args...)))
	}
}

func (d *document) problem(at int, where path, message string) Problem {
	p := Problem{File: d.file, Path: where.String(), Message: message}
	if at != nowhere {
		p.Line = d.line(at)
		p.Column = utf8.RuneCountInString(d.text[d.lineStart(at):at]) + 1
	}
	return p
}

func (d *document) line(at int) int { return strings.Count(d.text[:at], "\n") + 1 }

func (d *document) lineStart(at int) int { return strings.LastIndexByte(d.text[:at], '\n') + 1 }

func (d *document) restOfLine(at int) string {
	rest, _, _ := strings.Cut(d.text[at:], "\n")
	return rest
}

// find returns the offset of a place, or of the nearest field above it, and a hint if YAML cut the value short.
func (d *document) find(place Place) (at int, hint string) {
	vertices := d.root.get("vertices").items
	if place.Vertex >= len(vertices) {
		return nowhere, ""
	}
	n := vertices[place.Vertex]
	for name := range strings.SplitSeq(place.Field, ".") {
		child := n.get(name)
		if child == nil {
			return n.at, ""
		}
		n = child
	}
	offset := place.Offset
	for _, item := range n.items[min(place.Item, len(n.items)):] {
		n = item
		if offset < len(item.text)+len(clauseSeparator) {
			break
		}
		offset -= len(item.text) + len(clauseSeparator)
	}
	if n.kind != scalarNode || n.at == nowhere {
		return n.at, ""
	}
	return d.within(n, offset), d.commentHint(n)
}

// within returns where a byte of a scalar's value is in the text. It walks both side by side, past folded
// lines and escaped quotes, and stops early where they part, which is at a parameter.
func (d *document) within(scalar *node, offset int) int {
	at := scalar.at
	if at >= len(d.text) || offset == 0 && d.text[at] != '|' && d.text[at] != '>' {
		return at
	}
	switch d.text[at] {
	case '"', '\'':
		at++
	case '|', '>':
		at += len(d.restOfLine(at))
	}
	const blank = " \t\n"
	skip := func(set string) { at = len(d.text) - len(strings.TrimLeft(d.text[at:], set)) }
	before := scalar.text[:min(offset, len(scalar.text))]
	for _, r := range before {
		if strings.ContainsRune(blank, r) {
			continue
		}
		skip(blank)
		if r != '\\' {
			skip(`\`)
		}
		if !strings.HasPrefix(d.text[at:], string(r)) {
			return at
		}
		at += utf8.RuneLen(r)
		if r == '\'' && d.text[scalar.at] == '\'' && at < len(d.text) {
			at++
		}
	}
	if strings.Trim(scalar.text[len(before):], blank) != "" {
		skip(blank)
	}
	return at
}
