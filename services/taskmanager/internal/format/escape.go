package format

// lastWord returns the last bytes of text in some order. Letters make up for any that it lacks.
func lastWord(text []byte) uint64 {
	if len(text) >= wordSize {
		return wordAt(text, len(text)-wordSize)
	}
	w := uint64('a' * eachByte)
	for _, c := range text {
		w = w<<8 | uint64(c)
	}
	return w
}

func needsJSONEscapes(text []byte) bool {
	marks := markEscaped(lastWord(text))
	for ; len(text) > wordSize; text = text[wordSize:] {
		marks |= markEscaped(wordAt(text, 0))
	}
	return marks != 0
}

// appendJSONString escapes only what JSON requires.
func appendJSONString(dst, text []byte) []byte {
	if dst = append(dst, '"'); !needsJSONEscapes(text) {
		return append(append(dst, text...), '"')
	}
	const hex = "0123456789abcdef"
	for _, c := range text {
		switch {
		case c == '"', c == '\\':
			dst = append(dst, '\\', c)
		case c >= ' ':
			dst = append(dst, c)
		case c == '\n':
			dst = append(dst, `\n`...)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		}
	}
	return append(dst, '"')
}

func markCSVSpecial(w uint64) uint64 {
	return markByte(w, ',') | markByte(w, '"') | markByte(w, '\r') | markByte(w, '\n')
}

// needsCSVQuotes is true of empty text too, to tell it from NULL, and of text that starts with a space, to tell it from padding.
func needsCSVQuotes(text []byte) bool {
	if len(text) == 0 || text[0] <= ' ' {
		return true
	}
	marks := markCSVSpecial(lastWord(text))
	for ; len(text) > wordSize; text = text[wordSize:] {
		marks |= markCSVSpecial(wordAt(text, 0))
	}
	return marks != 0
}

func appendCSVString(dst, text []byte) []byte {
	if !needsCSVQuotes(text) {
		return append(dst, text...)
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' {
			dst = append(dst, '"')
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
