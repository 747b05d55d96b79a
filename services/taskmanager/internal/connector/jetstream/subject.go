package jetstream

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

// No value is escaped as either of these, since neither has two hex digits.
const nullToken, emptyToken = "%NULL", "%EMPTY"

// subjects makes each row's subject. It belongs to one goroutine.
type subjects struct {
	parts          []plan.SubjectPart
	subject, value []byte
}

// of returns a subject that is valid until the next call.
func (s *subjects) of(rows *batch.Batch, row int) []byte {
	s.subject = s.subject[:0]
	for _, part := range s.parts {
		switch {
		case part.Text != "":
			s.subject = append(s.subject, part.Text...)
		case rows.Columns[part.Column].IsNull(row):
			s.subject = append(s.subject, nullToken...)
		default:
			s.value = format.AppendText(s.value[:0], &rows.Columns[part.Column], row)
			s.subject = appendToken(s.subject, s.value)
		}
	}
	return s.subject
}

// appendToken percent-encodes what would end a token, be a wildcard, or reach the server's own subjects. Different values stay different.
func appendToken(dst, value []byte) []byte {
	if len(value) == 0 {
		return append(dst, emptyToken...)
	}
	const digits = "0123456789ABCDEF"
	for len(value) > 0 {
		r, size := utf8.DecodeRune(value)
		if r == utf8.RuneError || unicode.IsSpace(r) || !unicode.IsGraphic(r) || strings.ContainsRune(".*>%$", r) {
			for _, c := range value[:size] {
				dst = append(dst, '%', digits[c>>4], digits[c&15])
			}
		} else {
			dst = append(dst, value[:size]...)
		}
		value = value[size:]
	}
	return dst
}

// filterOf returns a filter that matches every subject of a template.
func filterOf(parts []plan.SubjectPart) string {
	var template strings.Builder
	for _, part := range parts {
		if template.WriteString(part.Text); part.Text == "" {
			template.WriteByte('*')
		}
	}
	tokens := strings.Split(template.String(), ".")
	for i, token := range tokens {
		if strings.Contains(token, "*") {
			tokens[i] = "*"
		}
	}
	return strings.Join(tokens, ".")
}

// covers reports whether outer matches every subject that inner does. Inner has no ">".
func covers(outer, inner string) bool {
	for {
		wanted, restOfOuter, outerGoesOn := strings.Cut(outer, ".")
		token, restOfInner, innerGoesOn := strings.Cut(inner, ".")
		if wanted == ">" {
			return true
		}
		if wanted != "*" && wanted != token || outerGoesOn != innerGoesOn {
			return false
		}
		if !outerGoesOn {
			return true
		}
		outer, inner = restOfOuter, restOfInner
	}
}
