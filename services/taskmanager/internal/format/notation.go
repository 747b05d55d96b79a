package format

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/neap-stream/neap/internal/jobspec"
)

// notation is how a file writes its numbers.
type notation struct {
	// mark is the decimal mark, or zero if that is in doubt.
	mark byte
	// grouped says that the other mark is known to separate thousands.
	grouped bool
	// literal marks the numbers of JSON itself, which no spreadsheet has touched.
	literal bool
}

var (
	errMarkInDoubt = errors.New(`its mark may separate either decimals or thousands; set decimal-mark to "." or ","`)
	errAccounting  = errors.New("it is not a number; write a negative one with its minus sign first, and no brackets")
)

// notationOf returns what holds before the file has been looked at.
func notationOf(dialect jobspec.Dialect) notation {
	if dialect.DecimalMark == "" {
		return notation{mark: '.'}
	}
	return notation{mark: dialect.DecimalMark[0], grouped: true}
}

func otherMark(mark byte) byte { return '.' + ',' - mark }

// standardize appends a number with a decimal point and no separators. What is no number in any notation it appends unchanged.
func (n notation) standardize(dst, text []byte) ([]byte, error) {
	mark := n.mark
	if mark == 0 {
		mark = '.'
	}
	plain, usage := rewrite(dst, text, mark)
	inDoubt := (usage == asGroup && !n.grouped) || (usage == asDecimal && n.mark == 0)
	if usage != impossible && !inDoubt {
		return plain, nil
	}
	other, otherUsage := rewrite(plain[len(plain):], text, otherMark(mark))
	switch {
	case otherUsage == impossible && usage == impossible && isAccountingNegative(text):
		return dst, errAccounting
	case otherUsage == impossible && usage == impossible:
		return append(dst, text...), nil
	case otherUsage == impossible:
		return plain, nil
	case usage != impossible:
		return dst, errMarkInDoubt
	case n.mark == 0:
		return append(dst, other...), nil
	}
	return dst, fmt.Errorf(`the file's decimal mark is taken to be "%c"; correct the value, or set decimal-mark: "%c"`, mark, otherMark(mark))
}

func isAccountingNegative(text []byte) bool {
	last := len(text) - 1
	return last > 0 && isDigit(text[last-1]) && (text[last] == '-' || (text[0] == '(' && text[last] == ')'))
}

// markUsage is what the points and commas of a number do, given which of them is the decimal mark.
type markUsage uint8

const (
	unused     markUsage = 0
	asDecimal  markUsage = 1
	asGroup    markUsage = 2
	impossible markUsage = 4
)

// minusSign is what Nordic locales write in place of a hyphen.
const minusSign = "\u2212"

// neutralSeparators group thousands whatever the decimal mark: a space, its no-break and thin forms, and apostrophes.
var neutralSeparators = []string{" ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"}

// rewrite is standardize for a known mark. Thousands must come in threes, after a first group with no leading zero.
func rewrite(dst, text []byte, mark byte) (plain []byte, usage markUsage) {
	negative, rest := cutSign(text)
	if after, found := bytes.CutPrefix(text, []byte(minusSign)); found {
		negative, rest = true, after
	}
	if plain = dst; negative {
		plain = append(plain, '-')
	}
	first, rest := cutDigits(rest)
	plain = append(plain, first...)
	if separator := groupSeparator(rest, mark); len(separator) > 0 {
		if len(first) == 0 || len(first) > 3 || first[0] == '0' {
			return dst, impossible
		}
		for bytes.HasPrefix(rest, separator) {
			var group []byte
			if group, rest = cutDigits(rest[len(separator):]); len(group) != 3 {
				return dst, impossible
			}
			plain = append(plain, group...)
		}
		if separator[0] == otherMark(mark) {
			usage |= asGroup
		}
	}
	var fraction []byte
	if len(rest) > 0 && rest[0] == mark {
		fraction, rest = cutDigits(rest[1:])
		plain, usage = append(append(plain, '.'), fraction...), usage|asDecimal
	}
	if len(rest) > 0 && rest[0]|0x20 == 'e' && usage&asGroup == 0 {
		if _, ok := parsePlainInt(rest[1:]); ok {
			plain, rest = append(plain, rest...), nil
		}
	}
	if len(rest) > 0 || len(first)+len(fraction) == 0 {
		return dst, impossible
	}
	return plain, usage
}

func groupSeparator(rest []byte, mark byte) []byte {
	switch {
	case len(rest) == 0, rest[0] == mark:
		return nil
	case rest[0] == otherMark(mark):
		return rest[:1]
	}
	for _, separator := range neutralSeparators {
		if len(rest) >= len(separator) && string(rest[:len(separator)]) == separator {
			return rest[:len(separator)]
		}
	}
	return nil
}

var errRounded = errors.New("a spreadsheet has rounded it to six digits; format the column there as a number without decimals, and export it again")

// looksRounded recognises how spreadsheets save a number of twelve digits or more, such as 1.17972E+12.
func looksRounded(text []byte) bool {
	at := len(text) - len("E+12")
	if at < 1 || text[at] != 'E' || text[at+1] != '+' {
		return false
	}
	_, mantissa := cutSign(text[:at])
	exponent, _ := parsePlainInt(text[at+1:])
	return exponent >= 11 && len(mantissa) <= len("1.17972")
}
