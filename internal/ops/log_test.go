package ops

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"
	"unicode"
)

func TestUsersTextStaysTextInLogs(t *testing.T) {
	for _, text := range []string{"a\nlevel=ERROR msg=forged", "\r", "\x1b[2J", "\x1b]0;title\a", "a\x7f", "\u009b2J", "\u0085", "\u202egnp.exe", "\u2028", "\x00", `"é\`} {
		for _, asJSON := range []bool{false, true} {
			var out bytes.Buffer
			NewLogger(&out, slog.LevelInfo, asJSON).With("job", text).Info(text, "error", errors.New(text), "names", []string{text}, "took", time.Second)
			line, ended := strings.CutSuffix(out.String(), "\n")
			if !ended || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
				t.Errorf("%q was logged as %q", text, &out)
			}
			if !asJSON {
				continue
			}
			var record struct{ Msg, Job, Error, Took string }
			if err := json.Unmarshal(out.Bytes(), &record); err != nil || record.Msg != text || record.Job != text || record.Error != text || record.Took != "1s" {
				t.Errorf("%q was read back as %q (%v)", text, record, err)
			}
		}
	}
}
