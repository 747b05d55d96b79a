package blob

import (
	"errors"
	"fmt"
	"syscall"
)

// ErrUnwritable marks a disk that is full or read-only. What it holds can still be read.
var ErrUnwritable = errors.New("the disk takes no writes")

// ExplainWrite adds the remedy to an error of such a disk, and passes any other on.
func ExplainWrite(err error) error {
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		return fmt.Errorf("%w: %w; free some space on it, or enlarge it", ErrUnwritable, err)
	case errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w: %w; mount it for writing", ErrUnwritable, err)
	}
	return err
}
