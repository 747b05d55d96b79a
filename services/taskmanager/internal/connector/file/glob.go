package file

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/neap-stream/neap/internal/confine"
)

func (l *listing) addMatches() error {
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors()}
	if strings.Contains(l.glob, "**") { // Links may form a loop.
		options = append(options, doublestar.WithNoFollow())
	}
	folder := globbed{listing: l, entries: map[string]fs.DirEntry{}}
	matches, err := doublestar.Glob(folder, l.glob, options...)
	if errors.Is(err, doublestar.ErrBadPattern) {
		return permanentf("input %s does not exist, and is not a valid glob either; close each [ and {, or write a backslash before it",
			filepath.Join(l.folder, l.glob))
	} else if err != nil {
		return inputError(fmt.Errorf("in %s: %w", l.folder, err))
	}
	for _, match := range matches {
		if l.skipsPartOf(match) {
			continue
		}
		entry, err := folder.entry(match)
		if err != nil {
			err = l.explain(err)
		} else {
			err = l.add(match, entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// globbed is the folder of a listing, as an fs.FS.
type globbed struct {
	*listing
	// entries has all that ReadDir has seen, by path. It saves a confined walk down to each match.
	entries map[string]fs.DirEntry
}

func (g globbed) entry(name string) (fs.DirEntry, error) {
	if entry, ok := g.entries[name]; ok {
		return entry, nil
	}
	info, err := g.within.Lstat(filepath.Join(g.folder, name))
	return fs.FileInfoToDirEntry(info), err
}

func (g globbed) Open(name string) (fs.File, error) {
	return inGlobbed(g, name, func(name string) (fs.File, error) { return g.within.Open(name) })
}

func (g globbed) Stat(name string) (fs.FileInfo, error) { return inGlobbed(g, name, g.within.Stat) }

func (g globbed) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := inGlobbed(g, name, g.within.ReadDir)
	for _, entry := range entries {
		g.entries[path.Join(name, entry.Name())] = entry
	}
	return entries, err
}

// inGlobbed has some paths match nothing, like one that is missing, rather than end the search:
// those through a file, and those through a link out of bounds whose matches would be skipped anyway.
func inGlobbed[T any](g globbed, name string, access func(string) (T, error)) (found T, err error) {
	if !fs.ValidPath(name) {
		return found, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	found, err = access(filepath.Join(g.folder, name))
	if isGone(err) || (errors.Is(err, confine.ErrOutside) && name != "." && g.skipsPartOf(name)) {
		err = fs.ErrNotExist
	}
	return found, err
}

func (l *listing) skipsPartOf(match string) bool {
	return slices.ContainsFunc(strings.Split(match, "/"), l.skips)
}

// skips reports whether a name in a match is hidden, and no part of the glob asks for it by its first character.
func (l *listing) skips(name string) bool {
	return isHidden(name) && !slices.ContainsFunc(strings.Split(l.glob, "/"), func(part string) bool {
		return isHidden(part) && doublestar.MatchUnvalidated(part, name)
	})
}
