package file

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func inputError(err error) error {
	if errors.Is(err, confine.ErrOutside) {
		return permanentf("cannot read the input: %w", err)
	}
	if errors.Is(err, fs.ErrNotExist) || isUnusablePath(err) {
		return permanentf("cannot read the input: %w; the path is read on the taskmanagers, so it must exist and be readable on each of them", err)
	}
	return fmt.Errorf("reading the input: %w", err)
}

// isUnusablePath reports whether an error will repeat until someone changes the path or its permissions.
func isUnusablePath(err error) bool {
	causes := []error{fs.ErrPermission, fs.ErrInvalid, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EROFS, syscall.EINVAL}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func permanentf(format string, args ...any) error {
	return connector.Permanent(fmt.Errorf(format, args...))
}
