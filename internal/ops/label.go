package ops

import "unicode"

// maxLabel is in characters.
const maxLabel = 128

// Label makes a user's text fit to be a metric's label: valid UTF-8, on one line, and short.
// Different texts may give the same label, so it cannot be what tells two series apart.
func Label(text string) string {
	label := make([]rune, 0, min(len(text), maxLabel))
	for _, r := range text { // A stray byte comes as the replacement character.
		if len(label) == maxLabel {
			label[maxLabel-1] = '…'
			break
		}
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			r = unicode.ReplacementChar
		}
		label = append(label, r)
	}
	return string(label)
}
