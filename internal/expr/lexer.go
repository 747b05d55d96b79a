package expr

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Error is a mistake in a clause.
type Error struct {
	// Offset counts bytes from the start of the clause.
	Offset  int
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(offset int, format string, args ...any) error {
	return &Error{offset, fmt.Sprintf(format, args...)}
}

const maxClauseBytes = 256 << 10

type tokenKind uint8

const (
	endToken tokenKind = iota
	wordToken
	quotedNameToken
	stringToken
	numberToken
	symbolToken
)

// token is a lexeme. The text of a quoted one has lost its quotes and escapes.
type token struct {
	kind   tokenKind
	text   string
	offset int
}

// String describes the token for an error.
func (t token) String() string {
	switch t.kind {
	case endToken:
		return "the end"
	case stringToken:
		return fmt.Sprintf("the string '%.40s'", t.text)
	case quotedNameToken:
		return fmt.Sprintf("`%.40s`", t.text)
	}
	return fmt.Sprintf("%.40q", t.text)
}

var (
	blankPattern = regexp.MustCompile(`^(?:[\s\pZ]+|--[^\n]*|(?s:/\*.*?\*/))*`)
	unquoted     = []struct {
		kind    tokenKind
		pattern *regexp.Regexp
	}{
		{wordToken, regexp.MustCompile(`^[\pL_][\pL\pM\pN_$]*`)},
		{numberToken, regexp.MustCompile(`^(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?`)},
		{symbolToken, regexp.MustCompile(`^(?:<>|<=|>=|!=|\|\||[-+*/%=<>(),.\[\]])`)},
	}
)

// lex splits a clause into tokens, the last of which is an endToken.
func lex(clause string) ([]token, error) {
	if len(clause) > maxClauseBytes {
		return nil, errorAt(0, "a clause may have %d KiB, and this one has more; spread it over several vertices", maxClauseBytes>>10)
	}
	var tokens []token
	for offset := 0; ; {
		offset += len(blankPattern.FindString(clause[offset:]))
		if offset == len(clause) {
			return append(tokens, token{endToken, "", len(strings.TrimRightFunc(clause, unicode.IsSpace))}), nil
		}
		t, length, err := lexOne(clause[offset:], offset)
		if err != nil {
			return nil, err
		}
		tokens = append(tokens, t)
		offset += length
	}
}

// lexOne reads the token at the start of rest, and returns how many bytes it takes.
func lexOne(rest string, offset int) (token, int, error) {
	switch {
	case rest[0] == '\'':
		return lexQuoted(stringToken, rest, offset)
	case rest[0] == '`':
		return lexQuoted(quotedNameToken, rest, offset)
	case rest[0] == '"':
		return token{}, 0, errorAt(offset, "double quotes mean nothing in a clause; write 'text' or `name`")
	case strings.HasPrefix(rest, "/*"):
		return token{}, 0, errorAt(offset, "this comment has no closing */")
	}
	for _, candidate := range unquoted {
		if text := candidate.pattern.FindString(rest); text != "" {
			return token{candidate.kind, text, offset}, len(text), nil
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	if remedy, ok := foreignSymbols[r]; ok {
		return token{}, 0, errorAt(offset, "unexpected character %q; %s; a name that holds it needs `backticks`", r, remedy)
	}
	return token{}, 0, errorAt(offset, "unexpected character %q; a name that holds it needs `backticks`", r)
}

// lexQuoted reads up to the closing quote. A doubled quote stands for itself.
func lexQuoted(kind tokenKind, rest string, offset int) (token, int, error) {
	quote := rest[:1]
	for end := 1; ; end++ {
		length := strings.Index(rest[end:], quote)
		if length < 0 {
			return token{}, 0, errorAt(offset, "the %s that opens here is not closed", quote)
		}
		if end += length + 1; !strings.HasPrefix(rest[end:], quote) {
			return token{kind, strings.ReplaceAll(rest[1:end-1], quote+quote, quote), offset}, end, nil
		}
	}
}
