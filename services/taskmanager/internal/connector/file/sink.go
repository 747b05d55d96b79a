package file

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/neap-stream/neap/internal/batch"
	"github.com/neap-stream/neap/internal/confine"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/format"
)

const (
	// A commit is a stored format: this byte, then the file's final path. The folder is
	// part of it because a job may resume with another path.
	commitVersion = 1
	partPrefix    = "part-"
	// firstSweepAfter is when a commit first looks for what a thawed taskmanager has written since the recovery.
	// Each wait is twice the last, since a sweep lists the folder, which grows for as long as the job runs.
	firstSweepAfter = time.Minute
)

// partNumbers matches what follows the vertex in a name. It takes exactly three
// numbers, which tells the files of vertex "out" from those of "out-1".
var partNumbers = regexp.MustCompile(`^(\d+)-\d+-\d+\.\w+$`)

type sink struct {
	folder  string
	within  confine.Folders
	encoder format.Encoder
	// atOnce says that a file has its final name from the start, and gets each batch as it comes.
	atOnce bool
	// prefix starts the final name of every file of this run and vertex.
	prefix     string
	deployment protocol.DeploymentID
	// nextSweep is nil until the recovery has committed what older deployments were owed.
	nextSweep atomic.Pointer[sweepPlan]
}

type sweepPlan struct {
	at     time.Time
	waited time.Duration
}

// NewSink returns a sink that writes into a folder of files.
func NewSink(spec *jobspec.File, within confine.Folders, delivery jobspec.Delivery, schema batch.Schema, attempt connector.Attempt) connector.Sink {
	return &sink{
		folder:     spec.Path,
		within:     within,
		atOnce:     delivery == jobspec.AtLeastOnce,
		encoder:    format.NewEncoder(spec.Format, schema),
		prefix:     partPrefix + attempt.Run.Token + "-" + url.PathEscape(attempt.Vertex) + "-",
		deployment: attempt.Deployment,
	}
}

func (s *sink) finalPath(subtask int, sequence int64) string {
	name := fmt.Sprintf("%s%08d-%05d-%010d%s", s.prefix, s.deployment, subtask, sequence, s.encoder.Extension())
	return filepath.Join(s.folder, name)
}

func pendingPath(final string) string {
	return filepath.Join(filepath.Dir(final), "."+filepath.Base(final))
}

func (s *sink) Open(subtask int) (connector.Writer, error) {
	if err := s.within.MkdirAll(s.folder); err != nil {
		return nil, folderError(err)
	}
	return &writer{sink: s, subtask: subtask}, nil
}

func (s *sink) Commit(commits [][]byte) error {
	var folders []string
	for _, commit := range commits {
		if err := connector.RefuseNewer("the checkpoint's output for "+s.folder, connector.VersionAfter("", commit), commitVersion); err != nil {
			return err
		}
		if len(commit) == 0 || commit[0] != commitVersion || !strings.HasPrefix(filepath.Base(string(commit[1:])), partPrefix) {
			return permanentf("the checkpoint lists output for %s that this version's file sink did not write; "+
				"resume with the version and the kind of sink that saved it, or start the job afresh", s.folder)
		}
		final := string(commit[1:])
		if err := s.publish(final); err != nil {
			return err
		}
		// The folder needs its sync even if the file had its name: whoever renamed it may have died since.
		if folder := filepath.Dir(final); !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	for _, folder := range folders {
		if err := s.within.SyncDir(folder); err != nil {
			return outputError(err)
		}
	}
	if due := s.nextSweep.Load(); due != nil && !time.Now().Before(due.at) {
		s.nextSweep.Store(&sweepPlan{at: time.Now().Add(2 * due.waited), waited: 2 * due.waited})
		_ = s.sweep() // The output is committed, and the next sweep tries again.
	}
	return nil
}

func (s *sink) publish(final string) error {
	err := s.within.Rename(filepath.Dir(final), filepath.Base(pendingPath(final)), filepath.Base(final))
	if errors.Is(err, fs.ErrNotExist) {
		_, err = s.within.Lstat(final)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return permanentf("the checkpoint lists output %s, but neither it nor its uncommitted form (with a leading dot) exists; "+
			"every taskmanager must see the same folder, and the newest files must stay in it: put the file back, or start the job afresh", final)
	}
	return outputError(err)
}

func (s *sink) Recover(commits [][]byte) error {
	if err := s.Commit(commits); err != nil {
		return err
	}
	if err := s.within.MkdirAll(s.folder); err != nil {
		return folderError(err)
	}
	if s.deployment > 1 { // The first has no past.
		s.nextSweep.Store(&sweepPlan{at: time.Now().Add(firstSweepAfter), waited: firstSweepAfter})
	}
	return s.sweep()
}

func (s *sink) sweep() error {
	entries, err := s.within.ReadDir(s.folder)
	if err != nil {
		return outputError(err)
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !s.isAbandoned(entry.Name()) {
			continue
		}
		if err := s.removeIfPresent(filepath.Join(s.folder, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

// isAbandoned reports whether name is uncommitted output of an older deployment of this run and vertex.
func (s *sink) isAbandoned(name string) bool {
	numbers, ours := strings.CutPrefix(name, "."+s.prefix)
	if !ours {
		return false
	}
	match := partNumbers.FindStringSubmatch(numbers)
	if match == nil {
		return false
	}
	deployment, err := strconv.ParseInt(match[1], 10, 64)
	return err == nil && protocol.DeploymentID(deployment) < s.deployment
}

// removeIfPresent allows for a closing writer and a newer deployment's sweep to race.
func (s *sink) removeIfPresent(name string) error {
	if err := s.within.Remove(name); !errors.Is(err, fs.ErrNotExist) {
		return outputError(err)
	}
	return nil
}
