package format

import "unicode/utf8"

// The functions here pass over strict JSON in padded text. Each takes the place where something starts, and
// returns the place after it, or unusual.

// unusual stands for a place where the text is not valid, or is for the general decoder to judge.
const unusual = -1

// skippedDepth bounds the recursion into a value.
const skippedDepth = 64

// blanks has a bit for each byte that may stand between tokens.
type blanks uint64

const (
	blanksInLine    blanks = 1<<' ' | 1<<'\t'
	blanksInMessage        = blanksInLine | 1<<'\r' | 1<<'\n'
)

func (b blanks) skip(text []byte, at int) int {
	for b>>text[at]&1 != 0 {
		at++
	}
	return at
}

// skipPlain stops at the first byte of a string that is not plain ASCII text: usually its closing quote.
func skipPlain(text []byte, at int) int {
	for ; ; at += wordSize {
		if marks := markEscapedOrHigh(wordAt(text, at)); marks != 0 {
			return at + firstMarked(marks)
		}
	}
}

// skipStringFrom starts within a string, between two characters. It says whether it met an escape.
func skipStringFrom(text []byte, at int) (end int, escaped bool) {
	for {
		switch at = skipPlain(text, at); {
		case text[at] == '"':
			return at + 1, escaped
		case text[at] == '\\':
			at, escaped = skipEscape(text, at), true
		case text[at] >= utf8.RuneSelf:
			at = skipUnicode(text, at)
		default:
			return unusual, false
		}
		if at == unusual {
			return unusual, false
		}
	}
}

func skipEscape(text []byte, at int) int {
	switch text[at+1] {
	case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
		return at + 2
	case 'u':
		for _, c := range text[at+2 : at+6] {
			if !isDigit(c) && (c|0x20)-'a' > 'f'-'a' {
				return unusual
			}
		}
		return at + 6
	}
	return unusual
}

// skipUnicode passes over UTF-8 up to a quote, a backslash or a control byte.
func skipUnicode(text []byte, start int) int {
	for at := start; ; at += wordSize {
		if marks := markEscaped(wordAt(text, at)); marks != 0 {
			if at += firstMarked(marks); !utf8.Valid(text[start:at]) {
				return unusual
			}
			return at
		}
	}
}

// skipDigits needs at least one.
func skipDigits(text []byte, at int) int {
	if !isDigit(text[at]) {
		return unusual
	}
	for ; ; at += wordSize {
		if marks := markNonDigit(wordAt(text, at) ^ '0'*eachByte); marks != 0 {
			return at + firstMarked(marks)
		}
	}
}

// skipNumber stops after a leading zero, so that its caller finds a digit where none may be.
func skipNumber(text []byte, at int) int {
	if text[at] == '-' {
		at++
	}
	if text[at] == '0' {
		at++
	} else if at = skipDigits(text, at); at == unusual {
		return unusual
	}
	if text[at] == '.' {
		if at = skipDigits(text, at+1); at == unusual {
			return unusual
		}
	}
	if text[at]|0x20 != 'e' {
		return at
	}
	if at++; text[at] == '+' || text[at] == '-' {
		at++
	}
	return skipDigits(text, at)
}

func skipWord(text []byte, at int, word string) int {
	if string(text[at:at+len(word)]) != word {
		return unusual
	}
	return at + len(word)
}

func (b blanks) skipValue(text []byte, at, depth int) int {
	switch text[at] {
	case '"':
		end, _ := skipStringFrom(text, at+1)
		return end
	case '{', '[':
		return b.skipNested(text, at, depth)
	case 't':
		return skipWord(text, at, "true")
	case 'f':
		return skipWord(text, at, "false")
	case 'n':
		return skipWord(text, at, "null")
	}
	return skipNumber(text, at)
}

// skipNested passes over an object or an array.
func (b blanks) skipNested(text []byte, at, depth int) int {
	closer := text[at] + ('}' - '{')
	if depth == skippedDepth {
		return unusual
	}
	if at = b.skip(text, at+1); text[at] == closer {
		return at + 1
	}
	for {
		if closer == '}' {
			if _, at, _ = b.skipName(text, at); at == unusual {
				return unusual
			}
		}
		if at = b.skipValue(text, at, depth+1); at == unusual {
			return unusual
		}
		if at = b.skip(text, at); text[at] == closer {
			return at + 1
		} else if text[at] != ',' {
			return unusual
		}
		at = b.skip(text, at+1)
	}
}

// skipName passes over a member's name, as far as its value.
func (b blanks) skipName(text []byte, at int) (name []byte, value int, escaped bool) {
	if text[at] != '"' {
		return nil, unusual, false
	}
	end, escaped := skipStringFrom(text, at+1)
	if end == unusual {
		return nil, unusual, false
	}
	colon := b.skip(text, end)
	if text[colon] != ':' {
		return nil, unusual, false
	}
	return text[at+1 : end-1], b.skip(text, colon+1), escaped
}
