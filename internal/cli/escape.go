package cli

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// steers reports whether a terminal may take a character as a command, or reorder the text around it.
func steers(r rune) bool {
	if r < utf8.RuneSelf {
		return (r < ' ' && r != '\n' && r != '\t') || r == 0x7f
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// escaped spells out whatever steers a terminal, as in \u001b. That is JSON's notation too, so a
// document, a log record or a print sink's row keeps its meaning.
func escaped(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, steers) {
		return text
	}
	var out strings.Builder
	for _, r := range text { // A byte that is not UTF-8, which may be an 8-bit control, comes as U+FFFD.
		if steers(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

var breaksToSpaces = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine keeps text that others wrote from breaking a table or steering the terminal.
func oneLine(text string) string { return breaksToSpaces.Replace(escaped(text)) }

// escapingWriter escapes all that passes through it. Each write must hold whole characters.
type escapingWriter struct{ to io.Writer }

func (w escapingWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, escaped(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
