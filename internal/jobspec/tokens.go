package jobspec

import (
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/token"
)

// The YAML library's work grows with the square of these, so they are checked before it runs.
const (
	maxTokens    = 32 << 10
	maxDepth     = 24
	maxKeyLength = 128
	maxBlankRun  = 128
)

// setText checks the bytes of a document and stores them in the form that the YAML lexer handles well.
func (d *document) setText(source []byte) bool {
	if len(source) > MaxSize {
		d.report(nowhere, path{}, "the job is larger than the limit of %d KiB; split it, or move long lists into a lookup's table", MaxSize>>10)
		return false
	}
	text := strings.TrimPrefix(string(source), "\uFEFF")
	d.text = replaceTabs(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if at := firstNonText(d.text); at != nowhere {
		d.report(at, path{}, "byte 0x%02X is not text; save the job as UTF-8", d.text[at])
		return false
	}
	at, blankRun := 0, 0
	for line := range strings.Lines(d.text) {
		if blankRun++; strings.TrimSpace(line) != "" {
			blankRun = 0
		} else if blankRun > maxBlankRun {
			d.report(at, path{}, "there are more than %d blank lines in a row; remove some", maxBlankRun)
			return false
		}
		at += len(line)
	}
	return true
}

const notText = "the value holds a NUL or bytes that are not UTF-8"

// firstNonText returns the offset of the first byte that is NUL or not UTF-8, or nowhere.
func firstNonText(text string) int {
	for at, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[at:], string(utf8.RuneError)) {
			return at
		}
	}
	return nowhere
}

// replaceTabs turns tabs into spaces, because the lexer drops them from values and miscounts lines after them.
// Those that indent YAML stay, to be refused: their width would be a guess.
func replaceTabs(text string) string {
	braced := isBraced(text)
	var out strings.Builder
	for line := range strings.Lines(text) {
		indent := 0
		if body := strings.TrimLeft(line, " \t\n"); !braced && body != "" && body[0] != '#' {
			indent = len(line) - len(body)
		}
		out.WriteString(line[:indent])
		out.WriteString(strings.ReplaceAll(line[indent:], "\t", " "))
	}
	return out.String()
}

// isBraced reports whether a document is JSON, or YAML in its style.
func isBraced(text string) bool { return strings.HasPrefix(strings.TrimSpace(text), "{") }

// locate sets each token's Offset to where it starts in the text.
// The lexer's lines are right, but its columns and offsets drift after blanks and escapes.
func locate(text string, tokens token.Tokens) {
	line, start, cursor := 1, 0, 0
	for _, t := range tokens {
		for line < t.Position.Line && start < len(text) {
			length := strings.IndexByte(text[start:], '\n')
			if length < 0 {
				break
			}
			line, start = line+1, start+length+1
		}
		cursor = max(cursor, start)
		cursor = len(text) - len(strings.TrimLeft(text[cursor:], " "))
		t.Position.Offset = cursor
		cursor += tokenLength(text[cursor:], t)
	}
}

// tokenLength returns how much of its first line a token takes, given the text from its start.
func tokenLength(text string, t *token.Token) int {
	if t.Type == token.DoubleQuoteType {
		for i := 1; i < len(text) && text[i] != '\n'; i++ {
			switch text[i] {
			case '\\':
				i++
			case '"':
				return i + 1
			}
		}
		return 0
	}
	written, _, _ := strings.Cut(strings.TrimSpace(t.Origin), "\n")
	if !strings.HasPrefix(text, written) {
		return 0
	}
	return len(written)
}

// checkShape refuses several documents, and what is too large or too deep to parse.
func (d *document) checkShape(tokens token.Tokens) bool {
	if len(tokens) > maxTokens {
		d.report(nowhere, path{}, "the job has more than %d keys, values and punctuation marks; split it into several jobs", maxTokens)
		return false
	}
	var (
		depth          nesting
		started, ended bool
		directiveLine  int
	)
	for i, t := range tokens {
		at := t.Position.Offset
		switch {
		case t.Type == token.DirectiveType:
			directiveLine = t.Position.Line
		case t.Type == token.CommentType || t.Position.Line == directiveLine:
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			started, ended = true, started
		case ended:
			d.report(at, path{}, "a second YAML document starts here; a file holds one job")
			return false
		default:
			started = true
			isKey := i+1 < len(tokens) && tokens[i+1].Type == token.MappingValueType
			if isKey && len(t.Value) > maxKeyLength {
				d.report(at, path{}, "this key is longer than %d bytes; shorten it, or quote the line if it is a value", maxKeyLength)
				return false
			}
			if depth.after(t, isKey) > maxDepth {
				d.report(at, path{}, "the job is nested more than %d levels deep; check its brackets and indentation", maxDepth)
				return false
			}
		}
	}
	return true
}

// nesting follows the depth of a stream of tokens.
type nesting struct {
	// columns holds the indentation of each open block.
	columns  []int
	brackets int
}

func (n *nesting) after(t *token.Token, isKey bool) int {
	switch {
	case t.Type == token.MappingStartType || t.Type == token.SequenceStartType:
		n.brackets++
	case t.Type == token.MappingEndType || t.Type == token.SequenceEndType:
		n.brackets = max(n.brackets-1, 0)
	case t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || isKey && n.brackets == 0:
		for len(n.columns) > 0 && n.columns[len(n.columns)-1] >= t.Position.Column {
			n.columns = n.columns[:len(n.columns)-1]
		}
		n.columns = append(n.columns, t.Position.Column)
	}
	return len(n.columns) + n.brackets
}
