package plan

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// maxPathSteps bounds the depth of a JSON path.
const maxPathSteps = 32

func isJSONPath(from string) bool {
	return from == "$" || strings.HasPrefix(from, "$.") || strings.HasPrefix(from, "$[")
}

// pathStep captures a member's name, bare or in either quotes, or an index.
var pathStep = regexp.MustCompile(`^(?:\.([^.\[\]*]+)|\['([^']+)'\]|\["([^"]+)"\]|\[(\d{1,9})\])`)

func parseJSONPath(path string) ([]PathStep, error) {
	var steps []PathStep
	for rest := path[len("$"):]; rest != "" || len(steps) == 0; {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf(`'%.80s' is not a path to one value; after "$" come steps such as .name, ["a name"] and [0]`, path)
		}
		if len(steps) == maxPathSteps {
			return nil, fmt.Errorf("this path has more than %d steps", maxPathSteps)
		}
		step := PathStep{Name: match[1] + match[2] + match[3]}
		if index, err := strconv.Atoi(match[4]); err == nil {
			step = PathStep{Index: index, IsIndex: true}
		}
		if step.IsIndex && len(steps) == 0 {
			return nil, errors.New("a record is a JSON object, so a path starts with a member, as in '$.items[0]'")
		}
		steps = append(steps, step)
		rest = rest[len(match[0]):]
	}
	return steps, nil
}
