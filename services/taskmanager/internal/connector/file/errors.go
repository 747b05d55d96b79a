package file

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/neap-stream/neap/internal/blob"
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

// outputError passes nil through. A disk that is full or read-only may be mended, so the job restarts for it.
func outputError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, confine.ErrOutside):
		return permanentf("cannot write the output: %w", err)
	case isUnusablePath(err):
		return unusableOutput(err)
	}
	return fmt.Errorf("writing the output: %w", blob.ExplainWrite(err))
}

// folderError is for making the sink's folder. One that a read-only disk lacks has never had output, so its path is a mistake.
func folderError(err error) error {
	if errors.Is(err, syscall.EROFS) {
		return unusableOutput(err)
	}
	return outputError(err)
}

func unusableOutput(err error) error {
	return permanentf("cannot write the output: %w; the sink's path must be a folder that every taskmanager can create or write to", err)
}

// isUnusablePath reports whether an error will repeat until someone changes the path or its permissions.
func isUnusablePath(err error) bool {
	causes := []error{fs.ErrPermission, fs.ErrInvalid, syscall.ENOTDIR, syscall.ELOOP, syscall.ENAMETOOLONG, syscall.EINVAL}
	return slices.ContainsFunc(causes, func(cause error) bool { return errors.Is(err, cause) })
}

func permanentf(format string, args ...any) error {
	return connector.Permanent(fmt.Errorf(format, args...))
}
