package jobspec

import (
	"regexp"
	"strings"
)

const quoteIt = "put the whole value in double quotes"

// traps are the ways in which ordinary text is not a YAML value. Each pattern matches a line that failed to parse.
var traps = []struct {
	line *regexp.Regexp
	hint string
}{
	{regexp.MustCompile(`^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile("(: |- |[\\[,] *) *[*`@%]"), "YAML gives this first character a meaning of its own, so " + quoteIt},
	{regexp.MustCompile(`^[ -]*([\w.-]+: +)?('[^']*'|"[^"]*") *[^ #:}\]]`), "YAML ends a value that starts with a quote at the closing one, so " + quoteIt},
	{regexp.MustCompile(`[{\[].*'\$[^']*\[`), "inside {...} or [...] a bracket ends the value, so " + quoteIt},
	{regexp.MustCompile(`^[ -]*[\w.-]+:[^ ]`), "YAML needs a space after the colon"},
	{regexp.MustCompile(`^[^{#]*: [^{#"]*\S:( |$)`), `YAML reads ": " as the start of a mapping, so ` + quoteIt},
}

// syntaxHint returns a remedy for the YAML library's message about an offset.
func (d *document) syntaxHint(at int, message string) string {
	const brackets = "check for a missing comma or closing bracket, here or above"
	switch {
	case at == nowhere:
		return ""
	case strings.HasPrefix(d.text[max(at-1, 0):], "${"):
		return `inside {...} or [...] a parameter needs quotes, as in "${name}"`
	case strings.Contains(message, "escape"):
		return "in double quotes a backslash starts an escape, so write it twice"
	case isBraced(d.text):
		return brackets
	}
	line := d.restOfLine(d.lineStart(at))
	for _, trap := range traps {
		if trap.line.MatchString(line) {
			return trap.hint
		}
	}
	if strings.ContainsAny(message, "]}") || strings.Contains(message, "flow") {
		return brackets
	}
	return "check the indentation, colons and quotes of this line and those around it"
}

// commentHint returns a remedy if a comment begins inside a quotation of an unquoted scalar.
func (d *document) commentHint(scalar *node) string {
	rest, plain := strings.CutPrefix(d.text[scalar.at:], scalar.text)
	open := strings.Count(scalar.text, "'")%2 == 1 || strings.Count(scalar.text, "`")%2 == 1
	if plain && open && strings.HasPrefix(strings.TrimLeft(rest, " "), "#") {
		return `YAML reads " #" as the start of a comment, so ` + quoteIt
	}
	return ""
}

var keyThenComment = regexp.MustCompile(`^[^:]*: +#\S`)

// commentFollows reports whether the key at an offset is followed by a comment that looks like a value.
func (d *document) commentFollows(key int) bool {
	return key != nowhere && keyThenComment.MatchString(d.restOfLine(key))
}
