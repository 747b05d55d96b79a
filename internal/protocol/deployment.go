package protocol

import (
	"encoding/json"
	"slices"

	"github.com/neap-stream/neap/internal/keygroup"
)

// Layout says where each subtask of one deployment runs.
type Layout struct {
	Number DeploymentID `json:"number"`
	// Chains is in the order of the plan's chains.
	Chains []ChainLayout `json:"chains"`
}

// ChainLayout places one chain: subtask i runs in Slots[i].
type ChainLayout struct {
	Chain string `json:"chain"`
	Slots []Slot `json:"slots"`
	// KeyGroups is set for a keyed chain.
	KeyGroups keygroup.Table `json:"keyGroups,omitempty"`
}

// Slots lists the layout's slots, once each and in order.
func (l Layout) Slots() []Slot {
	var slots []Slot
	for _, chain := range l.Chains {
		slots = append(slots, chain.Slots...)
	}
	slices.SortFunc(slots, Slot.Compare)
	return slices.Compact(slots)
}

// TaskManagers lists the layout's taskmanagers, once each and in order.
func (l Layout) TaskManagers() []TaskManagerID {
	var ids []TaskManagerID
	for _, slot := range l.Slots() {
		ids = append(ids, slot.TaskManager)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Deployment is everything a taskmanager needs to start its share of a layout.
type Deployment struct {
	Layout Layout `json:"layout"`
	// Graph is the stored form of a jobspec.Job.
	Graph json.RawMessage `json:"graph"`
	// CheckpointDir belongs to this run alone.
	CheckpointDir string `json:"checkpointDir"`
	// Restore is nil when the job starts from nothing.
	Restore *Manifest `json:"restore,omitempty"`
	// Inherited is set if another job, or another graph of this one, wrote Restore.
	Inherited *Inheritance `json:"inherited,omitempty"`
	// Previous is set for a standby, which has no Restore. It is the layout that runs until the cut.
	Previous *Layout `json:"previous,omitempty"`
}

// Inheritance says how to take over state that another graph wrote. State is matched by vertex id,
// and the sources also look for splits that it does not list.
type Inheritance struct {
	// Dir holds the files, if they are not in the run's own folder. Nothing there is changed or built on.
	Dir string `json:"dir,omitempty"`
	// DropState lists the vertices whose state is left behind.
	DropState []string `json:"dropState,omitempty"`
}

// SplitTable gives, for each source vertex and split id, the subtask that reads it.
type SplitTable map[string]map[string]int

// Manifest lists the parts of a completed checkpoint.
type Manifest struct {
	Checkpoint CheckpointID `json:"checkpoint"`
	Parts      []Part       `json:"parts"`
}

// Part is one taskmanager's share of a checkpoint, passed by reference.
type Part struct {
	// Index locates the part's table of contents.
	Index Extent `json:"index"`
	// Files lists every file that the part needs, those of earlier checkpoints too.
	Files []string `json:"files"`
	// StateBytes is the size of all the state; WrittenBytes is what this checkpoint added.
	StateBytes   int64 `json:"stateBytes"`
	WrittenBytes int64 `json:"writtenBytes"`
	// KeyedBytes is the size of the key groups, by vertex id.
	KeyedBytes map[string]int64 `json:"keyedBytes,omitempty"`
	// Counts is by vertex id, and leaves out zeros. Summed over a checkpoint's parts, it covers all the input before the barrier.
	Counts map[string]RowCounts `json:"counts,omitempty"`
	// Backlog counts, by vertex id, the records that were waiting to be read. It has the sources that know.
	Backlog map[string]int64 `json:"backlog,omitempty"`
}

// RowCounts counts the rows that one vertex found amiss.
type RowCounts struct {
	// Late rows came after their window or span had closed, and Bad ones were skipped or routed by on-error.
	Late int64 `json:"late,omitempty"`
	Bad  int64 `json:"bad,omitempty"`
	// Ahead rows were so far in the future that they did not move time on.
	Ahead int64 `json:"ahead,omitempty"`
}

// Plus returns the sum.
func (c RowCounts) Plus(other RowCounts) RowCounts {
	return RowCounts{Late: c.Late + other.Late, Bad: c.Bad + other.Bad, Ahead: c.Ahead + other.Ahead}
}

// SumCounts adds up the Counts of a checkpoint's parts.
func SumCounts(parts []Part) map[string]RowCounts {
	sums := map[string]RowCounts{}
	for _, part := range parts {
		for vertex, counts := range part.Counts {
			sums[vertex] = sums[vertex].Plus(counts)
		}
	}
	return sums
}

// Extent is a checksummed run of bytes in a file of the run's checkpoint folder.
type Extent struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Length int64  `json:"length"`
	CRC    uint32 `json:"crc"`
}
