package format

// framing is how the search for the end of a JSON value came out.
type framing uint8

const (
	whole framing = iota
	// broken means that quotes or brackets are where none can be, so that the value's end cannot be known.
	broken
	cutOff
	tooLong
)

// bracketStack holds the brackets that are open.
type bracketStack []byte

// measure finds the end of the value that text starts with. It checks only as much syntax as it takes
// to notice a lost quote or bracket early, before the records that follow are taken for part of this one.
func (b *bracketStack) measure(text []byte) (length int, outcome framing) {
	if len(text) > 0 && text[0] != '{' && text[0] != '[' && text[0] != '"' {
		return measureWord(text)
	}
	open, previous := (*b)[:0], byte(':')
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch c {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			if previous != '{' && previous != '[' && previous != ',' && previous != ':' {
				return 0, broken
			}
			if i = stringEnd(text, i+1); i >= len(text) {
				return 0, cutOff
			} else if text[i] != '"' {
				return 0, broken
			}
		case '{', '[':
			if previous != ':' && previous != '[' && (previous != ',' || open[len(open)-1] != '[') {
				return 0, broken
			}
			open = append(open, c)
			*b = open
		case '}', ']':
			if (c == '}') != (open[len(open)-1] == '{') {
				return 0, broken
			}
			open = open[:len(open)-1]
		case ',', ':':
		default:
			if previous == '"' || previous == '}' || previous == ']' {
				return 0, broken
			}
		}
		if previous = c; len(open) == 0 {
			return i + 1, whole
		}
	}
	return 0, cutOff
}

// stringEnd returns the offset of the quote or line end that stops a string, or one beyond the text.
func stringEnd(text []byte, at int) int {
	for ; at < len(text); at++ {
		if c := text[at]; c == '\\' {
			at++
		} else if c <= '"' && (c == '"' || isLineEnd(c)) {
			break
		}
	}
	return at
}

// measureWord measures an array's element that has no quotes or brackets of its own.
func measureWord(text []byte) (length int, outcome framing) {
	for i, c := range text {
		switch c {
		case ',', ']', '\r', '\n':
			return i, whole
		case '"', '{', '[':
			return 0, broken
		}
	}
	return 0, cutOff
}
