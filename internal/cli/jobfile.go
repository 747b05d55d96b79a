package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
)

const (
	stdinPath   = "-"
	jobFileHelp = "JOB is a YAML or JSON file, or " + stdinPath + " for standard input. The path of an artifact starts from that file's folder."
)

// jobFlags are the flags of every command that takes a job file.
type jobFlags struct {
	params, config assignments
}

// loadedJob is a job file that compiles, and whose artifacts have been located.
type loadedJob struct {
	source []byte
	job    *jobspec.Job
	plan   *plan.Plan
}

func (f *jobFlags) register(cmd *cobra.Command) {
	cmd.Flags().VarP(&f.params, "param", "p", "set a parameter of the job, as `name=value`; may repeat")
	cmd.Flags().VarP(&f.config, "config", "D", "set a config key of the job, as `key=value`; may repeat")
}

// load reads and compiles the job at path. A bad or unreadable one makes the process exit with 2.
func (f *jobFlags) load(cmd *cobra.Command, path string) (loadedJob, error) {
	name, read := path, func() ([]byte, error) { return readJobFile(path) }
	if path == stdinPath {
		name, read = "<stdin>", func() ([]byte, error) { return readJob(cmd.InOrStdin()) }
	}
	source, err := interruptible(cmd.Context(), read)
	if errors.Is(err, errInterrupted) {
		return loadedJob{}, err
	}
	if err != nil {
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		return loadedJob{}, badUsage(fmt.Errorf("cannot read the job file %s: %w", name, err))
	}
	job, jobPlan, err := plan.Compile(source, jobspec.Options{Filename: name, Params: f.params, Config: f.config})
	if err != nil {
		return loadedJob{}, badUsage(err)
	}
	if err := locateArtifacts(job, path); err != nil {
		return loadedJob{}, badUsage(fmt.Errorf("%s: %w", name, err))
	}
	return loadedJob{source: source, job: job, plan: jobPlan}, nil
}

func readJobFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readJob(file)
}

// readJob stops one byte past the limit, which is enough for the parser to refuse the job.
func readJob(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, jobspec.MaxSize+1)) }

// interruptible abandons a read when ctx ends, since one from a terminal or a pipe may block for ever.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var data []byte
	done := make(chan error, 1)
	go func() {
		var err error
		data, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return data, err
	case <-ctx.Done():
		return nil, errInterrupted
	}
}

// assignments is a flag of name=value pairs in which a name's last value wins.
// Unlike pflag's own map, it gives commas and quotes no meaning.
type assignments map[string]string

func (a *assignments) Set(text string) error {
	name, value, found := strings.Cut(text, "=")
	if !found || name == "" {
		return errors.New("write it as name=value")
	}
	if *a == nil {
		*a = assignments{}
	}
	(*a)[name] = value
	return nil
}

func (a *assignments) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(*a)) {
		pairs = append(pairs, name+"="+(*a)[name])
	}
	return strings.Join(pairs, " ")
}

func (*assignments) Type() string { return "name=value" }
