package cli

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"
)

// The only sequences, beside colours, that this program sends to a terminal.
const (
	eraseLine       = "\r\x1b[K"
	eraseBelow      = "\x1b[J"
	cursorHome      = "\x1b[H"
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
	enterFullScreen = "\x1b[?1049h"
	leaveFullScreen = "\x1b[?1049l"
)

// screen is a standard stream that is a terminal.
//
//  1. Write escapes what it is given, so no caller can steer the terminal by mistake. Only draw does not.
//  2. The footer is erased before any text of either stream, and drawn again once that text has ended its line.
type screen struct {
	file   *os.File
	footer *footer
}

// footer is the line that stays below the output, and the lock of the two streams.
type footer struct {
	sync.Mutex
	on             *os.File
	text           string
	drawn, midLine bool
}

// guardStreams wraps the standard streams. Standard output that is not a terminal is left alone, since it carries data.
func guardStreams(stdout, stderr io.Writer) (io.Writer, io.Writer) {
	shared := &footer{}
	if file, ok := stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		stdout = &screen{file: file, footer: shared}
	}
	if file, ok := stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return stdout, &screen{file: file, footer: shared}
	}
	return stdout, escapingWriter{stderr}
}

// screenOf returns nil unless w is a terminal that understands escape sequences.
func screenOf(w io.Writer) *screen {
	if s, ok := w.(*screen); ok && os.Getenv("TERM") != "dumb" {
		return s
	}
	return nil
}

// isPipe reports whether another program reads w, and so may print to the terminal at any moment.
func isPipe(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
}

// size is read anew each time, since the window may have changed.
func (s *screen) size() (columns, rows int) {
	columns, rows, err := term.GetSize(int(s.file.Fd()))
	if err != nil || columns <= 0 || rows <= 0 {
		return 80, 24
	}
	return columns, rows
}

func (s *screen) Write(p []byte) (int, error) {
	if err := s.draw(escaped(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// draw writes text as it is. Whatever others wrote in it must have been escaped.
func (s *screen) draw(text string) error {
	if text == "" {
		return nil
	}
	s.footer.Lock()
	defer s.footer.Unlock()
	s.footer.erase()
	_, err := s.file.WriteString(text)
	s.footer.midLine = !strings.HasSuffix(text, "\n")
	s.footer.redraw()
	return err
}

// setFooter replaces the footer. Empty text removes it.
func (s *screen) setFooter(text string) {
	columns, _ := s.size()
	s.footer.Lock()
	defer s.footer.Unlock()
	// A line that wrapped could not be erased. The margin leaves room for the echo of ^C.
	s.footer.on, s.footer.text = s.file, shortened(oneLine(text), columns-footerMargin)
	if text == "" {
		s.footer.erase()
	}
	s.footer.redraw()
}

const footerMargin = 3

func (f *footer) erase() {
	if f.drawn && inForeground(f.on) {
		_, _ = f.on.WriteString(eraseLine) // A footer is not worth a failure.
	}
	f.drawn = false
}

func (f *footer) redraw() {
	if f.text != "" && !f.midLine && inForeground(f.on) {
		_, _ = f.on.WriteString(eraseLine + f.text)
		f.drawn = true
	}
}

// fill replaces all that a full screen shows. Lines are cut at its edge, and must be no more than its rows.
func (s *screen) fill(lines []string) error {
	return s.draw(cursorHome + wrapOff + eraseLine + strings.Join(lines, "\n"+eraseLine) + eraseBelow + wrapOn)
}
