package file

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"github.com/neap-stream/neap/internal/confine"
)

// input is what a source's path stands for: one file of a folder, those that a glob matches there, or all.
type input struct {
	folder, file, glob string
	within             confine.Folders
}

// locate takes for a glob only the part of a path that does not exist as written, so brackets in a folder's name are safe.
func locate(within confine.Folders, name string) (input, error) {
	info, missing := within.Stat(name)
	switch {
	case missing == nil && info.IsDir():
		return input{within: within, folder: name}, nil
	case missing == nil:
		return input{within: within, folder: filepath.Dir(name), file: filepath.Base(name)}, nil
	}
	name = filepath.ToSlash(filepath.Clean(name))
	for rest := name; rest != ""; {
		fixed := name[:len(name)-len(rest)]
		part, after, _ := strings.Cut(rest, "/")
		if strings.ContainsAny(part, "*?[{") && !existsAsWritten(within, fixed+part) {
			return input{within: within, folder: filepath.Clean(fixed), glob: rest}, nil
		}
		rest = after
	}
	return input{}, missing
}

func existsAsWritten(within confine.Folders, name string) bool {
	_, err := within.Lstat(name)
	return err == nil
}

func (in input) fileOf(split string) (name string, ok bool) {
	return filepath.Join(in.folder, split), filepath.IsLocal(split) && (in.file == "" || split == in.file)
}

// listing gathers the files of an input by their splits.
type listing struct {
	input
	// watching lifts the limit on files, and passes over those that go while they are listed.
	watching bool
	files    map[string]fs.FileInfo
}

func (in input) list(watching bool) (map[string]fs.FileInfo, error) {
	l := listing{input: in, watching: watching, files: map[string]fs.FileInfo{}}
	switch {
	case in.file != "":
		return l.files, l.addTarget(in.file)
	case in.glob != "":
		return l.files, l.addMatches()
	}
	return l.files, l.addFolder("")
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

func (l *listing) add(split string, entry fs.DirEntry) error {
	switch {
	case !utf8.ValidString(split): // Ids travel as JSON.
		return permanentf("the name of input %q is not valid UTF-8; rename it", filepath.Join(l.folder, split))
	case entry.IsDir():
		return l.addFolder(split)
	case !entry.Type().IsRegular():
		return l.addTarget(split)
	}
	info, err := entry.Info()
	if err != nil {
		return l.explain(err)
	}
	return l.addFile(split, info)
}

func (l *listing) addFolder(folder string) error {
	entries, err := l.within.ReadDir(filepath.Join(l.folder, folder))
	if err != nil {
		return l.explain(err)
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		if err := l.add(path.Join(folder, entry.Name()), entry); err != nil {
			return err
		}
	}
	return nil
}

// addTarget adds what a name leads to.
func (l *listing) addTarget(split string) error {
	info, err := l.within.Stat(filepath.Join(l.folder, split))
	if err != nil {
		return l.explain(err)
	}
	return l.addFile(split, info)
}

func (l *listing) addFile(split string, info fs.FileInfo) error {
	if l.files[split] = info; !l.watching && len(l.files) > maxFiles {
		return permanentf("input %s holds more than %d files; join them into fewer, or read a part of them",
			filepath.Join(l.folder, l.glob), maxFiles)
	}
	return checkRegular(filepath.Join(l.folder, split), info)
}

func (l *listing) explain(err error) error {
	if l.watching && isGone(err) {
		return nil
	}
	return inputError(err)
}

func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// checkRegular must precede an open, which on a pipe would wait for a writer. Info is that of a link's target.
func checkRegular(name string, info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return permanentf("input %s leads to a folder, and links to folders are not followed; link the files, or read that folder directly", name)
	case !info.Mode().IsRegular():
		return permanentf("input %s is a pipe, socket or device, which cannot be read again after a restart; save its data to a regular file", name)
	}
	return nil
}
