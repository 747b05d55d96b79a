package harness

import (
	"fmt"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// Workload is a job, an input in a sandbox, and the one right output.
type Workload struct {
	t       testing.TB
	JobFile string
	// Input is a file or a folder, and Output the sink's folder.
	Input, Output string
	records       int
	judge         func()
}

// Synthetic returns made-up traces in one file, judged by a model of Flink.
func Synthetic(s *Sandbox) *Workload {
	s.t.Helper()
	w := SyntheticFolder(s, 1)
	w.Input = filepath.Join(w.Input, "0.csv")
	return w
}

// SyntheticFolder spreads the traces over several files. Each car keeps to one, since order holds only within a file.
func SyntheticFolder(s *Sandbox, files int) *Workload {
	s.t.Helper()
	readings := driveCars(40, 1000)
	for file := range files {
		csv := []byte("car,speed,distance,ts\n")
		for _, r := range readings {
			if int(r.Car)%files == file {
				csv = fmt.Appendf(csv, "%d,%d,%v,%d\n", r.Car, r.Speed, r.Distance, r.Time.UnixMilli())
			}
		}
		s.Write(fmt.Sprintf("cars/%d.csv", file), string(csv))
	}
	w := &Workload{
		t: s.t, JobFile: InRepository(s.t, "examples/top-speed-from-file.yaml"),
		Input: filepath.Join(s.Dir, "cars"), Output: filepath.Join(s.Dir, "results"), records: len(readings),
	}
	w.judge = func() {
		s.t.Helper()
		Must(s.t, compareReadings(ParseReadings(s.t, CommittedRows(s.t, w.Output)), topSpeeds(readings)))
	}
	return w
}

// compareReadings ignores order, and counts repeats.
func compareReadings(got, want []Reading) error {
	surplus := map[Reading]int{}
	for _, reading := range got {
		surplus[reading]++
	}
	for _, reading := range want {
		surplus[reading]--
	}
	var missing, extra []Reading
	for reading, count := range surplus {
		for range count {
			extra = append(extra, reading)
		}
		for range -count {
			missing = append(missing, reading)
		}
	}
	if len(missing)+len(extra) == 0 {
		return nil
	}
	return fmt.Errorf("%d rows expected, %d missing such as %v, %d extra such as %v",
		len(want), len(missing), missing[:min(3, len(missing))], len(extra), extra[:min(3, len(extra))])
}

// Params runs the job as fast as it can go.
func (w *Workload) Params() Params { return Params{"input": w.Input, "output": w.Output} }

// ParamsLasting limits the rate, so that the job must read for at least so long.
//
// Only reading spends that budget: not a restart, a wait for slots, or time that a busy machine keeps from the source, which
// never catches up. Should it run out, [Workload.AwaitProgress] fails; no step passes on a job that has ended.
// So a scenario asks for many times what its steps take, and ends with [Cluster.Hurry].
func (w *Workload) ParamsLasting(budget time.Duration) Params {
	params := w.Params()
	params["rate"] = strconv.Itoa(int(float64(w.records) / budget.Seconds()))
	return params
}

// Committed counts the final rows.
func (w *Workload) Committed() int {
	w.t.Helper()
	return len(CommittedRows(w.t, w.Output))
}

// AwaitProgress waits for a new checkpoint and for more committed rows, and requires the job to outlast both.
func (w *Workload) AwaitProgress(job *Job) {
	w.t.Helper()
	before := w.Committed()
	job.AwaitNewCheckpoint()
	job.AwaitWhileAlive(fmt.Sprintf("more than %d committed rows", before), func() bool { return w.Committed() > before })
}

// RequireExactOutput ends the test if a row is lost or repeated, or an uncommitted file is left.
func (w *Workload) RequireExactOutput() {
	w.t.Helper()
	w.judge()
	if _, uncommitted := listOutput(w.t, w.Output); len(uncommitted) > 0 {
		w.t.Fatalf("the job left uncommitted files: %q", uncommitted)
	}
}
