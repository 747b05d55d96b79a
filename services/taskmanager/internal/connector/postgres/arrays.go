package postgres

import "bytes"

// arraysOf turns at least one record into an array literal for each column.
func arraysOf(records [][]byte, columns int) [][]byte {
	arrays, before := make([][]byte, columns), byte('{')
	for _, record := range records {
		rest := record[:len(record)-1]
		for i := range arrays {
			var field []byte
			field, rest, _ = bytes.Cut(rest, []byte{'\t'})
			arrays[i] = appendElement(append(arrays[i], before), field)
		}
		before = ','
	}
	for i := range arrays {
		arrays[i] = append(arrays[i], '}')
	}
	return arrays
}

// appendElement rewrites a field that [appendField] made. An array escapes only backslashes and quotes.
func appendElement(dst, field []byte) []byte {
	if string(field) == nullField {
		return append(dst, "NULL"...)
	}
	dst = append(dst, '"')
	for i := 0; i < len(field); i++ {
		switch c := field[i]; c {
		case '"':
			dst = append(dst, `\"`...)
		case '\\':
			i++
			dst = append(dst, unescaped[field[i]]...)
		default:
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}

var unescaped = [256]string{'\\': `\\`, 't': "\t", 'n': "\n", 'r': "\r"}
