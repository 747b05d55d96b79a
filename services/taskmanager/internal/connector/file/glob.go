package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (l *listing) addMatches() error {
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	if strings.Contains(l.glob, "**") { // Links may form a loop.
		options = append(options, doublestar.WithNoFollow())
	}
	matches, err := doublestar.Glob(globbed{os.DirFS(l.folder)}, l.glob, options...)
	if errors.Is(err, doublestar.ErrBadPattern) {
		return permanentf("input %s does not exist, and is not a valid glob either; close each [ and {, or write a backslash before it",
			filepath.Join(l.folder, l.glob))
	} else if err != nil {
		return inputError(fmt.Errorf("in %s: %w", l.folder, err))
	}
	for _, match := range matches {
		if slices.ContainsFunc(strings.Split(match, "/"), l.skips) {
			continue
		}
		info, err := os.Lstat(filepath.Join(l.folder, match))
		if err != nil {
			err = l.explain(err)
		} else {
			err = l.add(match, info.IsDir())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// globbed is a folder in which a path through a file matches nothing, like one that is missing, rather than ending the search.
type globbed struct{ fs.FS }

func (g globbed) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(g.FS, name)
	if isGone(err) {
		err = fs.ErrNotExist
	}
	return info, err
}

func (g globbed) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(g.FS, name)
	if isGone(err) {
		err = fs.ErrNotExist
	}
	return entries, err
}

// skips reports whether a name in a match is hidden, and no part of the glob asks for it by its first character.
func (l *listing) skips(name string) bool {
	return isHidden(name) && !slices.ContainsFunc(strings.Split(l.glob, "/"), func(part string) bool {
		return isHidden(part) && doublestar.MatchUnvalidated(part, name)
	})
}
