package cli

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// cellsOf is how many columns of a terminal a character takes.
func cellsOf(r rune) int {
	const softHyphen, firstJamoVowel, lastJamo = 0xad, 0x1160, 0x11ff
	if r != softHyphen && (unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) || (r >= firstJamoVowel && r <= lastJamo)) {
		return 0
	}
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

func widthOf(text string) (columns int) {
	for _, r := range text {
		columns += cellsOf(r)
	}
	return columns
}

// shortened cuts text to a width, and marks the cut.
func shortened(text string, columns int) string {
	const mark = "..."
	if widthOf(text) <= columns {
		return text
	}
	room := columns - len(mark)
	for i, r := range text {
		if room -= cellsOf(r); room < 0 {
			text = text[:i]
			break
		}
	}
	return text + mark[:max(0, min(columns, len(mark)))]
}

// wrapped breaks a line at spaces. A word that is too long, such as a path, stays whole so that it can be copied.
func wrapped(text string, columns int) (lines []string) {
	start, end, used := 0, 0, 0
	for word := range strings.SplitAfterSeq(text, " ") {
		if used > 0 && used+widthOf(strings.TrimSuffix(word, " ")) > columns {
			lines = append(lines, strings.TrimRight(text[start:end], " "))
			start, used = end, 0
		}
		end, used = end+len(word), used+widthOf(word)
	}
	return append(lines, text[start:])
}
