// Package confine is package os for paths that must stay within some folders, whatever links they pass through.
//
// Every access goes through an [os.Root], so there is no moment between a check and a use in which a link could be
// swapped in. A root refuses every absolute link and every link to another root. Those are resolved here, and the
// access is then made through the root that holds their end.
package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/blobpath"
)

// ErrOutside marks a path that leads out of its [Folders]. The error names the path and a remedy.
var ErrOutside = errors.New("leads outside the folders that the job may use")

// Folders lists absolute paths. They are the operator's, so each counts as whatever it leads to on this machine.
// An empty list confines nothing.
type Folders []string

// lastLink says what an access does with a link that its path ends in.
type lastLink bool

const (
	followed   lastLink = true
	unfollowed lastLink = false
)

// access calls do with a root and the path's name in it. It may call it again after a failure.
func (f Folders) access(op, path string, last lastLink, do func(root *os.Root, name string) error) error {
	path = filepath.Clean(path)
	if folder, ok := outermost(f, path); ok {
		// A root reports a link that it refuses as neither of these.
		opened, err := inRoot(folder, path, do)
		if opened && (err == nil || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist)) {
			return restate(op, path, err)
		}
	}
	end := filepath.Join(ResolveLinks(filepath.Dir(path)), filepath.Base(path))
	if last == followed {
		end = ResolveLinks(end)
	}
	resolved := make([]string, len(f))
	for i, folder := range f {
		resolved[i] = ResolveLinks(folder)
	}
	folder, ok := outermost(resolved, end)
	if !ok {
		return fmt.Errorf("%s %w (%s); keep the path and every link on it inside them, "+
			"or submit the job to a dispatcher whose --allow-path has the place that it leads to", path, ErrOutside, strings.Join(f, ", "))
	}
	if folder == end { // It may be a file.
		folder = filepath.Dir(folder)
	}
	_, err := inRoot(folder, end, do)
	return restate(op, path, err)
}

func outermost(folders []string, path string) (found string, ok bool) {
	for _, folder := range folders {
		if (!ok || len(folder) < len(found)) && blobpath.Within(folder, path) {
			found, ok = folder, true
		}
	}
	return found, ok
}

func inRoot(folder, path string, do func(*os.Root, string) error) (opened bool, err error) {
	name, err := filepath.Rel(folder, path)
	if err != nil {
		return false, err
	}
	// With the dot, a pipe in the folder's place is an error rather than a wait for its writer.
	root, err := os.OpenRoot(folder + string(filepath.Separator) + ".")
	if err != nil {
		return false, err
	}
	defer root.Close()
	return true, do(root, name)
}

// restate puts the whole path in an error, where a root gives only the part below itself.
func restate(op, path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	} else if failed, ok := errors.AsType[*os.LinkError](err); ok {
		err = failed.Err
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

// operatorNamed reports whether a path is one of the folders or on the way to one, or nothing is confined.
func (f Folders) operatorNamed(path string) bool {
	return len(f) == 0 || slices.ContainsFunc(f, func(folder string) bool { return blobpath.Within(path, folder) })
}
