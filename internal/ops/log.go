package ops

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"log/slog"
	"strings"
	"unicode"
)

// NewLogger writes one line for each record, as JSON or as key=value pairs. No value can end
// a line or send a terminal a command, whatever a user has put in it.
func NewLogger(out io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if !asJSON {
		return slog.New(slog.NewTextHandler(inertLines{out}, options))
	}
	options.ReplaceAttr = func(_ []string, attr slog.Attr) slog.Attr {
		if attr.Value.Kind() == slog.KindDuration { // It would be a number with no unit.
			return slog.String(attr.Key, attr.Value.String())
		}
		return attr
	}
	return slog.New(slog.NewJSONHandler(inertLines{out}, options))
}

// inertLines escapes what slog's handlers let through: DEL and, in JSON, the 8-bit controls and
// the marks that reorder text. Each Write is one record, in which these occur only inside strings.
type inertLines struct{ out io.Writer }

func isActive(r rune) bool {
	return r >= unicode.MaxASCII && unicode.In(r, unicode.Cc, unicode.Bidi_Control)
}

func (w inertLines) Write(record []byte) (int, error) {
	if !bytes.ContainsFunc(record, isActive) {
		return w.out.Write(record)
	}
	var escaped bytes.Buffer
	for _, r := range string(record) {
		if isActive(r) {
			fmt.Fprintf(&escaped, `\u%04x`, r)
		} else {
			escaped.WriteRune(r)
		}
	}
	if _, err := escaped.WriteTo(w.out); err != nil {
		return 0, err
	}
	return len(record), nil
}

// serverLog takes what net/http would print to standard error in a format of its own.
type serverLog struct{ log *slog.Logger }

func newServerLog(to *slog.Logger) *log.Logger { return log.New(serverLog{to}, "", 0) }

func (s serverLog) Write(line []byte) (int, error) {
	if text := strings.TrimSpace(string(line)); strings.Contains(text, "TLS handshake error") {
		s.log.Debug("a TLS handshake failed", "error", text) // Anyone can cause one, and the client is told why.
	} else {
		s.log.Error("the HTTP server failed at a request", "error", text)
	}
	return len(line), nil
}
