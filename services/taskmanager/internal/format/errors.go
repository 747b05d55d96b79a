package format

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// ioError is a failure of the input itself.
type ioError struct{ error }

func (e ioError) Unwrap() error { return e.error }

// fileError is a fault that passing over a record would not cure. Its line is zero if it has none.
type fileError struct {
	error
	line int64
}

func fileErrorf(line int64, format string, args ...any) error {
	return fileError{fmt.Errorf(format, args...), line}
}

func isIOError(err error) bool { return err != nil && errors.As(err, new(ioError)) }

// endsReading tells the errors of a file from those of a record.
func endsReading(err error) bool {
	return err != nil && (isIOError(err) || errors.As(err, new(fileError)))
}

// excerpt quotes the start of text for an error message.
func excerpt(text []byte) string {
	const longest = 60
	if len(text) <= longest {
		return quote(string(text))
	}
	end := longest
	for end > longest-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return quote(string(text[:end])) + "..."
}

// quote spares JSON a backslash before each of its quotes.
func quote(text string) string {
	if strings.Contains(text, `"`) && strconv.CanBackquote(text) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}
