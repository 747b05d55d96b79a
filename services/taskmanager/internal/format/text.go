package format

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/transform"
)

const gzipMagic = "\x1f\x8b"

// openText returns what a file says, in UTF-8, and the character set that it says it in.
func openText(file io.ReaderAt, declared string) (io.ReaderAt, charset, error) {
	var text io.ReaderAt = markedInput{file}
	start, err := firstBytes(text)
	if err == nil && bytes.HasPrefix(start, []byte(gzipMagic)) {
		text = &stream{from: text, convert: newGunzip}
		start, err = firstBytes(text)
	}
	if err != nil {
		return nil, "", err
	}
	if what := otherFormat(start); what != "" {
		return nil, "", fileError{error: errors.New(what)}
	}
	set, err := findCharset(start, charset(declared))
	if err != nil || set == utf8Charset {
		return text, set, err
	}
	return &stream{from: text, convert: func(from io.Reader) (io.Reader, error) {
		return transform.NewReader(from, set.transcoder()), nil
	}}, set, nil
}

func firstBytes(in io.ReaderAt) ([]byte, error) {
	start := make([]byte, 512)
	n, err := in.ReadAt(start, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start[:n], err
}

// otherFormat recognises, by their first bytes, the files that are most often taken for text.
func otherFormat(start []byte) string {
	for _, other := range []struct {
		at          int
		magic, what string
	}{
		{0, gzipMagic, "the file is compressed with gzip twice; decompress it once"},
		{0, "\x28\xb5\x2f\xfd", "the file is compressed with zstd; decompress it, or use gzip"},
		{0, "\xfd7zXZ\x00", "the file is compressed with xz; decompress it, or use gzip"},
		{4, "1AY&SY", "the file is compressed with bzip2; decompress it, or use gzip"},
		{257, "ustar\x00", "the file is a tar archive; unpack it"},
		{257, "ustar  \x00", "the file is a tar archive; unpack it"},
		{0, "PK\x03\x04", "the file is a zip archive or a spreadsheet; unpack it, or export it as CSV"},
		{0, "\xd0\xcf\x11\xe0", "the file is an Excel spreadsheet or another Office document; export it as CSV"},
		{0, "PAR1\x15", "the file is in Parquet format; export it as CSV or JSON lines"},
		{0, "\xff\xfe\x00\x00", "the file is in UTF-32; convert it to UTF-8"},
		{0, "\x00\x00\xfe\xff", "the file is in UTF-32; convert it to UTF-8"},
	} {
		if bytes.HasPrefix(start[min(other.at, len(start)):], []byte(other.magic)) {
			return other.what
		}
	}
	return ""
}

// markedInput lets its failures be told from those of the layers above it.
type markedInput struct{ io.ReaderAt }

func (in markedInput) ReadAt(p []byte, offset int64) (int, error) {
	n, err := in.ReaderAt.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		err = ioError{err}
	}
	return n, err
}

// stream is a conversion that can only start at the start. Reading in order is cheap;
// going back, or on after an error, converts everything before the offset again.
type stream struct {
	from    io.ReaderAt
	convert func(from io.Reader) (io.Reader, error)
	rest    io.Reader
	offset  int64
}

func (s *stream) ReadAt(p []byte, offset int64) (n int, err error) {
	if s.rest == nil || offset < s.offset {
		s.offset = 0
		s.rest, err = s.convert(io.NewSectionReader(s.from, 0, math.MaxInt64))
	}
	if err == nil && offset > s.offset {
		_, err = io.CopyN(io.Discard, s.rest, offset-s.offset)
	}
	for err == nil && n < len(p) {
		var more int
		more, err = s.rest.Read(p[n:])
		n += more
	}
	if s.offset = offset + int64(n); err != nil {
		s.rest = nil
	}
	return n, err
}

// gunzip reads all the members of a gzip file.
type gunzip struct{ members *gzip.Reader }

func newGunzip(from io.Reader) (io.Reader, error) {
	members, err := gzip.NewReader(from)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return gunzip{members}, explainGzip(err)
}

func (g gunzip) Read(p []byte) (int, error) {
	n, err := g.members.Read(p)
	return n, explainGzip(err)
}

func explainGzip(err error) error {
	switch {
	case err == nil, isIOError(err), errors.Is(err, io.EOF):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fileErrorf(0, "the gzip data is cut off; copy the file again, whole")
	}
	return fileErrorf(0, "the gzip data is damaged (%w); copy or compress the file again", err)
}

// UnpacksBeyond reports whether a file is gzip that holds more than so many bytes. It leaves any damage to the reader.
func UnpacksBeyond(file []byte, limit int64) bool {
	const highestRatio = 1032 // of the deflate format
	if int64(len(file)) <= limit/highestRatio {
		return false
	}
	text, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return false
	}
	size, _ := io.CopyN(io.Discard, text, limit+1)
	return size > limit
}
