package jobspec

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

var (
	operators    = []string{"source", "transform", "window", "aggregate", "dedupe", "join", "lookup", "process", "sink"}
	vertexFields = slices.Concat(operators, []string{"id", "input", "inputs", "parallelism", "max-parallelism", "slot-sharing-group"})

	plainName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)
)

// isInputName allows what a clause can write without backticks. With the length in it, the pattern would take megabytes.
func isInputName(name string) bool {
	return plainName.MatchString(name) && utf8.RuneCountInString(name) <= 64
}

func decodeVertices(v value) []Vertex {
	items := v.list()
	if len(items) > MaxVertices {
		v.fail("there are %d vertices; the limit is %d, so merge transforms or split the job", len(items), MaxVertices)
		return nil
	}
	vertices := make([]Vertex, len(items))
	for i, item := range items {
		item.path = pathOfVertex(item.node, i)
		vertices[i] = decodeVertex(item)
	}
	return vertices
}

func pathOfVertex(vertex *node, index int) path {
	if id := vertex.get("id"); id != nil && id.kind == scalarNode {
		return vertexPath(strings.TrimSpace(id.text), index)
	}
	return vertexPath("", index)
}

func decodeVertex(v value) Vertex {
	o := v.object(vertexFields...)
	operator := o.exactlyOne("operator", operators...)
	vertex := Vertex{
		ID:               decode(o.required("id"), parseID),
		Parallelism:      decodeBounds(o.optional("parallelism")),
		MaxParallelism:   decode(o.optional("max-parallelism"), parseParallelism),
		SlotSharingGroup: decode(o.optional("slot-sharing-group"), parseName),
		Source:           ifPresent(o.optional("source"), decodeSource),
		Transform:        ifPresent(o.optional("transform"), decodeTransform),
		Window:           ifPresent(o.optional("window"), decodeWindow),
		Aggregate:        ifPresent(o.optional("aggregate"), decodeAggregate),
		Dedupe:           ifPresent(o.optional("dedupe"), decodeDedupe),
		Join:             ifPresent(o.optional("join"), decodeJoin),
		Lookup:           ifPresent(o.optional("lookup"), decodeLookup),
		Process:          ifPresent(o.optional("process"), decodeProcess),
		Sink:             ifPresent(o.optional("sink"), decodeSink),
	}
	if operator != "sink" {
		vertex.OnError = decode(object{value: o.optional(operator)}.optional("on-error"), parseOnError)
	}
	switch operator {
	case "":
	case "join":
		vertex.InputNames, vertex.Inputs = decodeNamedInputs(o)
	default:
		vertex.Inputs = decodeInputs(o, operator)
	}
	return vertex
}

// decodeInputs leaves it to the plan to refuse a source's input.
func decodeInputs(vertex object, operator string) []string {
	field := vertex.optional("input")
	if !vertex.refuse("inputs", `only a join has named inputs; did you mean "input"?`) && operator != "source" {
		field = vertex.required("input")
	}
	var inputs []string
	for _, input := range field.oneOrMore() {
		inputs = append(inputs, decode(input, parseText))
	}
	return inputs
}

func decodeNamedInputs(vertex object) (names, inputs []string) {
	const example = "inputs: {a: orders, b: payments}"
	if vertex.refuse("input", "a join names its two inputs, the left one first, as in "+example) {
		return nil, nil
	}
	field := vertex.required("inputs")
	if !field.is(mappingNode, "two named inputs, as in "+example) {
		return nil, nil
	}
	if count := len(field.node.entries); count != 2 {
		field.fail("a join has two inputs, not %d, as in %s", count, example)
	}
	for _, e := range field.node.entries {
		if !isInputName(e.key) {
			field.doc.report(e.at, field.path, `%.80q is not a name for an input; use up to 64 letters, digits and "_", with no digit first`, e.key)
		}
		names = append(names, e.key)
		inputs = append(inputs, decode(field.child(e.key, e.value), parseText))
	}
	return names, inputs
}

func decodeBounds(v value) Bounds {
	if !v.present() || v.node.kind != mappingNode {
		return Bounds{Max: decode(v, parseParallelism)}
	}
	o := v.object("min", "max")
	return Bounds{Min: decode(o.optional("min"), parseParallelism), Max: decode(o.optional("max"), parseParallelism)}
}
