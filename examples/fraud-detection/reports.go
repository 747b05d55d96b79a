package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/neap-stream/neap/pkg/sdk"
)

// folder gets each alert exactly once, as a line of a text file. A file's name starts with a dot until it is committed.
type folder struct{ Path string }

func newReports(s *sdk.Setup) (sdk.Sink[Alert], error) {
	f := &folder{Path: "reports"}
	err := s.Options(f)
	return sdk.Sink[Alert]{Open: f.open, Commit: f.commit, Discard: f.discard}, err
}

func (f *folder) open(subtask sdk.Subtask) (sdk.Writer[Alert], error) {
	var lines []byte
	var files int
	return sdk.Writer[Alert]{
		Write: func(a Alert) error {
			lines = fmt.Appendf(lines, "%s paid %s at %s after %d probes\n", a.Card, a.Amount, a.At.Format(time.RFC3339Nano), a.Probes)
			return nil
		},
		Prepare: func() ([]byte, error) {
			if len(lines) == 0 {
				return nil, nil
			}
			files++
			name := fmt.Sprintf("%s%08d.%d.%d.txt", prefix(subtask.Attempt), subtask.Attempt.Number, subtask.Index, files)
			err := f.writeDurably("."+name, lines)
			lines = nil
			return []byte(name), err
		},
	}, os.MkdirAll(f.Path, 0o755)
}

func (f *folder) commit(name []byte) error {
	final := filepath.Join(f.Path, string(name))
	err := os.Rename(filepath.Join(f.Path, "."+string(name)), final)
	if errors.Is(err, fs.ErrNotExist) { // It may have been committed before.
		_, err = os.Stat(final)
	}
	return errors.Join(err, f.sync())
}

func (f *folder) discard(current sdk.Attempt) error {
	entries, err := os.ReadDir(f.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		numbers, ours := strings.CutPrefix(entry.Name(), "."+prefix(current))
		if ours && numbers < fmt.Sprintf("%08d", current.Number) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(f.Path, entry.Name())))
		}
	}
	return err
}

func prefix(attempt sdk.Attempt) string { return attempt.Run + "." + attempt.Vertex + "." }

func (f *folder) writeDurably(name string, data []byte) error {
	file, err := os.Create(filepath.Join(f.Path, name))
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close(), f.sync())
}

func (f *folder) sync() error {
	dir, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
