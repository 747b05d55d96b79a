package postgres

import (
	"bytes"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/suggest"
)

const (
	unlimited = math.MaxInt
	tooLong   = "it is too long"
)

var (
	uuidText = regexp.MustCompile(`^(?:(?:[[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}|\{(?:[[:xdigit:]]{4}-?){7}[[:xdigit:]]{4}\})$`)
	// jsonEscape matches a surrogate pair, and any other escape. It captures those that jsonb refuses: NUL, and half of a pair.
	jsonEscape = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\u0000|\\ud[89a-f]..)|\\.`)
)

func isText(c *column) bool {
	return slices.Contains([]string{"text", "varchar", "bpchar", "citext"}, c.Type)
}

// lengthOf returns how many characters a text column holds.
func lengthOf(c *column) int {
	if c.Modifier < 0 {
		return unlimited
	}
	return int(c.Modifier - modifierHeader)
}

// fitString takes only types whose syntax it can check.
func fitString(to *column) (rule, bool) {
	var object func(text []byte) string
	switch {
	case to.Labels != nil:
		object = labelAmong(to.Labels)
	case isText(to):
		object = textWithin(lengthOf(to))
	case to.Type == "json":
		object = objectAsJSON
	case to.Type == "jsonb":
		object = objectAsJSONB
	case to.Type == "uuid":
		object = objectAsUUID
	case to.Type == "date":
		object = objectAsDate
	default:
		return nil, false
	}
	return func(values *batch.Column, row int) string {
		switch text := values.Bytes(row); {
		case bytes.IndexByte(text, 0) >= 0:
			return "Postgres stores no NUL character in text"
		case !utf8.Valid(text):
			return "it is not UTF-8"
		default:
			return object(text)
		}
	}, true
}

func textWithin(length int) func([]byte) string {
	return func(text []byte) string {
		if len(text) > length && utf8.RuneCount(text) > length {
			return tooLong
		}
		return ""
	}
}

func labelAmong(labels []string) func([]byte) string {
	known := map[string]bool{}
	for _, label := range labels {
		known[label] = true
	}
	return func(text []byte) string {
		if !known[string(text)] {
			return "the enum has no such label (" + suggest.Hint(string(text), labels) + ")"
		}
		return ""
	}
}

func objectAsJSON(text []byte) string {
	if !json.Valid(text) {
		return "it is not JSON"
	}
	return ""
}

func objectAsJSONB(text []byte) string {
	if objection := objectAsJSON(text); objection != "" || !bytes.Contains(text, []byte(`\u`)) {
		return objection
	}
	for _, escape := range jsonEscape.FindAllSubmatch(text, -1) {
		if escape[1] != nil {
			return "jsonb cannot store " + string(escape[1])
		}
	}
	return ""
}

func objectAsUUID(text []byte) string {
	if !uuidText.Match(text) {
		return "it is not a UUID"
	}
	return ""
}

func objectAsDate(text []byte) string {
	if day, err := time.Parse(time.DateOnly, string(text)); err != nil || day.Year() == 0 {
		return "it is not a date such as 2026-01-31"
	}
	return ""
}
