package harness

import "syscall"

// diesWithParent covers the exits that run no clean-up, such as go test's timeout.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
