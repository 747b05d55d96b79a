package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

func printJSON(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// table aligns rows into columns. Nothing is written before flush.
type table struct{ writer *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = oneLine(fmt.Sprint(cell))
	}
	fmt.Fprintln(t.writer, strings.Join(texts, "\t"))
}

// section leaves a blank line and a heading row, and aligns what follows apart from what came before.
func (t table) section(headings ...any) {
	t.row()
	t.row(headings...)
}

func (t table) flush() error { return t.writer.Flush() }

// oneLine keeps text that others wrote from breaking a table or steering the terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// localTime formats epoch milliseconds.
func localTime(millis int64) string { return time.UnixMilli(millis).Format(time.DateTime) }

// span formats milliseconds with no more precision than a reader wants.
func span(millis int64) string {
	d := time.Duration(millis) * time.Millisecond
	switch {
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}

func byteSize(bytes int64) string {
	const step, prefixes = 1024, "KMGTPE"
	if bytes < step {
		return fmt.Sprintf("%d B", bytes)
	}
	size, prefix := float64(bytes)/step, 0
	for ; size >= step; prefix++ {
		size /= step
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[prefix])
}

// counted gives "1 slot" or "2 slots".
func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}
