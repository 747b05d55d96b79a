package sim

import (
	"fmt"
	"maps"

	"github.com/neap-stream/neap/internal/protocol"
)

// positions gives the number of the next record of each split.
type positions [splitCount]int

// row is what one record yields: itself, and how many its key group has counted with it.
type row struct{ split, number, count int }

func groupOf(split, number int) int { return (split + number) % groupCount }

// outputFile names the rows that one taskmanager prepared at one barrier.
type outputFile struct {
	Token       string
	Deployment  protocol.DeploymentID
	TaskManager protocol.TaskManagerID
	Checkpoint  protocol.CheckpointID
}

const outputFileFormat = "%s %d %s %d"

func (f outputFile) encode() []byte {
	return fmt.Appendf(nil, outputFileFormat, f.Token, f.Deployment, f.TaskManager, f.Checkpoint)
}

func decodeOutputFile(commit []byte) (f outputFile, err error) {
	_, err = fmt.Sscanf(string(commit), outputFileFormat, &f.Token, &f.Deployment, &f.TaskManager, &f.Checkpoint)
	return f, err
}

// output is the folder of a two-phase sink. A job shares it with the job that it resumes.
//
// Order holds per split and key group, so each committed row must be the very next of its kind.
type output struct {
	w       *world
	pending map[outputFile][]row
	final   map[outputFile]bool

	// next is the number that each key group expects from each split, and counts its rows so far.
	next   [groupCount]positions
	counts [groupCount]int
	rows   int
}

func newOutput(w *world) *output {
	o := &output{w: w, pending: map[outputFile][]row{}, final: map[outputFile]bool{}}
	for split := range splitCount {
		for number := range groupCount {
			o.next[groupOf(split, number)][split] = number
		}
	}
	return o
}

// commit may be repeated. It fails if the file is neither pending nor final.
func (o *output) commit(file outputFile) error {
	rows, pending := o.pending[file]
	if !pending && !o.final[file] {
		return fmt.Errorf("the output file %v is missing", file)
	}
	delete(o.pending, file)
	o.final[file] = true
	for _, r := range rows {
		o.publish(file, r)
	}
	return nil
}

func (o *output) publish(file outputFile, r row) {
	group := groupOf(r.split, r.number)
	switch next := o.next[group][r.split]; {
	case r.number < next:
		o.w.violate(ExactOutput, "%v repeats record %d of split %d", file, r.number, r.split)
	case r.number > next:
		o.w.violate(ExactOutput, "%v has record %d of split %d, but %d is missing", file, r.number, r.split, next)
	case r.count != o.counts[group]+1:
		o.w.violate(ExactOutput, "%v counts %d in key group %d, after %d", file, r.count, group, o.counts[group])
	}
	o.next[group][r.split] += groupCount
	o.counts[group]++
	o.rows++
}

// abandon deletes the uncommitted files of a run's older deployments.
func (o *output) abandon(token string, before protocol.DeploymentID) {
	maps.DeleteFunc(o.pending, func(file outputFile, _ []row) bool { return file.Token == token && file.Deployment < before })
}

// covers reports whether every record before the positions is committed.
func (o *output) covers(upTo positions) bool {
	for _, next := range o.next {
		for split := range splitCount {
			if next[split] < upTo[split] {
				return false
			}
		}
	}
	return true
}
