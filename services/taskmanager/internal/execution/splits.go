package execution

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/keygroup"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/connector"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
)

// discover lists a source's splits. A checkpoint has them all, which fixes the input until another graph inherits it.
// The unfinished ones come first, so that dealing them out in turn spreads the work that is left.
func (d *deployer) discover(vertex *plan.Vertex) ([]string, error) {
	source, restored := d.sources[vertex.ID], d.restored.Splits(vertex.ID)
	if discoveryInterval(source) > 0 {
		return []string{}, nil // Its subtasks find their own, so the jobmaster's table does not grow.
	}
	if len(restored) == 0 {
		return source.Discover()
	}
	var unfinished, finished []string
	known := map[string]bool{}
	for _, split := range restored {
		if known[split.ID] = true; split.Finished {
			finished = append(finished, split.ID)
		} else {
			unfinished = append(unfinished, split.ID)
		}
	}
	if _, widens := source.(connector.Widening); d.deployment.Inherited != nil && !widens {
		found, err := source.Discover()
		if err != nil && (len(unfinished) > 0 || !connector.IsAbsent(err)) {
			return nil, err
		}
		unfinished = append(unfinished, slices.DeleteFunc(found, func(id string) bool { return known[id] })...)
	}
	slices.Sort(unfinished)
	return append(unfinished, finished...), nil
}

// maxSplitBytes leaves room for the graph and the layout in one NATS message, which holds a megabyte.
const maxSplitBytes = 384 << 10

func checkSplitsFit(discovered map[string][]string) error {
	encoded, err := json.Marshal(discovered)
	if err == nil && len(encoded) > maxSplitBytes {
		err = connector.Permanent(fmt.Errorf("the names of the job's input files, or other splits, take %d bytes, and the limit is %d; "+
			"join the files into fewer, or shorten their names", len(encoded), maxSplitBytes))
	}
	return err
}

// discoveryInterval is zero for a source that does not grow.
func discoveryInterval(source connector.Source) time.Duration {
	if growing, ok := source.(connector.Growing); ok {
		return growing.DiscoveryInterval()
	}
	return 0
}

func (d *deployer) sourceConfig(config task.Config, owners map[string]int) task.SourceConfig {
	source := task.SourceConfig{Config: config, Source: d.sources[config.Chain.ID()], Barriers: task.NewBarriers()}
	if interval := discoveryInterval(source.Source); interval > 0 {
		d.claimSplits(&source, interval)
	} else {
		d.takeSplits(&source, owners)
		d.takeGainedSplits(&source, owners)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.barriers = append(d.barriers, source.Barriers)
	return source
}

// takeSplits gives a subtask what the jobmaster has dealt it, and a share of the rate to match.
func (d *deployer) takeSplits(source *task.SourceConfig, owners map[string]int) {
	vertex := source.Chain.Head
	saved := map[string]snapshot.Split{}
	for _, split := range d.restored.Splits(vertex.ID) {
		saved[split.ID] = split
	}
	var unfinished, mine float64
	for ordinal, id := range slices.Sorted(maps.Keys(owners)) {
		split, known := saved[id]
		if !known {
			split = snapshot.NewSplit(id)
		}
		owned := owners[id] == source.Subtask
		if owned {
			source.Splits = append(source.Splits, task.Split{Split: split, Ordinal: ordinal})
		}
		if !split.Finished {
			if unfinished++; owned {
				mine++
			}
		}
	}
	source.Rate = vertex.Source.Rate * mine / max(1, unfinished)
}

// wideningInterval is how often a subtask asks a widening source what it has found.
const wideningInterval = 250 * time.Millisecond

// takeGainedSplits divides the splits that were not dealt by their hash, among the subtasks that were dealt some:
// the others have ended their streams. The next deployment deals them with the rest.
func (d *deployer) takeGainedSplits(source *task.SourceConfig, owners map[string]int) {
	widening, widens := source.Source.(connector.Widening)
	if !widens || len(source.Splits) == 0 {
		return
	}
	readers, subtask := slices.Compact(slices.Sorted(maps.Values(owners))), source.Subtask
	claim := func(id string) (int, bool) {
		_, dealt := owners[id]
		hash := keygroup.Hash([]byte(id))
		return int(uint16(hash)), !dealt && readers[keygroup.Of(hash, len(readers))] == subtask
	}
	d.claimRestored(source, claim)
	list := func() ([]string, error) { return widening.Known(), nil }
	source.Growth = &task.Growth{Interval: wideningInterval, List: list, Start: widening.Earliest(), Claim: claim}
}

func (d *deployer) claimRestored(source *task.SourceConfig, claim func(id string) (ordinal int, owned bool)) {
	for _, split := range d.restored.Splits(source.Chain.ID()) {
		if ordinal, owned := claim(split.ID); owned {
			source.Splits = append(source.Splits, task.Split{Split: split, Ordinal: ordinal})
		}
	}
}

// claimSplits divides a growing source by the hash of each split's id, which needs no agreement between subtasks.
// Event time and a rate do need it, so with either the first subtask reads everything and the others end at once.
func (d *deployer) claimSplits(source *task.SourceConfig, interval time.Duration) {
	vertex, subtask := source.Chain.Head, source.Subtask
	readers := len(d.deployment.Layout.Chains[source.Chain.Index].Slots)
	sharing := task.Claimed
	if vertex.Source.TimeColumn >= 0 || vertex.Source.Rate > 0 {
		readers, sharing = 1, task.Alone
	}
	if subtask >= readers {
		return
	}
	claim := func(id string) (int, bool) {
		hash := keygroup.Hash([]byte(id))
		return int(uint16(hash)), keygroup.Of(hash, readers) == subtask
	}
	d.claimRestored(source, claim)
	source.Rate = vertex.Source.Rate
	source.Growth = &task.Growth{Interval: interval, List: source.Source.Discover, Claim: claim, Restored: d.restored.HighWater(vertex.ID), Sharing: sharing}
}
