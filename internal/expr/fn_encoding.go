package expr

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strconv"
	"strings"

	"github.com/neap-stream/neap/internal/batch"
)

var (
	errNotBase64  = errors.New("the text is not Base64; it may hold only letters, digits, + and /, and = at the end")
	errHashLength = errors.New("the length must be 224, 256, 384 or 512")
)

func init() {
	for name, newHash := range map[string]func() hash.Hash{
		"MD5": md5.New, "SHA1": sha1.New, "SHA224": sha256.New224, "SHA256": sha256.New, "SHA384": sha512.New384, "SHA512": sha512.New,
	} {
		define(name, func(c *call) *Expr {
			c.takes(1, batch.String)
			return c.build(stringType, kernel{newRow: func() rowFunc { return digest(newHash()) }})
		})
	}
	define("SHA2", func(c *call) *Expr {
		c.takes(2, batch.String, batch.BigInt)
		if length := c.constant(1); length != nil && sha2Digests()[length.Ints[0]] == nil {
			reject(c.args[1].offset, "%v", errHashLength)
		}
		return c.build(stringType, kernel{newRow: func() rowFunc {
			digests := sha2Digests()
			return func(r *row) error {
				if compute := digests[r.int(1)]; compute != nil {
					return compute(r)
				}
				return errHashLength
			}
		}})
	})

	define("TO_BASE64", func(c *call) *Expr {
		takesOneOf(c, batch.String, batch.Bytes)
		return c.strict(stringType, func(r *row) error { return r.putBuilt(base64.StdEncoding.AppendEncode(r.scratch, r.text(0))) })
	})
	defineStrict("FROM_BASE64", stringType, fromBase64, batch.String)
	define("HEX", func(c *call) *Expr {
		if takesOneOf(c, batch.String, batch.BigInt) == batch.BigInt {
			return c.strict(stringType, func(r *row) error { return putUpper(r, strconv.AppendUint(r.scratch, uint64(r.int(0)), 16)) })
		}
		return c.strict(stringType, func(r *row) error { return putUpper(r, hex.AppendEncode(r.scratch, r.text(0))) })
	})
	defineStrict("UNHEX", bytesType, unhex, batch.String)
	defineStrict("BIN", stringType, func(r *row) error {
		return r.putBuilt(strconv.AppendUint(r.scratch, uint64(r.int(0)), 2))
	}, batch.BigInt)
	defineStrict("URL_ENCODE", stringType, urlEncode, batch.String)
	defineStrict("URL_DECODE", stringType, urlDecode, batch.String)
}

// takesOneOf wants a single argument of either kind, and returns which.
func takesOneOf(c *call, usual, other batch.Kind) batch.Kind {
	if len(c.args) != 1 || c.args[0].typ.Kind != other {
		c.takes(1, usual)
	}
	return c.args[0].typ.Kind
}

func digest(h hash.Hash) rowFunc {
	var sum []byte
	return func(r *row) error {
		h.Reset()
		h.Write(r.text(0))
		sum = h.Sum(sum[:0])
		return r.putBuilt(hex.AppendEncode(r.scratch, sum))
	}
}

func sha2Digests() map[int64]rowFunc {
	return map[int64]rowFunc{224: digest(sha256.New224()), 256: digest(sha256.New()), 384: digest(sha512.New384()), 512: digest(sha512.New())}
}

func putUpper(r *row, built []byte) error {
	for i, c := range built {
		built[i] = upperASCII(c)
	}
	return r.putBuilt(built)
}

// putDecoded puts bytes that were built in scratch, as valid UTF-8.
func putDecoded(r *row, built []byte) error {
	r.scratch = appendDecoded(built, built)
	return r.putText(r.scratch[len(built):])
}

func fromBase64(r *row) error {
	text, encoding := r.text(0), base64.StdEncoding
	if len(text)%4 != 0 {
		encoding = base64.RawStdEncoding
	}
	decoded, err := encoding.AppendDecode(r.scratch, text)
	if err != nil || bytes.ContainsAny(text, "\r\n") {
		return errNotBase64
	}
	return putDecoded(r, decoded)
}

// unhex gives a zero byte for the first of an odd number of digits, as Flink does.
func unhex(r *row) error {
	text, decoded := r.text(0), r.scratch
	if len(text)%2 == 1 {
		if !strings.ContainsRune(hexDigits, rune(upperASCII(text[0]))) {
			return r.putNull()
		}
		text, decoded = text[1:], append(decoded, 0)
	}
	if decoded, err := hex.AppendDecode(decoded, text); err == nil {
		return r.putBuilt(decoded)
	}
	return r.putNull()
}

const hexDigits = "0123456789ABCDEF"

// urlEncode follows HTML forms, which unlike net/url keep * and escape ~.
func urlEncode(r *row) error {
	encoded := r.scratch
	for _, c := range r.text(0) {
		switch {
		case isAlphanumeric(c) || strings.IndexByte("*-._", c) >= 0:
			encoded = append(encoded, c)
		case c == ' ':
			encoded = append(encoded, '+')
		default:
			encoded = append(encoded, '%', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return r.putBuilt(encoded)
}

func urlDecode(r *row) error {
	decoded := r.scratch
	for text := r.text(0); len(text) > 0; text = text[1:] {
		switch text[0] {
		case '+':
			decoded = append(decoded, ' ')
		case '%':
			if len(text) < 3 {
				return r.putNull()
			}
			longer, err := hex.AppendDecode(decoded, text[1:3])
			if decoded, text = longer, text[2:]; err != nil {
				return r.putNull()
			}
		default:
			decoded = append(decoded, text[0])
		}
	}
	return putDecoded(r, decoded)
}
