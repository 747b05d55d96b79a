package cli

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
)

// style is the parameter of a terminal's colour sequence. Colour only ever repeats what the text says.
type style string

const (
	plain   style = ""
	bold    style = "1"
	good    style = "32"
	wary    style = "33"
	bad     style = "31"
	faint   style = "2"
	gutter        = "  "
	noValue       = "-"
)

func (s style) andBold() style {
	if s == plain {
		return bold
	}
	return bold + ";" + s
}

type styled struct {
	text  string
	style style
}

// page is text laid out for one stream. It escapes all that it is given, and writes nothing before print.
type page struct {
	to io.Writer
	// screen is nil unless the stream is a terminal. Only then is anything coloured, wrapped or left out.
	screen  *screen
	columns int
	colour  bool
	lines   []string
}

func newPage(w io.Writer) *page {
	p := &page{to: w, screen: screenOf(w), columns: math.MaxInt32}
	if p.screen != nil {
		p.columns, _ = p.screen.size()
		p.colour = os.Getenv("NO_COLOR") == ""
	}
	return p
}

func (p *page) String() string { return strings.Join(p.lines, "\n") + "\n" }

func (p *page) print() error {
	if p.screen != nil {
		return p.screen.draw(p.String())
	}
	_, err := io.WriteString(p.to, p.String())
	return err
}

func (p *page) paint(text string, style style) string {
	if !p.colour || style == plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// gap leaves one blank line, unless the page is empty.
func (p *page) gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.lines = append(p.lines, "")
	}
}

func (p *page) paragraph(text string, style style) { p.hanging("", text, style) }

// labelWidth fits the longest label, so that fields line up across gaps.
const labelWidth = len("Last failure:" + gutter)

func (p *page) field(label, text string) { p.styledField(label, text, plain) }

func (p *page) styledField(label, text string, style style) {
	p.hanging(fmt.Sprintf("%-*s", labelWidth, label+":"), text, style)
}

// hanging indents all lines of text but the first, so that none of them can pass for a field.
func (p *page) hanging(lead, text string, style style) {
	const narrowest = 20
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		for _, part := range wrapped(oneLine(line), max(p.columns-len(lead), narrowest)) {
			p.lines = append(p.lines, strings.TrimRight(lead+p.paint(part, style), " "))
			lead = strings.Repeat(" ", len(lead))
		}
	}
}

// table is rows under headings.
type table struct {
	headings []string
	// numbers names the columns that are aligned to the right.
	numbers []string
	// spare names the columns that a narrow terminal does without, the least useful first.
	spare []string
	rows  [][]styled
}

// row takes a value for each heading: a styled one, or whatever fmt prints.
func (t *table) row(values ...any) {
	cells := make([]styled, len(values))
	for i, value := range values {
		cell, ok := value.(styled)
		if !ok {
			cell.text = fmt.Sprint(value)
		}
		cells[i] = styled{oneLine(cell.text), cell.style}
	}
	t.rows = append(t.rows, cells)
}

// widths gives 0 for each column that is left out to fit.
func (t *table) widths(columns int) (widths []int, total int) {
	for i, heading := range t.headings {
		widest := len(heading)
		for _, row := range t.rows {
			widest = max(widest, widthOf(row[i].text))
		}
		widths, total = append(widths, widest), total+widest
	}
	total += len(gutter) * (len(widths) - 1)
	for _, heading := range t.spare {
		if i := slices.Index(t.headings, heading); total > columns {
			widths[i], total = 0, total-widths[i]-len(gutter)
		}
	}
	return widths, total
}

// table adds nothing if there are no rows.
func (p *page) table(t table) {
	if len(t.rows) == 0 {
		return
	}
	p.gap()
	widths, _ := t.widths(p.columns)
	var headings []styled
	for _, heading := range t.headings {
		headings = append(headings, styled{heading, bold})
	}
	for _, row := range slices.Concat([][]styled{headings}, t.rows) {
		var cells []string
		for i, cell := range row {
			if widths[i] == 0 {
				continue
			}
			text, padding := p.paint(cell.text, cell.style), strings.Repeat(" ", widths[i]-widthOf(cell.text))
			if slices.Contains(t.numbers, t.headings[i]) {
				cells = append(cells, padding+text)
			} else {
				cells = append(cells, text+padding)
			}
		}
		p.lines = append(p.lines, strings.TrimRight(strings.Join(cells, gutter), " "))
	}
}
