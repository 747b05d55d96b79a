// Command jobschema writes the JSON Schema of a job file, for editors, to the file that it is given.
// It derives it from the JobGraph of the OpenAPI document.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/neap-stream/neap/openapi"
)

const (
	openAPIPrefix = "#/components/schemas/"
	// dialect is the newest draft that all the common editors know.
	dialect = "http://json-schema.org/draft-07/schema#"
)

// schema is a JSON object of keywords.
type schema = map[string]any

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: jobschema FILE")
	}
	derived, err := derive(openapi.Spec)
	if err == nil {
		err = os.WriteFile(os.Args[1], derived, 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func derive(spec []byte) ([]byte, error) {
	var document struct {
		Components struct{ Schemas map[string]schema }
	}
	if err := yaml.Unmarshal(spec, &document); err != nil {
		return nil, fmt.Errorf("read the OpenAPI document: %w", err)
	}
	c := converter{components: document.Components.Schemas, definitions: map[string]schema{}}
	root := c.convert(c.components["JobGraph"])
	root["$schema"], root["title"], root["definitions"] = dialect, "Neap job", c.definitions

	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(root)
	return out.Bytes(), err
}

// converter turns OpenAPI 3.0's schemas into JSON Schema's, and collects those that they refer to.
type converter struct{ components, definitions map[string]schema }

// wordsOrParameter captures the words of a pattern that takes one of them, or else a parameter.
var wordsOrParameter = regexp.MustCompile(`^\^\(([a-z|]+)\|` + regexp.QuoteMeta(`.*\$\{.*)$`) + `$`)

func (c converter) convert(from schema) schema {
	to := schema{}
	for keyword, value := range from {
		switch {
		case keyword == "nullable" || strings.HasPrefix(keyword, "x-"):
		case keyword == "$ref":
			to[keyword] = c.define(strings.TrimPrefix(value.(string), openAPIPrefix))
		case keyword == "properties":
			properties := schema{}
			for name, property := range value.(schema) {
				properties[name] = c.convertAll(property)
			}
			to[keyword] = properties
		default:
			to[keyword] = c.convertAll(value)
		}
	}
	if from["nullable"] == true {
		to["type"] = []any{from["type"], "null"}
	}
	if pattern, ok := from["pattern"].(string); ok {
		if words := wordsOrParameter.FindStringSubmatch(pattern); words != nil {
			to["examples"] = strings.Split(words[1], "|") // Editors offer these as completions.
		}
	}
	return to
}

// convertAll converts a schema or a list of them, and leaves any other value as it is.
func (c converter) convertAll(value any) any {
	switch value := value.(type) {
	case schema:
		return c.convert(value)
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = c.convertAll(item)
		}
		return converted
	}
	return value
}

// define returns the reference to a component.
func (c converter) define(name string) string {
	if _, known := c.definitions[name]; !known {
		c.definitions[name] = nil // A component may refer to itself.
		c.definitions[name] = c.convert(c.components[name])
	}
	return "#/definitions/" + name
}
