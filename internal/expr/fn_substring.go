package expr

import (
	"bytes"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/batch"
)

func init() {
	define("CHAR_LENGTH CHARACTER_LENGTH", func(c *call) *Expr {
		c.takes(1, batch.String)
		return c.strict(bigIntType, func(r *row) error { return r.putInt(countCharacters(r.text(0))) }).flavoured(intFlavour)
	})
	define("SUBSTRING SUBSTR", func(c *call) *Expr {
		c.takes(2, batch.String, batch.BigInt, batch.BigInt)
		return c.strict(stringType, substring)
	})
	defineStrict("LEFT", stringType, func(r *row) error {
		return r.putText(firstCharacters(r.text(0), r.int(1)))
	}, batch.String, batch.BigInt)
	defineStrict("RIGHT", stringType, func(r *row) error {
		return r.putText(afterCharacters(r.text(0), countCharacters(r.text(0))-max(r.int(1), 0)))
	}, batch.String, batch.BigInt)
	defineStrict("SPLIT_INDEX", stringType, splitIndex, batch.String, batch.String, batch.BigInt)

	define("POSITION", locate)
	define("LOCATE", locate) // No alias, since its syntax differs.
	define("INSTR", func(c *call) *Expr {
		c.takes(2, batch.String, batch.String)
		return c.strict(bigIntType, func(r *row) error { return r.putInt(position(r.text(0), r.text(1), 1)) }).flavoured(intFlavour)
	})
	defineStrict("STARTSWITH", booleanType, func(r *row) error {
		return r.putBool(bytes.HasPrefix(r.text(0), r.text(1)))
	}, batch.String, batch.String)
	defineStrict("ENDSWITH", booleanType, func(r *row) error {
		return r.putBool(bytes.HasSuffix(r.text(0), r.text(1)))
	}, batch.String, batch.String)

	define("TRIM", func(c *call) *Expr { return trim(c, c.keyword.Text != "TRAILING", c.keyword.Text != "LEADING") })
	define("BTRIM", func(c *call) *Expr { return trim(c, true, true) })
	define("LTRIM", func(c *call) *Expr { return trim(c, true, false) })
	define("RTRIM", func(c *call) *Expr { return trim(c, false, true) })
}

// countCharacters does not call utf8.RuneCount, which copies text that is not ASCII.
func countCharacters(text []byte) (count int64) {
	for ; len(text) > 0; count++ {
		text = afterCharacter(text)
	}
	return count
}

// afterCharacters and firstCharacters take a count of any sign and size.
func afterCharacters(text []byte, count int64) []byte {
	for ; count > 0 && len(text) > 0; count-- {
		text = afterCharacter(text)
	}
	return text
}

func firstCharacters(text []byte, count int64) []byte {
	return text[:len(text)-len(afterCharacters(text, count))]
}

func substring(r *row) error {
	text, start := r.text(0), r.int(1)
	if start >= 0 {
		text = afterCharacters(text, start-1)
	} else if skipped := countCharacters(text) + start; skipped >= 0 {
		text = afterCharacters(text, skipped)
	} else {
		text = nil
	}
	switch {
	case len(r.args) == 2:
		return r.putText(text)
	case r.int(2) < 0:
		return r.putNull()
	}
	return r.putText(firstCharacters(text, r.int(2)))
}

func splitIndex(r *row) error {
	rest, separator, more := r.text(0), r.text(1), len(r.text(0)) > 0
	for index := r.int(2); more && index >= 0; index-- {
		var part []byte
		if len(separator) > 0 {
			part, rest, more = bytes.Cut(rest, separator)
		} else if at := bytes.IndexAny(rest, " \t\n\v\f\r"); at >= 0 {
			part, rest = rest[:at], rest[at+1:]
		} else {
			part, more = rest, false
		}
		if index == 0 {
			return r.putText(part)
		}
	}
	return r.putNull()
}

func locate(c *call) *Expr {
	c.takes(2, batch.String, batch.String, batch.BigInt)
	return c.strict(bigIntType, func(r *row) error {
		if len(r.args) == 3 {
			return r.putInt(position(r.text(1), r.text(0), max(r.int(2), 1)))
		}
		return r.putInt(position(r.text(1), r.text(0), 1))
	}).flavoured(intFlavour)
}

// position counts from 1, and gives 0 for a part that is not there.
func position(text, part []byte, from int64) int64 {
	if len(part) == 0 {
		return 1
	}
	text = afterCharacters(text, from-1)
	if at := bytes.Index(text, part); at >= 0 {
		return from + countCharacters(text[:at])
	}
	return 0
}

func trim(c *call, leading, trailing bool) *Expr {
	c.takes(1, batch.String, batch.String)
	return c.strict(stringType, func(r *row) error {
		text, unwanted := r.text(0), []byte{' '}
		if len(r.args) == 2 {
			unwanted = r.text(1)
		}
		for leading && len(text) > 0 && bytes.Contains(unwanted, firstCharacters(text, 1)) {
			text = afterCharacter(text)
		}
		for trailing && len(text) > 0 {
			_, width := utf8.DecodeLastRune(text)
			if !bytes.Contains(unwanted, text[len(text)-width:]) {
				break
			}
			text = text[:len(text)-width]
		}
		return r.putText(text)
	})
}
