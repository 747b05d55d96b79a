//go:build unix

package cli

import (
	"os"

	"golang.org/x/sys/unix"
)

// inForeground is false for a shell's background job, whose drawing would overwrite the prompt.
func inForeground(terminal *os.File) bool {
	owner, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	if err != nil { // It is not the controlling terminal, and so has no foreground to ask about.
		return true
	}
	own, err := unix.Getpgid(0)
	return err != nil || owner == own
}
