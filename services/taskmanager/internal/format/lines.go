package format

import "bytes"

const (
	// longestLineEnd is that of CR CR LF, which programs on Windows write when they translate CRLF once more.
	longestLineEnd = 3
	// endOfFileMark is Ctrl-Z, with which some Windows tools still end a file.
	endOfFileMark = 0x1a
)

// indexLineEnd finds the first LF, or the first CR or LF if there may be a CR.
func indexLineEnd(text []byte, mayHaveCR bool) int {
	if !mayHaveCR {
		return bytes.IndexByte(text, '\n')
	}
	const step = 512 // keeps the search for the kind of line end that is absent short
	for at := 0; at < len(text); at += step {
		part := text[at:min(at+step, len(text))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		if cr := bytes.IndexByte(part, '\r'); cr >= 0 {
			return at + cr
		} else if lf >= 0 {
			return at + lf
		}
	}
	return -1
}

// lineEndLength measures the line end that text starts with.
func lineEndLength(text []byte) int {
	switch {
	case text[0] == '\n':
		return 1
	case len(text) > 1 && text[1] == '\n':
		return 2
	case len(text) > 2 && text[1] == '\r' && text[2] == '\n':
		return longestLineEnd
	}
	return 1
}

func countLineEnds(text []byte, mayHaveCR bool) (count int64) {
	if !mayHaveCR {
		return int64(bytes.Count(text, []byte{'\n'}))
	}
	for i := indexLineEnd(text, true); i >= 0; i = indexLineEnd(text, true) {
		count, text = count+1, text[i+lineEndLength(text[i:]):]
	}
	return count
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func trimLineEnd(text []byte) []byte {
	for len(text) > 0 && isLineEnd(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}
