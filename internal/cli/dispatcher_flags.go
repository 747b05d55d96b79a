package cli

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/blob"
	"github.com/neap-stream/neap/internal/blobpath"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/services/dispatcher"
)

// dispatcherFlags are the flags of every command that has a dispatcher in it.
type dispatcherFlags struct {
	checkpointDir, savepointDir string
	retention                   time.Duration
	allowedPaths                []string
	heartbeatTimeout            time.Duration
	advice                      adviceFlags
}

func (f *dispatcherFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.checkpointDir, "checkpoint-dir", "",
		"`folder` or s3://BUCKET/PREFIX for checkpoints and artifacts, which every taskmanager and master must reach (default ~/.local/state/neap/checkpoints)")
	flags.StringVar(&f.savepointDir, "savepoint-dir", "", "default `folder` or s3://BUCKET/PREFIX for savepoints (default: savepoints, in the checkpoint folder)")
	flags.DurationVar(&f.retention, "retention", 7*24*time.Hour, "how long an ended job is kept, with the checkpoints of a failed one; 0 is for ever")
	flags.StringArrayVar(&f.allowedPaths, "allow-path", nil,
		"a `folder` that submitted jobs may read and write, or an s3://BUCKET/PREFIX for their checkpoints and savepoints; "+
			"may repeat, and relative paths start from the first folder (default: the working directory)")
	flags.DurationVar(&f.heartbeatTimeout, "heartbeat-timeout", protocol.HeartbeatTimeout,
		"how long a silent taskmanager or jobmaster is taken to be alive")
	f.advice.register(cmd)
}

func (f *dispatcherFlags) options() (options dispatcher.Options, err error) {
	if options.HeartbeatTimeout = f.heartbeatTimeout; f.heartbeatTimeout < 2*protocol.HeartbeatInterval {
		return options, badUsage(fmt.Errorf("--heartbeat-timeout is %s, and must be at least %s: two heartbeats",
			f.heartbeatTimeout, 2*protocol.HeartbeatInterval))
	}
	if options.Retention = f.retention; f.retention < 0 {
		return options, badUsage(fmt.Errorf("--retention is %s; give a time, or 0 to keep ended jobs for ever", f.retention))
	}
	if options.Advice, err = f.advice.policy(); err != nil {
		return options, err
	}
	if options.CheckpointDir, err = folderFlag("checkpoint-dir", cmp.Or(f.checkpointDir, defaultCheckpointDir())); err != nil {
		return options, err
	}
	if f.savepointDir != "" {
		if options.SavepointDir, err = folderFlag("savepoint-dir", f.savepointDir); err != nil {
			return options, err
		}
	}
	if options.AllowedPaths, err = allowedPaths(f.allowedPaths); err != nil {
		return options, err
	}
	if err := prepareFolder("checkpoint-dir", options.CheckpointDir); err != nil {
		return options, err
	}
	if blobpath.IsS3(options.SavepointDir) { // A directory is made by the first savepoint.
		return options, prepareFolder("savepoint-dir", options.SavepointDir)
	}
	return options, nil
}

// allowedPaths puts the directories first, and has at least one, since relative paths start from the first.
func allowedPaths(given []string) ([]string, error) {
	var directories, prefixes []string
	for _, value := range given {
		switch location, err := folderFlag("allow-path", value); {
		case err != nil:
			return nil, err
		case blobpath.IsS3(location):
			prefixes = append(prefixes, location)
		default:
			directories = append(directories, location)
		}
	}
	if len(directories) > 0 {
		return append(directories, prefixes...), nil
	}
	workingDirectory, err := filepath.Abs(".")
	return append([]string{workingDirectory}, prefixes...), err
}

func folderFlag(flag, value string) (string, error) {
	if err := checkLocation(flag, value); err != nil {
		return "", err
	}
	return blobpath.Abs(strings.TrimPrefix(value, "file://"))
}

func checkLocation(flag, value string) error {
	if err := blobpath.Check(strings.TrimPrefix(value, "file://")); err != nil {
		return badUsage(fmt.Errorf("--%s: %w", flag, err))
	}
	return nil
}

func prepareFolder(flag, location string) error {
	switch err := blob.Open(location).Prepare(); {
	case err == nil:
		return nil
	case errors.Is(err, blob.ErrUnavailable):
		return fmt.Errorf("--%s: %w", flag, err)
	case blobpath.IsS3(location):
		return badUsage(fmt.Errorf("--%s: %w", flag, err))
	default:
		return badUsage(fmt.Errorf("cannot make the checkpoint folder: %w; name another with --%s", err, flag))
	}
}

func defaultCheckpointDir() string {
	state := os.Getenv("XDG_STATE_HOME")
	if home, err := os.UserHomeDir(); state == "" && err == nil {
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(cmp.Or(state, os.TempDir()), "neap", "checkpoints")
}

// ownJobFlags name a job that comes with the dispatcher.
type ownJobFlags struct {
	jobFlags
	resume               resumeFlags
	application, session string
}

func (f *ownJobFlags) register(cmd *cobra.Command) {
	f.jobFlags.register(cmd)
	f.resume.register(cmd)
	cmd.Flags().StringVar(&f.application, "job", "", "run this job `file`, once, and exit when it ends; a changed file upgrades the job")
	cmd.Flags().StringVar(&f.session, "submit", "", "submit this job `file`, once, and go on serving when it ends")
}

func (f *ownJobFlags) load(cmd *cobra.Command) (*dispatcher.OwnJob, error) {
	path := cmp.Or(f.application, f.session)
	switch {
	case f.application != "" && f.session != "":
		return nil, badUsage(errors.New("give --job or --submit, not both"))
	case path == "" && len(f.params)+len(f.config)+len(f.resume.from)+len(f.resume.dropState) > 0:
		return nil, badUsage(errors.New("-p, -D, --from and --drop-state apply to the job of --job or --submit, and there is none"))
	case path == "":
		return nil, nil
	}
	loaded, err := f.jobFlags.load(cmd, path)
	if err != nil {
		return nil, err
	}
	return ownJob(loaded.job, f.resume, f.application != "", true)
}

// ownJob gives a job that has no id one. If the store outlives the process, the id
// comes from the job's name and origin, so that the next start finds the same job.
// The dispatcher refuses an application whose id has changed while its job runs.
func ownJob(job *jobspec.Job, resume resumeFlags, application, durable bool) (*dispatcher.OwnJob, error) {
	if err := checkLocation("from", resume.from); err != nil {
		return nil, err
	}
	id := protocol.JobID(job.ID)
	if name := sha256.Sum256([]byte(job.Name + resume.from)); id == "" && durable {
		id = protocol.JobID(hex.EncodeToString(name[:16]))
	}
	files := artifactFiles(job)
	graph, err := jobspec.Marshal(job)
	return &dispatcher.OwnJob{
		Submit: protocol.Submit{
			Job: cmp.Or(id, protocol.NewJobID()), Token: protocol.NewRunToken(), Graph: graph, From: resume.from, DropState: resume.dropState,
		},
		Application: application, Artifacts: files,
	}, err
}
