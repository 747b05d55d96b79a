package expr

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/neap-stream/neap/internal/batch"
)

// maxGrowth bounds how many bytes a function may add to a text, where a short input can ask for any number.
const maxGrowth = 1 << 20

var errTooLong = fmt.Errorf("the result would be over %d MiB longer than the text; limit the count or the length, with LEAST or LEFT", maxGrowth>>20)

func init() {
	define("CONCAT", func(c *call) *Expr {
		wantTexts(c, 1)
		return c.strict(stringType, func(r *row) error { return joinArguments(r, 0, nil) })
	})
	define("CONCAT_WS", func(c *call) *Expr {
		wantTexts(c, 1)
		return c.build(stringType, kernel{seesNulls: true, row: func(r *row) error {
			if r.isNull(0) {
				return r.putNull()
			}
			return joinArguments(r, 1, r.text(0))
		}})
	})
	defineStrict("REPEAT", stringType, repeat, batch.String, batch.BigInt)
	defineStrict("LPAD", stringType, func(r *row) error { return pad(r, true) }, batch.String, batch.BigInt, batch.String)
	defineStrict("RPAD", stringType, func(r *row) error { return pad(r, false) }, batch.String, batch.BigInt, batch.String)
	defineStrict("REPLACE", stringType, replace, batch.String, batch.String, batch.String)
	define("OVERLAY", func(c *call) *Expr {
		c.takes(3, batch.String, batch.String, batch.BigInt, batch.BigInt)
		return c.strict(stringType, overlay)
	})
}

func wantTexts(c *call, least int) {
	c.arity(least, unbounded)
	for i := range c.args {
		c.want(i, batch.String)
	}
}

// joinArguments skips those that are NULL.
func joinArguments(r *row, first int, separator []byte) error {
	length := -len(separator)
	for i := first; i < len(r.args); i++ {
		if !r.isNull(i) {
			length += len(separator) + len(r.text(i))
		}
	}
	r.frame.require(length)
	joined, before := slices.Grow(r.scratch, max(0, length)), []byte(nil)
	for i := first; i < len(r.args); i++ {
		if !r.isNull(i) {
			joined, before = append(append(joined, before...), r.text(i)...), separator
		}
	}
	return r.putBuilt(joined)
}

func repeat(r *row) error {
	text, count := r.text(0), r.int(1)
	switch {
	case len(text) == 0 || count <= 0:
		return r.putText(nil)
	case count-1 > int64(maxGrowth/len(text)):
		return errTooLong
	}
	r.frame.require(int(count) * len(text))
	return r.putBuilt(appendCopies(r.scratch, text, int(count)))
}

func appendCopies(dst, text []byte, count int) []byte {
	start := len(dst)
	dst = slices.Grow(dst, count*len(text))[:start+count*len(text)]
	copies := dst[start:]
	for done := copy(copies, text); done < len(copies); {
		done += copy(copies[done:], copies[:done])
	}
	return dst
}

func pad(r *row, left bool) error {
	length, filler := r.int(1), r.text(2)
	if length < 0 || len(filler) == 0 {
		return r.putNull()
	}
	text, padded := firstCharacters(r.text(0), length), r.scratch
	missing, each := length-countCharacters(text), countCharacters(filler)
	copies, rest := missing/each, firstCharacters(filler, missing%each)
	if copies > maxGrowth || copies*int64(len(filler))+int64(len(rest)) > maxGrowth {
		return errTooLong
	}
	r.frame.require(int(copies) * len(filler))
	if !left {
		padded, text = append(padded, text...), nil
	}
	padded = appendCopies(padded, filler, int(copies))
	return r.putBuilt(append(append(padded, rest...), text...))
}

// replace finds an empty text before each character and at the end.
func replace(r *row) error {
	rest, old, result := r.text(0), r.text(1), r.scratch
	for more := true; more; {
		at := bytes.Index(rest, old)
		if at < 0 {
			break
		}
		result, rest = append(append(result, rest[:at]...), r.text(2)...), rest[at+len(old):]
		if len(old) == 0 {
			result, rest, more = append(result, firstCharacters(rest, 1)...), afterCharacter(rest), len(rest) > 0
		}
		if len(result) > len(r.text(0))+maxGrowth {
			return errTooLong
		}
		r.frame.require(len(result))
	}
	return r.putBuilt(append(result, rest...))
}

// overlay drops the rest of the text for a length below 1, as Flink does.
func overlay(r *row) error {
	text, start, length := r.text(0), r.int(2), countCharacters(r.text(1))
	if len(r.args) == 4 {
		length = r.int(3)
	}
	if start < 1 || start > countCharacters(text) {
		return r.putText(text)
	}
	head := firstCharacters(text, start-1)
	result := append(append(r.scratch, head...), r.text(1)...)
	if length > 0 {
		result = append(result, afterCharacters(text[len(head):], length)...)
	}
	return r.putBuilt(result)
}
