package expr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// jsonPath is a path such as 'lax $.a[0]'.
type jsonPath struct {
	steps []jsonStep
	lax   bool
	// plural is set by a wildcard. Such a path gives an array of all that it finds.
	plural bool
}

type jsonStep struct {
	name                string
	index               int
	isIndex, isWildcard bool
}

var (
	jsonPathStart = regexp.MustCompile(`(?i)^\s*(?:(lax|strict)\s+)?\$`)
	jsonPathStep  = regexp.MustCompile(`^(?:\.([^.\[\]()\s*]+)|\['([^']*)'\]|\["([^"]*)"\]|\[(-?\d{1,9})\]|(\.\*|\[\*\]))`)
)

func parseJSONPath(text string) (jsonPath, error) {
	start := jsonPathStart.FindStringSubmatch(text)
	if start == nil {
		return jsonPath{}, fmt.Errorf("the JSON path %q must start with $, as in '$.user.name'", text)
	}
	path := jsonPath{lax: strings.EqualFold(start[1], "lax")}
	for rest := strings.TrimSpace(text[len(start[0]):]); rest != ""; {
		m := jsonPathStep.FindStringSubmatch(rest)
		if m == nil {
			return jsonPath{}, fmt.Errorf("the JSON path %q cannot be read at %q; its steps are .name, ['name'], [0], .* and [*]", text, rest)
		}
		step := jsonStep{name: m[1] + m[2] + m[3], isIndex: m[4] != "", isWildcard: m[5] != ""}
		step.index, _ = strconv.Atoi(m[4])
		path.steps, path.plural = append(path.steps, step), path.plural || step.isWildcard
		rest = rest[len(m[0]):]
	}
	return path, nil
}
