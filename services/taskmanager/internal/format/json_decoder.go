package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
)

var errNotScalar = errors.New("choose a value inside it with FROM '$.path', or declare the column as STRING")

// jsonDecoder first finds the text of every value that a column needs, then converts each.
// It defines what a record means, and is given those that its walker does not take.
type jsonDecoder struct {
	walker *jsonWalker
	frames jsonFrames
	in     jx.Decoder
	root   *pathNode
	fields []field
	// nodeOf gives each field's place in the tree.
	nodeOf []*pathNode
	// below lists every node but the root, and inner those of them with children, parents first.
	below, inner []*pathNode
	unescaped    []byte
	// notation is that of numbers in strings.
	notation notation
	charset  charset
}

// newJSONDecoder takes no scanner for messages.
func newJSONDecoder(s *scanner, fields []field, dialect jobspec.Dialect, set charset) *jsonDecoder {
	d := &jsonDecoder{frames: jsonFrames{scanner: s}, root: &pathNode{path: "$"}, fields: fields, notation: notationOf(dialect), charset: set}
	for i := range fields {
		d.nodeOf = append(d.nodeOf, d.root.descend(fields[i].SourceColumn))
	}
	d.below = append(d.below, d.root.children...)
	for i := 0; i < len(d.below); i++ {
		if n := d.below[i]; len(n.children) > 0 {
			d.below, d.inner = append(d.below, n.children...), append(d.inner, n)
		}
	}
	if s != nil {
		d.walker = newJSONWalker(d, blanksInLine)
	} else {
		d.walker = newJSONWalker(d, blanksInMessage)
	}
	return d
}

func (d *jsonDecoder) decode(into *batch.Batch) error {
	if err := d.nextObject(); err != nil {
		return err
	}
	return d.appendRow(into)
}

// appendRow converts the values that were found last.
func (d *jsonDecoder) appendRow(into *batch.Batch) (err error) {
	for i, n := range d.nodeOf {
		f := &d.fields[i]
		if to := &into.Columns[f.column]; n.isNull() {
			err = f.appendNull(to)
		} else {
			err = d.appendValue(f, to, n.value, d.root.value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// nextObject spares JSON lines the framing: a line that parses as one object is the record that framing would find.
func (d *jsonDecoder) nextObject() error {
	if d.frames.lineWise {
		line, err := d.frames.scanner.next()
		if err == nil && line[0] == '{' && d.findValues(trimSpace(line)) == nil {
			return nil
		} else if endsReading(err) {
			return err
		}
	}
	record, err := d.frames.next()
	if err != nil {
		return err
	}
	return d.findValues(trimSpace(record))
}

func (d *jsonDecoder) findValues(record []byte) error {
	for _, n := range d.below {
		n.value = nil
	}
	if err := d.scanRoot(record); err != nil {
		return err
	}
	for _, n := range d.inner {
		if n.isNull() {
			continue
		}
		if err := n.checkShape(); err != nil {
			return err
		}
		scan := n.scanObject
		if n.value[0] == '[' {
			scan = n.scanArray
		}
		d.in.ResetBytes(n.value)
		if err := scan(&d.in); err != nil {
			return explainSyntax(record, err)
		}
	}
	return nil
}

// scanRoot checks the syntax of the whole record.
func (d *jsonDecoder) scanRoot(record []byte) error {
	switch {
	case record[0] != '{':
		return fmt.Errorf("%s is not a JSON object; write each record as one, and nothing between them", excerpt(record))
	case !utf8.Valid(record):
		return fmt.Errorf("cannot read %s: %w", excerpt(fromInvalidUTF8(record)), d.charset.errInvalid())
	}
	d.root.value = record
	d.in.ResetBytes(record)
	if err := d.root.scanObject(&d.in); err != nil {
		return explainSyntax(record, err)
	}
	// Skip gives a bare io.EOF only if nothing is left. One that it wraps is a value that was cut off.
	if d.in.Next() != jx.Invalid || d.in.Skip() != io.EOF { //nolint:errorlint // see above
		return fmt.Errorf("more text follows the object in %s; write one object on each line, with no comma after it", excerpt(record))
	}
	if len(d.root.elements) > 0 {
		return d.root.checkShape()
	}
	return nil
}

func fromInvalidUTF8(text []byte) []byte {
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size <= 1 {
			return text
		}
		text = text[size:]
	}
}

// notJSON finds the values that Python and JavaScript write into what is otherwise JSON.
var notJSON = regexp.MustCompile(`("[^"]{0,60}")\s*:\s*(NaN|-?Infinity|None|undefined)\s*[,}]`)

var trailingComma = regexp.MustCompile(`,\s*[]}][]}\s]*$`)

// explainSyntax does not wrap its cause, which may be io.EOF.
func explainSyntax(record []byte, cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF) || record[len(record)-1] != '}' {
		return fmt.Errorf("the JSON object %s is cut off or unfinished; complete it or remove it", excerpt(record))
	}
	for errors.Unwrap(cause) != nil { // The outer layers repeat once for each level of nesting.
		cause = errors.Unwrap(cause)
	}
	if found := notJSON.FindSubmatch(record); found != nil {
		return fmt.Errorf("%s is not valid JSON: member %s is %s; write null or a string in its place", excerpt(record), found[1], found[2])
	}
	if trailingComma.Match(record) {
		return fmt.Errorf("%s is not valid JSON (%s); remove the comma before the closing bracket", excerpt(record), cause.Error())
	}
	return fmt.Errorf("%s is not valid JSON (%s); correct the record or remove it", excerpt(record), cause.Error())
}

// unescape returns what a string in quotes says, until the next call.
func (d *jsonDecoder) unescape(quoted []byte) (text []byte, err error) {
	d.in.ResetBytes(quoted)
	d.unescaped, err = d.in.StrAppend(d.unescaped[:0])
	return d.unescaped, err
}

// appendValue converts the JSON text of a value that is not null. The record is for error messages.
func (d *jsonDecoder) appendValue(f *field, to *batch.Column, value, record []byte) (err error) {
	text, numbers := value, d.notation
	switch text[0] {
	case '"':
		if text = text[1 : len(text)-1]; bytes.IndexByte(text, '\\') >= 0 {
			if text, err = d.unescape(value); err != nil {
				return explainSyntax(record, err)
			}
		}
	case '{', '[':
		if f.Type.Kind != batch.String {
			return f.refuse(text, errNotScalar)
		}
	default:
		if f.Type.Kind == batch.Bytes { // true and 1234 would pass for base64
			return f.refuse(text, errNotBase64)
		}
		numbers = notation{mark: '.', literal: true}
	}
	return f.appendText(to, text, numbers)
}
