package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/suggest"
)

// header lists the names in a CSV file's row.
type header []string

// matches lists the cells with exactly a name, or else those that differ in letter case and surrounding spaces.
func (h header) matches(name string) (cells []int) {
	exact := func(other string) bool { return other == name }
	loose := func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), strings.TrimSpace(name)) }
	for _, matches := range []func(string) bool{exact, loose} {
		for i, other := range h {
			if matches(other) {
				cells = append(cells, i)
			}
		}
		if len(cells) > 0 {
			break
		}
	}
	return cells
}

func (h header) find(name string) (int, error) {
	switch found := h.matches(name); len(found) {
	case 0:
		return 0, fmt.Errorf("the header has no column %q, only %s; %s", name, h, h.remedy(name))
	case 1:
		return found[0], nil
	default:
		return 0, fmt.Errorf("cells %d and %d of the header both match column %q; rename one of them", found[0]+1, found[1]+1, name)
	}
}

func (h header) remedy(missing string) string {
	if slices.ContainsFunc(h, func(name string) bool { return !utf8.ValidString(name) }) {
		return "its text is not valid UTF-8, so set encoding, which is often windows-1252"
	}
	if slices.ContainsFunc(h, func(name string) bool { return strings.ContainsRune(name, 0) }) {
		return "its text looks like UTF-16, so set encoding to utf-16le or utf-16be"
	}
	if near, ok := suggest.Closest(missing, h); ok {
		return fmt.Sprintf("did you mean %q? FROM 'name' reads a column under another name", near)
	}
	if len(h) == 1 {
		return "if the cells are not separated by commas, semicolons, tabs or vertical bars, set delimiter; " +
			"if no row names the columns, set header: false"
	}
	return "FROM 'name' reads a column under another name; if no row names the columns, set header: false"
}

// named counts the cells that are not empty.
func (h header) named() (count int) {
	for _, name := range h {
		if name != "" {
			count++
		}
	}
	return count
}

func (h header) String() string {
	const mostListed = 30
	var listed []string
	for _, name := range h[:min(len(h), mostListed)] {
		listed = append(listed, excerpt([]byte(name)))
	}
	if len(h) > mostListed {
		listed = append(listed, fmt.Sprintf("%d more", len(h)-mostListed))
	}
	return strings.Join(listed, ", ")
}
