package file

import (
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
)

// maxFiles bounds the splits of a source that does not watch, since each is listed in every checkpoint and deployment.
const maxFiles = 4096

type source struct {
	path     string
	within   confine.Folders
	records  *plan.Records
	interval time.Duration
	watcher  watcher
	parked   parking
}

// NewSource returns a source that reads a file, every file below a folder, or those that a glob matches.
// A split's id is its path within the folder or below the glob's fixed part, or the name of the one file.
func NewSource(spec *plan.Source, within confine.Folders) connector.Source {
	return &source{path: spec.File.Path, within: within, records: &spec.Records, interval: spec.File.Watch}
}

func (*source) Bounded() bool { return true }

func (s *source) DiscoveryInterval() time.Duration { return s.interval }

func (s *source) Discover() ([]string, error) {
	if s.interval > 0 {
		return s.watcher.settledFiles(s.within, s.path, s.interval)
	}
	in, err := locate(s.within, s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, connector.Absent(inputError(err))
	} else if err != nil {
		return nil, inputError(err)
	}
	files, err := in.list(false)
	switch {
	case err != nil:
		return nil, err
	case len(files) > 0:
		return slices.Sorted(maps.Keys(files)), nil
	}
	what := "input folder " + s.path + " holds no files"
	if in.glob != "" {
		what = "input " + s.path + " matches no files"
	}
	return nil, connector.Absent(permanentf("%s (names that start with a dot or an underscore are skipped); "+
		"the path is read on the taskmanagers, so put the files there on each of them, or set watch to wait for them", what))
}

// Exists reports whether a split's file may still be there. Discover may not list it, if it was touched while no process watched.
// A file is gone only from a folder that is there: one that is missing may come back, and must not be read again then.
func (s *source) Exists(split string) (bool, error) {
	in, err := locate(s.within, s.path)
	if isGone(err) && split == filepath.Base(s.path) {
		in, err = input{within: s.within, folder: filepath.Dir(s.path)}, nil
	}
	if err == nil {
		_, err = s.within.Stat(in.folder)
	}
	if err == nil {
		name, ok := in.fileOf(split)
		if _, err = s.within.Lstat(name); !ok || isGone(err) {
			return false, nil
		}
	}
	if err != nil && !isGone(err) {
		return false, inputError(err)
	}
	return true, nil
}

func (s *source) Open(split string, position []byte, reject connector.Reject) (connector.Reader, error) {
	in, err := locate(s.within, s.path)
	if err != nil {
		return nil, inputError(err)
	}
	name, ok := in.fileOf(split)
	if !ok {
		return nil, permanentf("the job was reading %q, which is not part of input %s; restore the input, or start the job afresh", split, s.path)
	}
	return s.openReader(name, position, reject)
}
