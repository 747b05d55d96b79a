package suggest_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/suggest"
)

func TestHint(t *testing.T) {
	columns := []string{"car", "speed", "distance", "ts"}
	for _, test := range []struct {
		word       string
		candidates []string
		want       string
	}{
		{"sped", columns, `did you mean "speed"?`},
		{"TS", columns, `did you mean "ts"?`},
		{"cra", columns, `did you mean "car"?`},
		{"distnse", []string{"distanse", "distance"}, `did you mean "distanse"?`},
		{"grösse", []string{"größe"}, `did you mean "größe"?`},
		{"abd", []string{"abc", "abe"}, `did you mean "abc"?`},
		{"id", columns, `the choices are "car", "speed", "distance" and "ts"`},
		{"", []string{"x"}, `the only choice is "x"`},
		{strings.Repeat("a", 101), []string{strings.Repeat("a", 102)}, `the only choice is "` + strings.Repeat("a", 100) + `"`},
		{"x", nil, "there is nothing to choose from"},
		{"z", strings.Split("abcdefghijkl", ""), `the choices are "a", "b", "c", "d", "e", "f", "g", "h", "i", "j" and 2 more`},
	} {
		if got := suggest.Hint(test.word, test.candidates); got != test.want {
			t.Errorf("Hint(%q, %q) = %s, want %s", test.word, test.candidates, got, test.want)
		}
	}
}
