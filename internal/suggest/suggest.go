// Package suggest helps an error message say what the user probably meant.
package suggest

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

const (
	// maxEdits is the most slips that a typo holds, however long the word.
	maxEdits = 3
	// maxLength is the longest word that is compared or shown, since comparing takes quadratic time.
	maxLength = 100
	// maxListed is the most choices that a hint names.
	maxListed = 10
)

// Closest returns the candidate of which word is plausibly a typo, ignoring case.
// Of equally near candidates it returns the first.
func Closest(word string, candidates []string) (string, bool) {
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	if length > maxLength {
		return "", false
	}
	best, bestEdits := "", min(length/3, maxEdits)+1
	found := false
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if gap := utf8.RuneCountInString(lower) - length; max(gap, -gap) >= bestEdits {
			continue
		}
		if n := edits(word, lower); n < bestEdits {
			best, bestEdits, found = candidate, n, true
		}
	}
	return best, found
}

// edits is the Levenshtein distance, except that one swap of neighbours counts once.
func edits(a, b string) int {
	n := levenshtein.ComputeDistance(a, b)
	if n != 2 || len(a) != len(b) {
		return n
	}
	i := 0
	for a[i] == b[i] {
		i++
	}
	if a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:] {
		return 1
	}
	return n
}

// Hint returns `did you mean "x"?` if word is near a candidate, and otherwise a short list of them.
func Hint(word string, candidates []string) string {
	if near, ok := Closest(word, candidates); ok {
		return fmt.Sprintf("did you mean %q?", near)
	}
	var listed []string
	for _, candidate := range candidates[:min(len(candidates), maxListed)] {
		listed = append(listed, fmt.Sprintf("%.*q", maxLength, candidate))
	}
	if rest := len(candidates) - len(listed); rest > 0 {
		listed = append(listed, fmt.Sprintf("%d more", rest))
	}
	switch last := len(listed) - 1; last {
	case -1:
		return "there is nothing to choose from"
	case 0:
		return "the only choice is " + listed[0]
	default:
		return "the choices are " + strings.Join(listed[:last], ", ") + " and " + listed[last]
	}
}
