package expr

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
)

var (
	errEscapeLength   = errors.New("ESCAPE takes exactly one character")
	errEscapeSequence = errors.New(`the escape character, by default \, must be followed by %, _ or itself`)
	defaultEscape     = []byte{'\\'}
)

// likePattern is a run of bytes to match, and of wildcards.
type likePattern []int16

const (
	anyCharacter = -1
	anyText      = -2
)

// like takes an escape that may be nil.
func like(offset int, text, pattern, escape *Expr) *Expr {
	c := infix(offset, "LIKE", text, pattern)
	if escape != nil {
		c.args, c.text = append(c.args, escape), c.text+" ESCAPE "+escape.operand()
	}
	c.takes(2, batch.String, batch.String, batch.String)
	marker := defaultEscape
	if constant := c.constant(2); constant != nil {
		if marker = constant.Bytes(0); utf8.RuneCount(marker) != 1 {
			reject(escape.offset, "%v", errEscapeLength)
		}
	}
	if c.constant(1) == nil || escape != nil && c.constant(2) == nil {
		return c.build(booleanType, kernel{newRow: likeAnyPattern})
	}
	compiled, err := likePattern(nil).compile(c.constant(1).Bytes(0), marker)
	if err != nil {
		reject(pattern.offset, "%v", err)
	}
	return c.strict(booleanType, func(r *row) error { return r.putBool(compiled.matches(r.text(0))) })
}

func likeAnyPattern() rowFunc {
	var compiled likePattern
	return func(r *row) (err error) {
		marker := defaultEscape
		if len(r.args) > 2 {
			if marker = r.text(2); utf8.RuneCount(marker) != 1 {
				return errEscapeLength
			}
		}
		if compiled, err = compiled[:0].compile(r.text(1), marker); err != nil {
			return err
		}
		return r.putBool(compiled.matches(r.text(0)))
	}
}

// compile appends a pattern.
func (p likePattern) compile(pattern, escape []byte) (likePattern, error) {
	for len(pattern) > 0 {
		literal := 1
		switch {
		case bytes.HasPrefix(pattern, escape):
			if pattern = pattern[len(escape):]; bytes.HasPrefix(pattern, escape) {
				literal = len(escape)
			} else if len(pattern) == 0 || pattern[0] != '%' && pattern[0] != '_' {
				return p, errEscapeSequence
			}
		case pattern[0] == '%':
			p, pattern, literal = append(p, anyText), pattern[1:], 0
		case pattern[0] == '_':
			p, pattern, literal = append(p, anyCharacter), pattern[1:], 0
		}
		for _, b := range pattern[:literal] {
			p = append(p, int16(b))
		}
		pattern = pattern[literal:]
	}
	return p, nil
}

// matches goes back only to the latest %, so it takes at most the product of the two lengths.
func (p likePattern) matches(text []byte) bool {
	next, retry := 0, -1
	var retryText []byte
	for {
		switch {
		case next < len(p) && p[next] == anyText:
			if next++; next == len(p) {
				return true
			}
			retry, retryText = next, text
		case len(text) == 0:
			return next == len(p)
		case next < len(p) && p[next] == anyCharacter:
			next, text = next+1, afterCharacter(text)
		case next < len(p) && p[next] == int16(text[0]):
			next, text = next+1, text[1:]
		case retry < 0:
			return false
		default:
			retryText = afterCharacter(retryText)
			next, text = retry, retryText
		}
	}
}

func afterCharacter(text []byte) []byte {
	_, width := utf8.DecodeRune(text)
	return text[width:]
}
