package ops_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/ops"
)

func TestALabelIsShortPrintableText(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "",
		`données "a\b" <i>`:        `données "a\b" <i>`,
		"a\xffb\nc\x1b[0m\u202ed":  "a\ufffdb\ufffdc\ufffd[0m\ufffdd",
		strings.Repeat("é", 128):   strings.Repeat("é", 128),
		strings.Repeat("é", 10000): strings.Repeat("é", 127) + "…",
	} {
		if got := ops.Label(text); got != want {
			t.Errorf("%.40q: got %q, want %q", text, got, want)
		}
	}
}
