package jobspec

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/neap-stream/neap/internal/suggest"
)

// nodeCost is what a node counts for against MaxSize when an alias copies it, on top of its text.
const nodeCost = 8

// readTree sets the document's root. It leaves it nil if the text has no tree worth decoding.
func (d *document) readTree() {
	body, ok := d.parseYAML()
	if !ok {
		return
	}
	if body == nil {
		d.report(nowhere, path{}, `the job is empty; it needs a "name" and "vertices"`)
		return
	}
	builder := treeBuilder{document: d, anchors: map[string]*node{}, budget: MaxSize}
	if root := builder.build(body, 0); builder.budget >= 0 {
		d.root = root
	}
}

func (d *document) parseYAML() (body ast.Node, ok bool) {
	defer func() {
		// The library indexes past its tokens on some malformed input.
		if recover() != nil {
			d.report(nowhere, path{}, "the job is not valid YAML or JSON")
			body, ok = nil, false
		}
	}()
	tokens := lexer.Tokenize(d.text)
	locate(d.text, tokens)
	if !d.checkShape(tokens) {
		return nil, false
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		at, message := nowhere, err.Error()
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			// The library adds this sentence where it has nothing to do with the cause.
			message = strings.TrimSuffix(syntax.GetMessage(), ". map key-value is pre-defined")
			at = d.offset(syntax.GetToken())
		}
		d.report(at, path{}, "not valid YAML or JSON: %s", joinNonEmpty("; ", message, d.syntaxHint(at, message)))
		return nil, false
	}
	for _, doc := range file.Docs {
		if doc.Body != nil && doc.Body.Type() != ast.DirectiveType {
			return doc.Body, true
		}
	}
	return nil, true
}

func (d *document) offset(t *token.Token) int {
	if t == nil || t.Position == nil {
		return nowhere
	}
	return min(max(t.Position.Offset, 0), len(d.text))
}

// treeBuilder turns the YAML library's syntax tree into nodes, resolving aliases and merge keys.
type treeBuilder struct {
	*document
	anchors map[string]*node
	// budget is how many more bytes aliases may copy. It is negative once they have asked for too many.
	budget int
}

// build converts one value. An absent one is placed at its parent, whose offset is given.
func (b *treeBuilder) build(source ast.Node, parent int) *node {
	if source == nil || source.GetToken() == nil || source.GetToken().Type == token.ImplicitNullType {
		return &node{kind: nullNode, at: parent}
	}
	at := b.offset(source.GetToken())
	switch source := source.(type) {
	case *ast.MappingNode:
		return b.mapping(source.Values, source.IsFlowStyle, at)
	case *ast.MappingValueNode:
		return b.mapping([]*ast.MappingValueNode{source}, false, at)
	case *ast.MappingKeyNode:
		return b.build(source.Value, at)
	case *ast.SequenceNode:
		list := &node{kind: listNode, at: at}
		for _, item := range source.Values {
			list.items = append(list.items, b.build(item, at))
		}
		return list
	case *ast.AnchorNode:
		value := b.build(source.Value, at)
		b.anchors[b.build(source.Name, at).text] = value
		return value
	case *ast.AliasNode:
		return b.alias(b.build(source.Value, at).text, at)
	case *ast.TagNode:
		if source.Start.Value == string(token.StringTag) {
			return b.build(source.Value, at)
		}
		b.report(at, path{}, "YAML reads %.40q as a tag, and jobs have none; remove it, or %s", source.Start.Value, quoteIt)
		return &node{at: at}
	case *ast.NullNode:
		return &node{kind: nullNode, at: at, text: source.Token.Value}
	case *ast.LiteralNode:
		return &node{kind: scalarNode, at: at, text: b.build(source.Value, at).text}
	default:
		return &node{kind: scalarNode, at: at, text: source.GetToken().Value}
	}
}

func (b *treeBuilder) mapping(pairs []*ast.MappingValueNode, flow bool, at int) *node {
	mapping := &node{kind: mappingNode, at: at, flow: flow}
	seen := map[string]int{}
	var merged []entry
	for i, pair := range pairs {
		key := b.build(pair.Key, at)
		value := b.build(pair.Value, key.at)
		if i == 0 && !flow {
			mapping.at = key.at
		}
		first, repeated := seen[key.text]
		switch {
		case pair.Key != nil && pair.Key.IsMergeKey():
			entries, ok := b.merge(value)
			merged = append(merged, entries...)
			if !ok {
				mapping.kind = brokenNode
			}
		case key.kind == brokenNode:
			mapping.kind = brokenNode
		case key.kind == listNode || key.kind == mappingNode:
			b.report(key.at, path{}, "a key must be a name, not %s", key.kind)
			mapping.kind = brokenNode
		case repeated:
			b.report(key.at, path{}, "%q is already set on line %d; keep one of the two", key.text, b.line(max(first, 0)))
		default:
			seen[key.text] = key.at
			mapping.entries = append(mapping.entries, entry{key.text, key.at, value})
		}
	}
	// A mapping's own keys beat merged ones, and an earlier merge beats a later.
	for _, e := range merged {
		if _, ok := seen[e.key]; !ok {
			seen[e.key] = e.at
			mapping.entries = append(mapping.entries, e)
		}
	}
	return mapping
}

// merge returns the entries that the value of a merge key brings.
func (b *treeBuilder) merge(value *node) (entries []entry, ok bool) {
	sources := []*node{value}
	if value.kind == listNode {
		sources = value.items
	}
	for _, source := range sources {
		if source.kind != mappingNode {
			if source.kind != brokenNode {
				b.report(source.at, path{}, `"<<" merges a mapping or a list of them, not %s`, source.kind)
			}
			return nil, false
		}
		entries = append(entries, source.entries...)
	}
	return entries, true
}

func (b *treeBuilder) alias(name string, at int) *node {
	target, ok := b.anchors[name]
	switch {
	case b.budget < 0:
	case !ok:
		remedy := "if it is text, " + quoteIt
		if near, ok := suggest.Closest(name, slices.Sorted(maps.Keys(b.anchors))); ok {
			remedy = "did you mean *" + near + "?"
		}
		b.report(at, path{}, "YAML reads %.40q as an alias, but no anchor of that name comes before it; %s",
			"*"+strings.TrimSpace(name), remedy)
	default:
		if copied := b.clone(target); b.budget >= 0 {
			return copied
		}
		b.report(at, path{}, "aliases make the job larger than the limit of %d KiB; each one copies all that its anchor holds, so use fewer", MaxSize>>10)
	}
	return &node{at: at}
}

func (b *treeBuilder) clone(original *node) *node {
	if b.budget -= nodeCost + len(original.text); b.budget < 0 {
		return nil
	}
	copied := *original
	copied.items, copied.entries = slices.Clone(original.items), slices.Clone(original.entries)
	for i, item := range original.items {
		copied.items[i] = b.clone(item)
	}
	for i, e := range original.entries {
		copied.entries[i].value = b.clone(e.value)
	}
	return &copied
}
