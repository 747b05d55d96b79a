package jobspec

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// SubjectPart is some text of a sink's subject, or else the name of a column whose value stands there.
type SubjectPart struct {
	Text     string
	IsColumn bool
	// Offset is where Text begins in the template.
	Offset int
}

// SubjectParts cuts up a template such as "alerts.{country}.card-{card}".
func SubjectParts(template string) (parts []SubjectPart, err error) {
	var example strings.Builder
	for rest := template; rest != ""; {
		text, after, opened := strings.Cut(rest, "{")
		column, after, closed := strings.Cut(after, "}")
		if strings.Contains(text, "}") || opened && (!closed || column == "" || strings.Contains(column, "{")) {
			return nil, fmt.Errorf("%.80q has a stray brace; write a column as in alerts.{country}", template)
		}
		at := len(template) - len(rest)
		if example.WriteString(text); text != "" {
			parts = append(parts, SubjectPart{Text: text, Offset: at})
		}
		if opened {
			example.WriteByte('x')
			parts = append(parts, SubjectPart{Text: column, IsColumn: true, Offset: at + len(text) + 1})
		}
		rest = after
	}
	switch subject := example.String(); {
	case strings.ContainsAny(subject, "*>"):
		return nil, fmt.Errorf("%.80q has a wildcard, to which nothing can be published; for a column's value write its name, as in alerts.{country}", template)
	case strings.HasPrefix(subject, "$"):
		return nil, fmt.Errorf(`%.80q starts with "$", as the server's own subjects do; write a subject of one of your streams`, template)
	default:
		return parts, checkTokens(subject, template)
	}
}

func parseSubjectTemplate(text string) (string, error) {
	_, err := SubjectParts(text)
	return text, err
}

func checkTokens(subject, written string) error {
	switch {
	case strings.ContainsFunc(subject, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return fmt.Errorf("%.80q has a blank, which no subject may", written)
	case slices.Contains(strings.Split(subject, "."), ""):
		return fmt.Errorf("%.80q has an empty token; a subject is words with one dot between them", written)
	case len(subject) > maxNameLength:
		return fmt.Errorf("is longer than %d bytes", maxNameLength)
	}
	return nil
}

func parseFilter(text string) (string, error) {
	tokens := strings.Split(text, ".")
	for i, token := range tokens {
		switch {
		case token == ">" && i < len(tokens)-1:
			return "", fmt.Errorf(`%.80q goes on after ">", which stands for all the rest; for one token write "*"`, text)
		case len(token) > 1 && strings.ContainsAny(token, "*>"):
			return "", fmt.Errorf("%.80q has a wildcard inside a token; a wildcard stands alone between dots", text)
		case strings.Contains(token, ","):
			return "", fmt.Errorf("%.80q has a comma; write several subjects as a list, in square brackets", text)
		}
	}
	return text, checkTokens(text, text)
}

// checkFilters makes sure that no message belongs to two splits.
func (j *JetStreamInput) checkFilters() error {
	if len(j.Subjects)*max(1, j.Partitions) > maxFilters {
		return fmt.Errorf("these are more than %d splits; use wildcards, or fewer partitions", maxFilters)
	}
	for _, subject := range j.Subjects {
		switch count := strings.Count(subject, PartitionToken); {
		case j.Partitions > 0 && count != 1:
			return fmt.Errorf("with partitions, each subject says once where the number stands, as in \"orders.%s.>\"", PartitionToken)
		case j.Partitions == 0 && count > 0:
			return errors.New(`a subject has ` + PartitionToken + `, so say how many there are with "partitions"`)
		}
	}
	filters := j.Filters()
	tokens := make([][]string, len(filters))
	for i, filter := range filters {
		tokens[i] = strings.Split(filter, ".")
		if at := slices.IndexFunc(tokens[:i], func(earlier []string) bool { return overlap(earlier, tokens[i]) }); at >= 0 {
			return fmt.Errorf("%q and %q overlap, so some messages would be read twice; narrow or remove one", filters[at], filter)
		}
	}
	return nil
}

// FiltersOverlap reports whether some subject matches both filters.
func FiltersOverlap(a, b string) bool { return overlap(strings.Split(a, "."), strings.Split(b, ".")) }

func overlap(a, b []string) bool {
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == ">" || b[i] == ">":
			return true
		case a[i] != b[i] && a[i] != "*" && b[i] != "*":
			return false
		}
	}
	return len(a) == len(b)
}
