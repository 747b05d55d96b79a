package expr

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
	"golang.org/x/text/transform"

	"github.com/neap-stream/neap/internal/batch"
)

func init() {
	defineCase("UPPER", upperASCII, cases.Upper)
	defineCase("LOWER", lowerASCII, cases.Lower)
	defineStrict("INITCAP", stringType, initCap, batch.String)
	defineStrict("REVERSE", stringType, reverse, batch.String)
	define("TRANSLATE", func(c *call) *Expr {
		c.takes(3, batch.String, batch.String, batch.String)
		return c.build(stringType, kernel{seesNulls: true, row: translate})
	})
	define("ASCII", func(c *call) *Expr {
		c.takes(1, batch.String)
		return c.strict(bigIntType, func(r *row) error {
			if len(r.text(0)) == 0 {
				return r.putInt(0)
			}
			return r.putInt(int64(int8(r.text(0)[0])))
		}).flavoured(intFlavour)
	})
	defineStrict("CHR", stringType, func(r *row) error {
		if r.int(0) < 0 {
			return r.putText(nil)
		}
		return r.putBuilt(utf8.AppendRune(r.scratch, rune(r.int(0)%256)))
	}, batch.BigInt)
}

func upperASCII(c byte) byte {
	if c >= 'a' && c <= 'z' {
		return c - 'a' + 'A'
	}
	return c
}

func lowerASCII(c byte) byte {
	if c >= 'A' && c <= 'Z' {
		return c - 'A' + 'a'
	}
	return c
}

func isAlphanumeric(c byte) bool { return upperASCII(c) != lowerASCII(c) || c >= '0' && c <= '9' }

// defineCase uses Unicode's full mappings, as Java does: ß becomes SS.
func defineCase(name string, ascii func(byte) byte, newCaser func(language.Tag, ...cases.Option) cases.Caser) {
	define(name, func(c *call) *Expr {
		c.takes(1, batch.String)
		return c.build(stringType, kernel{newRow: func() rowFunc {
			var caser transform.Transformer = newCaser(language.Und)
			return func(r *row) (err error) {
				mapped := r.scratch
				for _, c := range r.text(0) {
					if c >= utf8.RuneSelf {
						if mapped, _, err = transform.Append(caser, mapped[:0], r.text(0)); err != nil {
							return err
						}
						break
					}
					mapped = append(mapped, ascii(c))
				}
				return r.putBuilt(mapped)
			}
		}})
	})
}

func initCap(r *row) error {
	text := r.scratch
	for i, c := range r.text(0) {
		if i > 0 && isAlphanumeric(text[i-1]) {
			text = append(text, lowerASCII(c))
		} else {
			text = append(text, upperASCII(c))
		}
	}
	return r.putBuilt(text)
}

func reverse(r *row) error {
	reversed := slices.Grow(r.scratch, len(r.text(0)))
	for text := r.text(0); len(text) > 0; {
		_, width := utf8.DecodeLastRune(text)
		reversed, text = append(reversed, text[len(text)-width:]...), text[:len(text)-width]
	}
	return r.putBuilt(reversed)
}

// translate takes a NULL list of characters for an empty one.
func translate(r *row) error {
	if r.isNull(0) {
		return r.putNull()
	}
	result, from, to := r.scratch, r.text(1), r.text(2)
	for text := r.text(0); len(text) > 0; text = afterCharacter(text) {
		character := firstCharacters(text, 1)
		if at := bytes.Index(from, character); at >= 0 {
			character = firstCharacters(afterCharacters(to, countCharacters(from[:at])), 1)
		}
		result = append(result, character...)
	}
	return r.putBuilt(result)
}
