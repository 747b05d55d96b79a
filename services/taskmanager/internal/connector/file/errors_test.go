package file

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

func TestADiskThatMayBeMendedDoesNotEndTheJob(t *testing.T) {
	for _, c := range []struct {
		explain   func(error) error
		cause     syscall.Errno
		remedy    string
		permanent bool
	}{
		{outputError, syscall.EROFS, "mount it for writing", false},
		{outputError, syscall.ENOSPC, "free some space", false},
		{outputError, syscall.EDQUOT, "free some space", false},
		{outputError, syscall.EACCES, "must be a folder", true},
		{folderError, syscall.ENOSPC, "free some space", false},
		{folderError, syscall.EROFS, "must be a folder", true},
	} {
		err := c.explain(&fs.PathError{Op: "open", Path: "/out", Err: c.cause})
		if text := err.Error(); connector.IsPermanent(err) != c.permanent || !strings.Contains(text, "/out") || !strings.Contains(text, c.remedy) {
			t.Errorf("got %q; want the path, %q, and permanent to be %t", text, c.remedy, c.permanent)
		}
	}
}
