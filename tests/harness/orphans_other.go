//go:build !linux

package harness

import "syscall"

// diesWithParent has no means on this system, where only a test's clean-up ends its processes.
func diesWithParent() *syscall.SysProcAttr { return nil }
