package format

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"
)

// charset is one of jobspec.Encodings.
type charset string

const (
	utf8Charset charset = "utf-8"
	utf16LE     charset = "utf-16le"
	utf16BE     charset = "utf-16be"
	windows1252 charset = "windows-1252"
	// messageCharset is UTF-8 where there is no other to choose.
	messageCharset charset = ""

	byteOrderMark = "\ufeff"
)

// findCharset believes a byte order mark first and the job second. Without either, only UTF-16 can be told from UTF-8.
func findCharset(start []byte, declared charset) (charset, error) {
	switch {
	case bytes.HasPrefix(start, []byte(byteOrderMark)):
		return utf8Charset, nil
	case bytes.HasPrefix(start, []byte("\xff\xfe")):
		return utf16LE, nil
	case bytes.HasPrefix(start, []byte("\xfe\xff")):
		return utf16BE, nil
	case declared != "":
		return declared, nil
	}
	// In UTF-16 the high byte of every delimiter, digit and line end is zero. UTF-8 text has no zero in its first line.
	var zeros [2]int
	for i, c := range start {
		if c == 0 {
			zeros[i%2]++
		}
	}
	firstLine, _, _ := bytes.Cut(start, []byte{'\n'})
	switch even, odd := zeros[0], zeros[1]; {
	case 16*(even+odd) <= len(start), bytes.IndexByte(firstLine, 0) < 0 && utf8.Valid(firstLine):
		return utf8Charset, nil
	case odd > 3*even:
		return utf16LE, nil
	case even > 3*odd:
		return utf16BE, nil
	}
	return "", fileErrorf(0, "the file is full of zero bytes, and so not text in UTF-8 or UTF-16; export it as CSV or JSON, or set encoding")
}

// errInvalid explains text that is not valid UTF-8 once it has been transcoded.
func (c charset) errInvalid() error {
	if c == messageCharset {
		return errors.New("it is not valid UTF-8; have the publisher write UTF-8")
	}
	if c == utf8Charset {
		return errors.New("it is not valid UTF-8; set encoding, which is often windows-1252, or convert the file to UTF-8")
	}
	return fmt.Errorf("it is not valid %s; correct the text, or set another encoding", c)
}

// noCharacter stands for bytes that a charset does not define.
const noCharacter rune = -1

// transcoder converts to UTF-8. Unlike the library's decoders, which write U+FFFD for what they cannot
// read, it writes a byte that is not UTF-8, so that the value is refused rather than changed.
type transcoder struct {
	transform.NopResetter
	// decode returns a size of zero if src ends within a character.
	decode func(src []byte) (r rune, size int)
}

func (c charset) transcoder() transcoder {
	switch c {
	case utf16LE:
		return transcoder{decode: utf16Decoder(binary.LittleEndian)}
	case utf16BE:
		return transcoder{decode: utf16Decoder(binary.BigEndian)}
	case windows1252:
		return transcoder{decode: byteDecoder(charmap.Windows1252)}
	}
	return transcoder{decode: byteDecoder(charmap.ISO8859_1)}
}

func (t transcoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		r, size := t.decode(src[read:])
		switch {
		case size == 0 && !atEOF:
			return written, read, transform.ErrShortSrc
		case len(dst)-written < utf8.UTFMax:
			return written, read, transform.ErrShortDst
		case size == 0:
			r, size = noCharacter, len(src)-read
		}
		if read += size; r == noCharacter {
			dst[written] = 0xff
			written++
		} else {
			written += utf8.EncodeRune(dst[written:], r)
		}
	}
	return written, read, nil
}

func byteDecoder(table *charmap.Charmap) func([]byte) (rune, int) {
	return func(src []byte) (rune, int) {
		if r := table.DecodeByte(src[0]); r != utf8.RuneError {
			return r, 1
		}
		return noCharacter, 1
	}
}

func utf16Decoder(order binary.ByteOrder) func([]byte) (rune, int) {
	return func(src []byte) (rune, int) {
		if len(src) < 2 {
			return noCharacter, 0
		}
		first := rune(order.Uint16(src))
		if !utf16.IsSurrogate(first) {
			return first, 2
		}
		if len(src) < 4 {
			return noCharacter, 0
		}
		if r := utf16.DecodeRune(first, rune(order.Uint16(src[2:]))); r != utf8.RuneError {
			return r, 4
		}
		return noCharacter, 2
	}
}
