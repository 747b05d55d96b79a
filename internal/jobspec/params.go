package jobspec

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/suggest"
)

var paramName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]*$`)

const paramNameRule = `a parameter's name starts with a letter or "_", and goes on with letters, digits, "_", "-" and "."`

// expander replaces ${name} in a tree's scalars.
type expander struct {
	*document
	// given values are literal; a default may use other parameters.
	given    map[string]string
	defaults map[string]*node
	// resolved holds each parameter that the job uses. A broken node marks one without a value.
	resolved map[string]*node
	// resolving lists the defaults being expanded, outermost first.
	resolving []string
	// budget is how many more bytes parameters may add. It is negative once they have asked for too many.
	budget int
	// partial is set when some text was not searched for parameters.
	partial bool
	// defaultsLost is set when "params" is unreadable or misspelt, which would explain any parameter without a value.
	defaultsLost bool
}

// fillParams expands every value of the document outside "params".
func (d *document) fillParams(given map[string]string) {
	x := expander{
		document: d, given: given, defaults: map[string]*node{}, resolved: map[string]*node{},
		budget: MaxSize, partial: len(d.problems) > 0, defaultsLost: defaultsLost(d.root),
	}
	params := d.top().child("params", d.root.get("params"))
	for _, e := range params.entries() {
		if !paramName.MatchString(e.key) {
			d.report(e.at, params.path, "%q is not a name: %s", e.key, paramNameRule)
		}
		if _, ok := params.child(e.key, e.value).scalar(); !ok {
			e.value.kind = brokenNode
		}
		x.defaults[e.key] = e.value
	}
	for _, e := range d.root.entries {
		switch {
		case e.key == "params":
		case e.key == "vertices" && e.value.kind == listNode:
			for i, vertex := range e.value.items {
				x.walk(vertex, pathOfVertex(vertex, i))
			}
		default:
			x.walk(e.value, path{field: e.key})
		}
	}
	x.checkAllUsed()
}

func defaultsLost(root *node) bool {
	if params := root.get("params"); params != nil {
		return params.kind != mappingNode && params.kind != nullNode
	}
	return slices.ContainsFunc(root.entries, func(e entry) bool {
		_, near := suggest.Closest(e.key, []string{"params"})
		return near
	})
}

func (x *expander) walk(n *node, where path) {
	if n.kind == scalarNode {
		x.expand(n, where)
	}
	for _, item := range n.items {
		x.walk(item, where)
	}
	for _, e := range n.entries {
		x.walk(e.value, where.child(e.key))
	}
}

// expand rewrites a scalar's text, or marks it broken.
func (x *expander) expand(scalar *node, where path) {
	var out strings.Builder
	for rest := scalar.text; ; {
		before, after, found := strings.Cut(rest, "${")
		out.WriteString(before)
		if !found {
			break
		}
		if strings.HasSuffix(before, "$") {
			out.WriteByte('{')
			rest = after
			continue
		}
		offset := len(scalar.text) - len(after) - len("${")
		fail := func(format string, args ...any) {
			if !x.problems.Full() {
				x.report(x.within(scalar, offset), where, format, args...)
			}
		}
		name, after, closed := strings.Cut(after, "}")
		if !closed {
			fail(`"${" is not closed; add "}", or write "$${" for the characters themselves`)
			scalar.kind, x.partial = brokenNode, true
			return
		}
		if text, ok := x.substitute(name, fail); ok {
			out.WriteString(text)
			scalar.straySecret = scalar.straySecret || Confidential(text).HasSecrets()
		} else {
			scalar.kind = brokenNode
		}
		rest = after
	}
	scalar.text = out.String()
	if firstNonText(scalar.text) != nowhere {
		x.report(scalar.at, where, notText)
		scalar.kind = brokenNode
	}
}

// substitute returns the text that ${name} stands for.
func (x *expander) substitute(name string, fail func(string, ...any)) (string, bool) {
	switch {
	case strings.HasPrefix(name, secretPrefix):
		if !secretName.MatchString(name[len(secretPrefix):]) {
			fail(secretNameRule)
			return "", false
		}
		return "${" + name + "}", true
	case !paramName.MatchString(name):
		fail(`%.40q is not a name: %s; write "$${" for the characters "${"`, name, paramNameRule)
		x.partial = true
		return "", false
	case slices.Contains(x.resolving, name):
		fail("the default of %q depends on itself: %s -> %s", name, strings.Join(x.resolving, " -> "), name)
		return "", false
	case len(x.resolving) >= maxDepth:
		fail("defaults refer to each other more than %d levels deep; write some of them out", maxDepth)
		x.partial = true
		return "", false
	}
	value, ok := x.resolved[name]
	if !ok {
		value = x.resolve(name, fail)
		x.resolved[name] = value
	}
	if value.kind == brokenNode || x.budget < 0 {
		return "", false
	}
	if x.budget -= len(value.text); x.budget < 0 {
		fail("parameters make the job larger than the limit of %d KiB; shorten their values, or use them in fewer places", MaxSize>>10)
		return "", false
	}
	return value.text, true
}

func (x *expander) resolve(name string, fail func(string, ...any)) *node {
	if text, ok := x.given[name]; ok {
		return &node{kind: scalarNode, text: text}
	}
	if value, ok := x.defaults[name]; ok {
		x.resolving = append(x.resolving, name)
		x.walk(value, path{field: "params." + name})
		x.resolving = x.resolving[:len(x.resolving)-1]
		return value
	}
	if x.defaultsLost || x.problems.Full() {
		return &node{}
	}
	remedy := fmt.Sprintf(`pass -p %.40s=VALUE, or give it a default under "params"`, name)
	if near, ok := suggest.Closest(name, slices.Sorted(maps.Keys(x.given))); ok {
		remedy = fmt.Sprintf("%q was given, so one of the two may be misspelt", near)
		x.partial = true
	} else if near, ok := suggest.Closest(name, slices.Sorted(maps.Keys(x.defaults))); ok {
		remedy = fmt.Sprintf("did you mean %q? If not, %s", near, remedy)
	}
	fail("parameter %.40q has no value; %s", name, remedy)
	return &node{}
}

func (x *expander) checkAllUsed() {
	if x.partial {
		return
	}
	used := slices.Sorted(maps.Keys(x.resolved))
	for _, name := range slices.Sorted(maps.Keys(x.given)) {
		if x.resolved[name] != nil || x.problems.Full() {
			continue
		}
		remedy := "it takes no parameters"
		if len(used) > 0 {
			remedy = suggest.Hint(name, used)
		}
		x.report(nowhere, path{}, "parameter %.40q is given, but the job does not use it; %s", name, remedy)
	}
}
