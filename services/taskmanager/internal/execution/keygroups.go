package execution

import (
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
	"github.com/neap-stream/neap/services/taskmanager/internal/state"
	"github.com/neap-stream/neap/services/taskmanager/internal/task"
)

type groupID struct {
	vertex string
	number int
}

// placement gives, for each keyed vertex, the host of each key group.
type placement map[string][]protocol.TaskManagerID

func placementOf(p *plan.Plan, layout protocol.Layout) (placement, error) {
	hosts := placement{}
	for _, chain := range p.Chains {
		if !chain.Keyed() {
			continue
		}
		placed := layout.Chains[chain.Index]
		owners, err := placed.KeyGroups.Owners(chain.KeyGroups)
		if err != nil {
			return nil, task.Blame(chain.ID(), err)
		}
		for _, subtask := range owners {
			hosts[chain.ID()] = append(hosts[chain.ID()], placed.Slots[subtask].TaskManager)
		}
	}
	return hosts, nil
}

func (p placement) hostOf(id groupID) protocol.TaskManagerID { return p[id.vertex][id.number] }

// arrivingGroup is a key group of a local task that has not started.
type arrivingGroup struct {
	groupID
	loaded *state.Group
	// handed is its log at the cut, where a handover gave one that could not be followed.
	handed []snapshot.Segment
}

// segment returns the bytes that the group has under a sequence number of the previous deployment, or nil.
func (g *arrivingGroup) segment(sequence uint64) []byte {
	for _, segment := range g.handed {
		if segment.Sequence == sequence && segment.Data != nil {
			return segment.Data
		}
	}
	return g.loaded.Segment(sequence)
}

// emptyGroups lists the key groups of the local tasks, task by task.
func (d *deployer) emptyGroups() (groups []*arrivingGroup) {
	for _, local := range d.locals {
		for _, number := range d.groupsOf(local) {
			groups = append(groups, &arrivingGroup{groupID: groupID{local.chain.ID(), number}, loaded: state.NewGroup(number)})
		}
	}
	return groups
}

func (d *deployer) groupsOf(local localTask) []int {
	if !local.chain.Keyed() {
		return nil
	}
	return d.deployment.Layout.Chains[local.chain.Index].KeyGroups[local.subtask].Groups()
}

// load brings a group up to the restored checkpoint, and fetches only what this taskmanager lacks.
func (d *deployer) load(g *arrivingGroup) error {
	if err := d.tasksCtx.Err(); err != nil {
		return err
	}
	log, err := d.restored.KeyGroupWith(g.vertex, g.number, d.atHand(g))
	if err == nil {
		err = g.loaded.Follow(log.Segments)
	}
	return task.Blame(g.vertex, err)
}

// atHand finds the segments of a group that need not be fetched.
func (d *deployer) atHand(g *arrivingGroup) func(uint64, protocol.Extent) []byte {
	return func(sequence uint64, extent protocol.Extent) []byte {
		if data := g.segment(sequence); data != nil || d.restoresForeign() {
			return data
		}
		return d.shelf.segment(extent)
	}
}

// expectLoads names the groups that are about to be loaded, in order, so that they can be fetched together.
func (d *deployer) expectLoads(groups []*arrivingGroup) {
	for _, g := range groups {
		d.restored.ExpectKeyGroup(g.vertex, g.number, d.atHand(g))
	}
}

// loadAll uses every core, since the job is waiting.
func (d *deployer) loadAll(groups []*arrivingGroup) error {
	d.expectLoads(groups)
	loads, failed := errgroup.WithContext(d.tasksCtx)
	loads.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(groups) && failed.Err() == nil; i++ {
		loads.Go(func() error { return d.catch(d.host.Log, func() error { return d.load(groups[i]) }) })
	}
	if err := loads.Wait(); err != nil {
		return err
	}
	return d.tasksCtx.Err()
}

// assemble gives each keyed task its store, in time that does not grow with the state, and returns their logs.
func (d *deployer) assemble(groups []*arrivingGroup) (states []snapshot.State) {
	for i, local := range d.locals {
		if !local.chain.Keyed() {
			continue
		}
		own := make([]*state.Group, len(d.groupsOf(local)))
		for j := range own {
			own[j], groups = groups[0].loaded, groups[1:]
		}
		keyed := state.Assemble(local.chain.KeyGroups, own)
		if high := d.restored.HighWater(local.chain.ID()); high != nil {
			keyed.Watermark, keyed.Arrivals = high.Watermark, high.Arrivals
		}
		d.locals[i].keyed, states = keyed, append(states, snapshot.State{Vertex: local.chain.ID(), KeyGroups: keyed.Seal()})
	}
	return states
}
