package web

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// shape is a schema as the reference shows it. A named schema inside another is a link, so recursion ends.
type shape struct {
	Type        []term
	Description string
	// Rules are short sentences about the values that are allowed.
	Rules  []string
	Fields []field
}

// term is a piece of a type, such as "array of". One that is Named links to that schema.
type term struct {
	Text  string
	Named bool
}

// field is a row of a table: a property, a parameter, a body or a response.
type field struct {
	Name, Where string
	Required    bool
	shape
}

func shapeOf(ref *openapi3.SchemaRef) shape {
	if ref.Ref != "" {
		return shape{Type: typeOf(ref)}
	}
	schema := ref.Value
	found := shape{Type: typeOf(ref), Description: schema.Description, Rules: rulesOf(schema)}
	// The document lists the required properties in the order in which they are best read.
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(name string) bool { return slices.Contains(schema.Required, name) })
	for _, name := range slices.Concat(schema.Required, optional) {
		if property := schema.Properties[name]; property != nil {
			found.Fields = append(found.Fields, field{Name: name, Required: slices.Contains(schema.Required, name), shape: shapeOf(property)})
		}
	}
	if items := schema.Items; items != nil && items.Ref == "" {
		found.Fields = shapeOf(items).Fields
	}
	return found
}

func typeOf(ref *openapi3.SchemaRef) []term {
	if ref.Ref != "" {
		return []term{{Text: path.Base(ref.Ref), Named: true}}
	}
	schema := ref.Value
	switch {
	case schema.Items != nil:
		return append([]term{{Text: "array of"}}, typeOf(schema.Items)...)
	case schema.AdditionalProperties.Schema != nil:
		return append([]term{{Text: "map of"}}, typeOf(schema.AdditionalProperties.Schema)...)
	case len(schema.Type.Slice()) > 0 && schema.Format != "":
		return []term{{Text: fmt.Sprintf("%s (%s)", schema.Type.Slice()[0], schema.Format)}}
	case len(schema.Type.Slice()) > 0:
		return []term{{Text: schema.Type.Slice()[0]}}
	case len(schema.AnyOf) == 0:
		return []term{{Text: "object"}}
	}
	var terms []term
	for _, choice := range schema.AnyOf {
		terms = slices.Concat(terms, []term{{Text: "or"}}, typeOf(choice))
	}
	return terms[1:]
}

func rulesOf(schema *openapi3.Schema) []string {
	var rules []string
	if len(schema.Enum) > 0 {
		values := make([]string, len(schema.Enum))
		for i, value := range schema.Enum {
			values[i] = fmt.Sprintf("`%v`", value)
		}
		rules = append(rules, "One of "+strings.Join(values, ", ")+".")
	}
	if schema.Pattern != "" {
		rules = append(rules, "It matches `"+schema.Pattern+"`.")
	}
	if schema.Min != nil {
		rules = append(rules, fmt.Sprintf("At least %v.", *schema.Min))
	}
	if schema.Max != nil {
		rules = append(rules, fmt.Sprintf("At most %v.", *schema.Max))
	}
	if schema.Default != nil {
		rules = append(rules, fmt.Sprintf("The default is `%v`.", schema.Default))
	}
	if choices := exclusiveFields(schema); len(choices) > 0 {
		rules = append(rules, "It has exactly one of "+strings.Join(choices, ", ")+".")
	}
	for _, part := range schema.AllOf {
		if part.Ref == "" {
			rules = append(rules, rulesOf(part.Value)...)
		}
	}
	return rules
}

// exclusiveFields recognizes a oneOf in which each choice requires one property. Subtler rules are left to the document.
func exclusiveFields(schema *openapi3.Schema) []string {
	var names []string
	for _, choice := range schema.OneOf {
		if len(choice.Value.Required) != 1 {
			return nil
		}
		names = append(names, "`"+choice.Value.Required[0]+"`")
	}
	return names
}
