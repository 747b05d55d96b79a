package sim

import (
	"encoding/binary"
	"slices"
	"strconv"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/snapshot"
)

const (
	readEvery = 500 * time.Millisecond
	// maxSegments makes logs compact, so that old checkpoint files fall out of use.
	maxSegments = 2
)

// tasks is the state of an execution's sources, counts and sink.
type tasks struct {
	// splits lists those read here. read is how far they have come, and counted how far the counts have.
	splits        []int
	read, counted positions
	// sent and aligned are the newest barriers to have left the sources and reached the counts.
	sent, aligned protocol.CheckpointID
	// ended says that the sources have sent a cut.
	paused, drained, ended bool

	// logs holds the key groups that are owned here. A group's count is the sum of its segments.
	logs     []snapshot.KeyGroup
	prepared []outputFile
	// dropped says that the counts were not restored.
	dropped bool

	// blocked says that the sink's system is away, and heldUp is the newest barrier that has come meanwhile.
	blocked bool
	heldUp  *cut
	// emptiedAt is when the sink last handed its rows to a checkpoint.
	emptiedAt time.Duration
}

func encodeNumber(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

func decodeNumber(data []byte) int { return int(binary.BigEndian.Uint32(data)) }

func countIn(log snapshot.KeyGroup) (count int) {
	for _, segment := range log.Segments {
		count += decodeNumber(segment.Data)
	}
	return count
}

func splitID(split int) string { return strconv.Itoa(split) }

func positionsIn(checkpoint *snapshot.Checkpoint) (at positions) {
	for _, saved := range checkpoint.Splits(sourceVertex) {
		for split := range at {
			if saved.ID == splitID(split) {
				at[split] = decodeNumber(saved.Position)
			}
		}
	}
	return at
}

func (e *execution) hosts(chain, subtask int) bool {
	return e.deployment.Layout.Chains[chain].Slots[subtask].TaskManager == e.id
}

func (e *execution) startTasks() {
	for split := range splitCount {
		if subtask, dealt := e.orders.Splits[sourceVertex][splitID(split)]; dealt && e.hosts(sourceChain, subtask) {
			e.splits = append(e.splits, split)
		}
	}
	e.begun, e.emptiedAt = true, e.w.now
	if e.w.usesSamples && e.isHost() {
		e.sample(e.clock.read(e.w.now), protocol.Sample{})
	}
	e.readOn()
}

// atEnd reports whether the sources here have read a bounded job's last record.
func (e *execution) atEnd() bool {
	last := e.job.design.records
	return last > 0 && e.begun && !slices.ContainsFunc(e.splits, func(split int) bool { return e.read[split] < last })
}

func (e *execution) readOn() {
	if !e.running() || e.ended {
		return
	}
	for _, split := range e.splits {
		if last := e.job.design.records; !e.paused && !e.drained && (last == 0 || e.read[split] < last) {
			e.w.ledger.read(e.job, split, e.read[split])
			e.read[split]++
		}
	}
	if e.flow.connected() && !slices.ContainsFunc(e.flow.members, func(member *execution) bool { return member.isHost() && !member.atEnd() }) {
		e.status.Exhausted = true
		e.publish()
		return
	}
	e.askForCheckpoint()
	e.after(readEvery, e.readOn)
}

func (e *execution) sendBarrier() {
	barrier := e.orders.Barrier
	if barrier.Checkpoint <= e.sent || e.ended {
		return
	}
	if e.writer == nil {
		e.w.violate(OneGroupOwner, "deployment %d of job %s is sent barrier %d before it is promoted", e.status.Number, e.job.id, barrier.Checkpoint)
		return
	}
	if e.ended = barrier.Cut != 0; e.ended {
		e.w.ledger.cutBegun(e.job, e.status.Number, barrier)
	}
	e.sent, e.paused, e.drained = barrier.Checkpoint, barrier.Halt, e.drained || barrier.Drain
	e.job.drained = e.job.drained || e.drained
	for _, split := range e.splits {
		e.flow.pass(barrier, split, e.read[split])
	}
}

// align counts the records before a barrier, and answers it.
func (e *execution) align(c *cut) {
	id := c.barrier.Checkpoint
	if !e.running() || e.writer == nil || id <= e.aligned {
		return
	}
	if e.blocked {
		if e.heldUp == nil || e.heldUp.barrier.Checkpoint < id {
			e.heldUp = c
		}
		return
	}
	e.aligned, e.emptiedAt, e.job.writtenBy[id] = id, e.w.now, planOf(e.deployment.Graph).Name
	if e.w.chance(e.w.weather.taskError) {
		e.suffer("task failure")
		e.fail(protocol.TaskFailure, "a task has failed")
		return
	}
	before := slices.Clone(e.logs)
	if rows := e.countUpTo(c.at, !c.barrier.Warming && c.barrier.Cut == 0); len(rows) > 0 {
		file := outputFile{Token: e.status.Run.Token, Deployment: e.deployment.Layout.Number, TaskManager: e.id, Checkpoint: id}
		e.job.output.pending[file], e.prepared = rows, append(e.prepared, file)
	}
	e.commit(c.barrier.Base)
	if c.barrier.Cut != 0 {
		e.handOver(c, before)
	}
	ack := protocol.Ack{Checkpoint: id}
	if part, err := e.writer.Write(c.barrier, e.states(c.at)); err != nil {
		ack.Declined = err.Error()
	} else {
		ack.Part, part.KeyedBytes = &part, map[string]int64{countVertex: int64(len(e.logs)) * groupBytes}
	}
	if e.w.options.Flaw == CommitEarly {
		e.release(id)
	}
	e.status.Ack = &ack
	e.publish()
}

func (e *execution) countUpTo(end positions, compact bool) (rows []row) {
	for i, log := range e.logs {
		before := countIn(log)
		count := before
		for split := range splitCount {
			for number := e.counted[split]; number < end[split]; number++ {
				if groupOf(split, number) == log.Group {
					count++
					rows = append(rows, row{split: split, number: number, count: count})
				}
			}
		}
		if count == before {
			continue
		}
		tail := snapshot.Segment{Data: encodeNumber(count - before)}
		if n := len(log.Segments); n > 0 {
			tail.Sequence = log.Segments[n-1].Sequence + 1
		}
		if compact && len(log.Segments) >= maxSegments {
			e.logs[i].Segments, tail.Data = nil, encodeNumber(count)
		}
		e.logs[i].Segments = append(e.logs[i].Segments, tail)
	}
	e.counted = end
	return rows
}

func (e *execution) states(at positions) []snapshot.State {
	source, sink := snapshot.State{Vertex: sourceVertex}, snapshot.State{Vertex: sinkVertex}
	for _, split := range e.splits {
		source.Splits = append(source.Splits, snapshot.Split{ID: splitID(split), Position: encodeNumber(at[split])})
	}
	for _, file := range e.prepared {
		sink.Commits = append(sink.Commits, file.encode())
	}
	return []snapshot.State{source, {Vertex: countVertex, KeyGroups: e.logs}, sink}
}

// commit does nothing unless this execution wrote a part of the checkpoint.
func (e *execution) commit(stored protocol.CheckpointID) {
	if e.writer.Confirm(stored) && e.release(stored) {
		e.status.Committed = stored
		e.publish()
	}
}

func (e *execution) release(upTo protocol.CheckpointID) bool {
	for ; len(e.prepared) > 0 && e.prepared[0].Checkpoint <= upTo; e.prepared = e.prepared[1:] {
		if err := e.job.output.commit(e.prepared[0]); err != nil {
			e.lack(err)
			return false
		}
	}
	return true
}
