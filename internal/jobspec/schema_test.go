package jobspec_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/goccy/go-yaml"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/openapi"
)

// stranger is like no field's name.
const stranger = "zzzzzzzz"

// sample is fullJob as JSON values, which a test changes in place.
type sample struct {
	t      *testing.T
	schema *openapi3.Schema
	root   any
}

func newSample(t *testing.T) *sample {
	t.Helper()
	spec, err := openapi3.NewLoader().LoadFromData(openapi.Spec)
	if err != nil {
		t.Fatal(err)
	}
	s := &sample{t: t, schema: spec.Components.Schemas["JobGraph"].Value}
	// Without its one use of a parameter, no part of the job depends on another.
	asJSON, err := yaml.YAMLToJSON([]byte(strings.Replace(fullJob, "${rate}", "1", 1)))
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(asJSON, &s.root); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *sample) source() []byte {
	source, err := json.Marshal(s.root)
	if err != nil {
		s.t.Fatal(err)
	}
	return source
}

func (s *sample) parse() error {
	_, err := jobspec.Parse(s.source(), jobspec.Options{})
	return err
}

func (s *sample) expectAgreement(change string) {
	if byParser, bySchema := s.parse(), s.schema.VisitJSON(s.root); (byParser == nil) != (bySchema == nil) {
		s.t.Errorf("%s: the parser says %v; the schema says %.200v", change, byParser, bySchema)
	}
}

// objectForm returns the alternative of a schema that is an object, or else the schema.
func objectForm(schema *openapi3.Schema) *openapi3.Schema {
	for _, option := range schema.AnyOf {
		if option.Value.Type.Is("object") {
			return option.Value
		}
	}
	return schema
}

// eachObject visits every object of a value whose fields the schema fixes.
func eachObject(path string, value any, schema *openapi3.Schema, visit func(string, map[string]any, *openapi3.Schema)) {
	schema = objectForm(schema)
	if list, ok := value.([]any); ok && schema.Items != nil {
		for i, item := range list {
			eachObject(fmt.Sprintf("%s[%d]", path, i), item, schema.Items.Value, visit)
		}
	}
	if object, ok := value.(map[string]any); ok && schema.AdditionalProperties.Schema == nil {
		visit(path, object, schema)
		for name, property := range schema.Properties {
			eachObject(path+"."+name, object[name], property.Value, visit)
		}
	}
}

// eachVertexAlone is eachObject for the whole sample, which meanwhile holds one vertex at a time and so is quick to check.
func (s *sample) eachVertexAlone(visit func(string, map[string]any, *openapi3.Schema)) {
	job := s.root.(map[string]any)
	vertices := job["vertices"].([]any)
	for _, vertex := range vertices {
		job["vertices"] = []any{vertex}
		eachObject(fmt.Sprint(vertex.(map[string]any)["id"]), vertex, s.schema.Properties["vertices"].Value.Items.Value, visit)
	}
	visit("job", job, s.schema)
	job["vertices"] = vertices
}

func TestSampleIsValidAndUsesTheWholeSchema(t *testing.T) {
	s := newSample(t)
	if byParser, bySchema := s.parse(), s.schema.VisitJSON(s.root); byParser != nil || bySchema != nil {
		t.Fatalf("the parser says %v; the schema says %v", byParser, bySchema)
	}
	used := map[*openapi3.Schema][]string{}
	eachObject("", s.root, s.schema, func(_ string, object map[string]any, schema *openapi3.Schema) {
		used[schema] = slices.AppendSeq(used[schema], maps.Keys(object))
	})
	for schema, names := range used {
		for name := range schema.Properties {
			if !slices.Contains(names, name) {
				t.Errorf("the sample never uses the schema's field %q", name)
			}
		}
	}
}

// fieldsOf returns the fields that the parser lists when it finds a list in the place of an object.
func (s *sample) fieldsOf(object map[string]any) []string {
	original := maps.Clone(object)
	clear(object)
	object[stranger] = 1
	source := bytes.Replace(s.source(), []byte(`{"`+stranger+`":1}`), []byte("[1]"), 1)
	delete(object, stranger)
	maps.Copy(object, original)

	_, err := jobspec.Parse(source, jobspec.Options{})
	if listed := regexp.MustCompile(`expected a mapping of (.*), found a list`).FindStringSubmatch(fmt.Sprint(err)); listed != nil {
		return slices.Sorted(strings.SplitSeq(listed[1], ", "))
	}
	// Where one value may stand for the object, the parser lists its fields on meeting a strange one.
	object[stranger] = 1
	defer delete(object, stranger)
	_, hint, _ := strings.Cut(fmt.Sprint(s.parse()), `"`+stranger+`"`)
	var fields []string
	for _, match := range regexp.MustCompile(`"([a-z-]+)"`).FindAllStringSubmatch(hint, -1) {
		fields = append(fields, match[1])
	}
	return slices.Sorted(slices.Values(fields))
}

func TestParserAndSchemaHaveTheSameFields(t *testing.T) {
	s := newSample(t)
	s.eachVertexAlone(func(path string, object map[string]any, schema *openapi3.Schema) {
		if got, want := s.fieldsOf(object), slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, want) {
			t.Errorf("%s: the parser has %v; the schema has %v", path, got, want)
		}
		object[stranger] = 1
		defer delete(object, stranger)
		s.expectAgreement(path + " with an unknown field")
	})
}

func TestParserAndSchemaAgreeOnStructure(t *testing.T) {
	s := newSample(t)
	// Each field is also tried in every other object of its kind.
	seen := map[*openapi3.Schema]map[string]any{}
	eachObject("", s.root, s.schema, func(_ string, object map[string]any, schema *openapi3.Schema) {
		if seen[schema] == nil {
			seen[schema] = map[string]any{}
		}
		maps.Copy(seen[schema], object)
	})
	s.eachVertexAlone(func(path string, object map[string]any, schema *openapi3.Schema) {
		for name, elsewhere := range seen[schema] {
			original, present := object[name]
			if !present {
				object[name] = elsewhere
				s.expectAgreement(path + " with " + name)
				delete(object, name)
				continue
			}
			for _, other := range []any{nil, []any{}, map[string]any{}, []any{[]any{1.0}}, []any{original}} {
				object[name] = other
				s.expectAgreement(fmt.Sprintf("%s.%s as %.40v", path, name, other))
			}
			delete(object, name)
			s.expectAgreement(path + " without " + name)
			object[name] = original
		}
	})
}
