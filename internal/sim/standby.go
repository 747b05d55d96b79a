package sim

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

// standby is what an execution that a move has started holds until it is promoted.
type standby struct {
	// loading is the newest checkpoint that it has begun to load, and warmed holds the key groups that it gains.
	loading protocol.CheckpointID
	warmed  map[int]snapshot.KeyGroup
	// handovers is by the taskmanager that gave each.
	handovers map[protocol.TaskManagerID]handover
	promoting bool
}

// handover is what one taskmanager's tasks leave behind at the cut. A segment has no Data if the receiver should have it.
type handover struct {
	at   positions
	logs []snapshot.KeyGroup
}

// ownerOf returns the taskmanager that counts a key group.
func ownerOf(layout protocol.Layout, group int) protocol.TaskManagerID {
	chain := layout.Chains[countChain]
	for subtask, set := range chain.KeyGroups {
		if slices.Contains(set.Groups(), group) {
			return chain.Slots[subtask].TaskManager
		}
	}
	return ""
}

// standBy does all that a standby's orders and peers allow.
func (e *execution) standBy() {
	w := e.w
	if !e.status.HasSplits && e.orders.Splits != nil {
		e.status.HasSplits, e.status.Discovered = true, nil
		e.publish()
	}
	if follow := e.orders.Follow; follow != nil && follow.Checkpoint > e.loading && e.flow.joined(e.peers()) {
		e.loading = follow.Checkpoint
		e.after(w.between(time.Millisecond, pick(w, 50*time.Millisecond, time.Second)), func() { e.load(follow) })
	}
	if !e.begun && e.isHost() && len(e.handovers) == len(e.deployment.Previous.TaskManagers()) {
		e.resume()
	}
	if e.orders.Cut != nil && !e.promoting {
		e.promoting = true
		e.after(w.between(time.Millisecond, 50*time.Millisecond), e.promote)
	}
}

// load may find files gone if the move has been abandoned. The ledger sees to it that they stay until then.
func (e *execution) load(follow *protocol.Manifest) {
	if e.halted() {
		return
	}
	if e.w.chance(e.w.weather.taskError) {
		e.suffer("standby failure")
		e.fail(protocol.TaskFailure, "a standby has failed")
		return
	}
	followed, err := snapshot.Open(e.openFolder(e.deployment.CheckpointDir), follow)
	for group := 0; group < groupCount && err == nil; group++ {
		if ownerOf(e.deployment.Layout, group) == e.id && ownerOf(*e.deployment.Previous, group) != e.id {
			e.warmed[group], err = followed.KeyGroup(countVertex, group)
		}
	}
	if err != nil {
		e.fail(protocol.TaskFailure, err.Error())
		return
	}
	e.status.Warm = follow.Checkpoint
	e.publish()
}

// handOver sends each standby its share. before is the key groups as they were at the barrier ahead of the cut.
func (e *execution) handOver(c *cut, before []snapshot.KeyGroup) {
	w, next := e.w, e.w.flows[flowID{e.status.Run, c.barrier.Cut}]
	for _, to := range next.members {
		given := handover{at: c.at}
		for i, log := range e.logs {
			if ownerOf(next.layout, log.Group) != to.id {
				continue
			}
			log.Segments = slices.Clone(log.Segments)
			for k := 0; to.id != e.id && k < len(before[i].Segments); k++ {
				log.Segments[k].Data = nil
			}
			given.logs = append(given.logs, log)
		}
		delay := w.moment()
		switch {
		case to.id == e.id:
		case w.chance(w.weather.loss):
			continue
		case w.chance(w.weather.delay):
			delay = w.spell()
		}
		to.after(delay, func() {
			to.handovers[e.id] = given
			to.proceed()
		})
	}
}

// resume starts the tasks from the handovers, whether or not the cut will ever be stored.
func (e *execution) resume() {
	for _, giver := range e.deployment.Previous.TaskManagers() {
		given := e.handovers[giver]
		e.read, e.counted = given.at, given.at
		for _, log := range given.logs {
			held := e.warmed[log.Group].Segments
			for k, segment := range log.Segments {
				switch {
				case segment.Data != nil:
				case k < len(held) && held[k].Sequence == segment.Sequence:
					log.Segments[k] = held[k]
				default:
					e.w.violate(SoundMove, "%s lacks segment %d of key group %d of job %s at the cut", e.id, segment.Sequence, log.Group, e.job.id)
					return
				}
			}
			e.logs = append(e.logs, log)
		}
	}
	if e.job.latest() < e.job.cuts[e.status.Number] {
		e.w.reach("tasks run before their cut is stored")
	}
	e.trace("resumes deployment %d of job %s at %v", e.status.Number, e.job.id, e.read)
	e.startTasks()
}

// promote takes from the stored cut its commits, and all the rest too if a handover has not come.
func (e *execution) promote() {
	if e.halted() {
		return
	}
	e.w.ledger.promoted(e.job, e.status.Number, e.orders.Cut.Checkpoint)
	stored, err := snapshot.Open(e.openFolder(e.deployment.CheckpointDir), e.orders.Cut)
	if err == nil {
		err = e.recoverOutput(stored)
	}
	if err == nil && !e.begun {
		e.w.reach("resumed from the stored cut")
		err = e.takeState(stored)
	}
	if err != nil {
		e.lack(err)
		return
	}
	if e.writer = snapshot.NewWriter(stored, e.id); !e.begun {
		e.startTasks()
	}
	e.status.Phase = protocol.PhaseRunning
	e.publish()
	e.proceed()
}
