package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/neap-stream/neap/openapi"
)

const published = "../../job.schema.json"

func TestPublishedSchemaIsCurrent(t *testing.T) {
	want, err := derive(openapi.Spec)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(published); err != nil || !bytes.Equal(got, want) {
		t.Errorf("openapi/job.schema.json is out of date (%v); run go generate ./openapi", err)
	}
}

func validate(t *testing.T, job []byte) error {
	t.Helper()
	compiled, err := jsonschema.NewCompiler().Compile(published)
	if err != nil {
		t.Fatal(err)
	}
	asJSON, err := yaml.YAMLToJSON(job)
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Validate(value)
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	names, err := filepath.Glob("../../../examples/*.yaml")
	if err != nil || len(names) == 0 {
		t.Fatalf("found no examples: %v", err)
	}
	for _, name := range names {
		job, err := os.ReadFile(name)
		if err == nil {
			err = validate(t, job)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestSchemaTellsGoodVerticesFromBad(t *testing.T) {
	for vertex, good := range map[string]bool{
		"sink: {print: null}":                          true,
		`sink: {file: {path: a, format: "${format}"}}`: true,
		"sink: {file: {path: a, format: xml}}":         false,
		"sink: {print: {}}, dedupe: {key-by: a}":       false,
		"window: {tumble: 1s, selct: a}":               false,
		"dedupe: {key-by: null}":                       false,
	} {
		if err := validate(t, []byte("{name: a, vertices: [{id: b, input: c, "+vertex+"}]}")); (err == nil) != good {
			t.Errorf("%s: got %v", vertex, err)
		}
	}
}
