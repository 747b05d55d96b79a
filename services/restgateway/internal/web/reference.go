package web

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

//go:embed reference.html
var referenceTemplate string

type referencePage struct {
	Info       *openapi3.Info
	Operations []operation
	Schemas    []namedShape
}

type operation struct {
	ID, Method, Path, Summary, Description string
	Parameters, Bodies, Responses          []field
}

type namedShape struct {
	Name string
	shape
}

var methodOrder = []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete}

// renderReference returns an OpenAPI document as a page that needs no script.
func renderReference(document []byte) ([]byte, error) {
	spec, err := openapi3.NewLoader().LoadFromData(document)
	if err != nil {
		return nil, fmt.Errorf("loading the OpenAPI document: %w", err)
	}
	page := referencePage{Info: spec.Info}
	for _, path := range slices.Sorted(maps.Keys(spec.Paths.Map())) {
		item := spec.Paths.Value(path)
		for _, method := range methodOrder {
			if found := item.GetOperation(method); found != nil {
				page.Operations = append(page.Operations, operationOf(method, path, item.Parameters, found))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Components.Schemas)) {
		page.Schemas = append(page.Schemas, namedShape{Name: name, shape: shapeOf(spec.Components.Schemas[name])})
	}

	layout, err := template.New("reference").Funcs(template.FuncMap{"spans": spans, "lower": strings.ToLower}).Parse(referenceTemplate)
	if err != nil {
		return nil, err
	}
	var html bytes.Buffer
	err = layout.Execute(&html, page)
	return html.Bytes(), err
}

func operationOf(method, path string, shared openapi3.Parameters, spec *openapi3.Operation) operation {
	op := operation{ID: spec.OperationID, Method: method, Path: path, Summary: spec.Summary, Description: spec.Description}
	for _, ref := range slices.Concat(shared, spec.Parameters) {
		parameter := field{Name: ref.Value.Name, Where: "in the " + ref.Value.In, Required: ref.Value.Required, shape: shapeOf(ref.Value.Schema)}
		parameter.Description = cmp.Or(ref.Value.Description, parameter.Description)
		op.Parameters = append(op.Parameters, parameter)
	}
	if spec.RequestBody != nil {
		body := spec.RequestBody.Value
		for _, mediaType := range slices.Sorted(maps.Keys(body.Content)) {
			op.Bodies = append(op.Bodies, field{Name: mediaType, Required: body.Required, shape: shapeOf(body.Content[mediaType].Schema)})
		}
	}
	for _, status := range slices.Sorted(maps.Keys(spec.Responses.Map())) {
		response := spec.Responses.Value(status).Value
		answer := field{Name: strings.Replace(status, "default", "other", 1)}
		if content := response.Content.Get("application/json"); content != nil {
			answer.shape = shapeOf(content.Schema)
		}
		if response.Description != nil {
			answer.Description = *response.Description
		}
		op.Responses = append(op.Responses, answer)
	}
	return op
}

// span is a piece of a description.
type span struct {
	Text string
	Code bool
}

// spans splits a description at its backquotes, which is all the Markdown that the document uses.
func spans(description string) []span {
	var pieces []span
	for i, text := range strings.Split(description, "`") {
		pieces = append(pieces, span{Text: text, Code: i%2 == 1})
	}
	return pieces
}
