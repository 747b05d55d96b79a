package cli

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/sys/unix"
)

// pty is a real terminal, and a record of all that it is sent.
type pty struct {
	*os.File
	columns  int
	received liveOutput
	drained  chan struct{}
}

func openPTY(t *testing.T, columns, rows int) *pty {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	control, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetPointerInt(int(control.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(control.Fd()), unix.TIOCGPTN)
	must(err)
	p := &pty{columns: columns, drained: make(chan struct{})}
	p.File, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	must(unix.IoctlSetWinsize(int(p.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}))
	go func() {
		defer close(p.drained)
		for buffer := make([]byte, 4096); !strings.HasSuffix(p.received.String(), endOfRecord); {
			n, err := control.Read(buffer)
			if err != nil {
				t.Errorf("reading the terminal: %v", err)
				return
			}
			_, _ = p.received.Write(buffer[:n])
		}
	}()
	t.Cleanup(func() {
		p.drain()
		_, _ = p.Close(), control.Close()
	})
	return p
}

// endOfRecord marks the end, since closing a terminal can lose what it was sent last.
const endOfRecord = "<end of record>"

// drain waits for all that the terminal was sent, after which it must be sent no more.
func (p *pty) drain() {
	select {
	case <-p.drained:
	default:
		_, _ = p.WriteString(endOfRecord)
		<-p.drained
	}
}

func (p *pty) sent() string { return strings.TrimSuffix(p.received.String(), endOfRecord) }

func (p *pty) launch(t *testing.T, stdin string, args ...string) *launched {
	return launch(t, stdin, p.File, p.File, args...)
}

// run returns what the terminal shows after a command.
func (p *pty) run(t *testing.T, args ...string) string {
	<-p.launch(t, "", args...).ended
	p.drain()
	return p.shown()
}

var controlSequence = regexp.MustCompile(`^\x1b\[[?0-9;]*[a-zA-Z]`)

// shown plays the record on a screen with no edges, so that a line too long, or one too many, can be seen.
// A sequence that the program has no business sending stays in the text.
func (p *pty) shown() string {
	lines, row, column := [][]rune{nil}, 0, 0
	var hidden [][]rune
	for rest := p.sent(); rest != ""; {
		token := controlSequence.FindString(rest)
		if token == "" {
			_, size := utf8.DecodeRuneInString(rest)
			token = rest[:size]
		}
		switch rest = rest[len(token):]; {
		case token == "\r":
			column = 0
		case token == "\n":
			if row++; row == len(lines) {
				lines = append(lines, nil)
			}
		case token == "\x1b[K":
			lines[row] = lines[row][:column]
		case token == "\x1b[J":
			lines = append(lines[:row], lines[row][:column])
		case token == "\x1b[H":
			row, column = 0, 0
		case token == "\x1b[?1049h":
			hidden, lines, row, column = lines, [][]rune{nil}, 0, 0
		case token == "\x1b[?1049l":
			lines, row, column = hidden, len(hidden)-1, 0
		case token == "\x1b[?7l" || token == "\x1b[?7h" || (len(token) > 2 && token[0] == '\x1b' && strings.HasSuffix(token, "m")):
		default:
			for _, r := range token {
				if column == len(lines[row]) {
					lines[row] = append(lines[row], 0)
				}
				lines[row][column] = r
				column++
			}
		}
	}
	var texts []string
	for _, line := range lines {
		texts = append(texts, string(line))
	}
	return strings.Join(texts, "\n")
}

func (p *pty) wantNoLineTooLong(t *testing.T) {
	t.Helper()
	for line := range strings.SplitSeq(p.shown(), "\n") {
		if widthOf(line) > p.columns {
			t.Errorf("this is wider than %d columns: %s", p.columns, line)
		}
	}
}
