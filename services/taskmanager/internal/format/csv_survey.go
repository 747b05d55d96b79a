package format

import (
	"bytes"
	"errors"
	"io"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/jobspec"
)

// How much of a file's start is surveyed.
const (
	surveyedRows = 1000
	surveyedSize = 256 << 10
)

// survey learns from the first rows what no one value can tell: the decimal mark, and whether times are numbers of days.
func (d *csvDecoder) survey(dialect jobspec.Dialect) error {
	var marks markEvidence
	days := make([]dayEvidence, len(d.fields))
	first := d.scanner.position()
	for rows := 0; rows < surveyedRows && d.scanner.position().offset < first.offset+surveyedSize; rows++ {
		found, err := d.nextRow()
		if endsReading(err) {
			return err
		} else if errors.Is(err, io.EOF) || errors.Is(err, errRecordTooLong) {
			break
		}
		for i := 0; found && i < len(d.fields); i++ {
			f, text := &d.fields[i], trimSpace(d.text(d.cells[d.cellOf[i]]))
			if f.isNumber() {
				marks.add(text)
			} else if f.Type.Kind == batch.Timestamp && f.Format == "" {
				days[i].add(text, d.scanner.line())
			}
		}
		d.scanner.accept()
	}
	for i, column := range days {
		if column.example != nil && !column.refuted {
			return fileError{d.fields[i].refuse(column.example, errLikeDays), column.line}
		}
	}
	if dialect.DecimalMark == "" {
		d.notation = marks.notation(d.delimiter == ',')
	}
	return d.scanner.seek(first)
}

// dayEvidence suspects a column whose whole numbers could all be a spreadsheet's days, unless they are all round.
// It takes the whole column, since made-up epoch milliseconds pass through that range.
type dayEvidence struct {
	example []byte
	line    int64
	refuted bool
}

func (e *dayEvidence) add(text []byte, line int64) {
	if e.refuted {
		return
	}
	switch value, whole := parsePlainInt(text); {
	case !whole:
	case !couldBeDays(value):
		e.refuted = true
	case e.example == nil && value%100 != 0:
		e.example, e.line = bytes.Clone(text), line
	}
}

// markEvidence gathers how the numbers that allow only one decimal mark use their marks.
type markEvidence struct {
	point, comma markUsage
	scratch      []byte
}

func (e *markEvidence) add(text []byte) {
	var point, comma markUsage
	e.scratch, point = rewrite(e.scratch[:0], text, '.')
	if point == unused {
		return
	}
	e.scratch, comma = rewrite(e.scratch[:0], text, ',')
	if point == impossible && comma != impossible {
		e.comma |= comma
	} else if comma == impossible && point != impossible {
		e.point |= point
	}
}

// notation gives the point the benefit of the doubt where commas separate the cells, as they do only where it is the decimal mark.
func (e *markEvidence) notation(commaSeparated bool) notation {
	switch {
	case e.comma != unused && e.point == unused:
		return notation{mark: ',', grouped: e.comma&asGroup != 0}
	case e.point != unused && e.comma == unused:
		return notation{mark: '.', grouped: e.point&asGroup != 0}
	case commaSeparated:
		return notation{mark: '.'}
	}
	return notation{}
}
