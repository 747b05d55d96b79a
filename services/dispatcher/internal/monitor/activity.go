package monitor

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

// maxSubtaskEntries keeps an activity within one NATS message.
const maxSubtaskEntries = 4000

// vertices needs a running job.
func (j *job) vertices() (vertices []protocol.VertexActivity) {
	for _, chain := range j.demand.Chains {
		tracks := j.current.tracks(chain.Vertices[0])
		for i := range chain.Vertices {
			vertices = append(vertices, joinSubtasks(tracks, i))
		}
	}
	return vertices
}

func joinSubtasks(tracks []*track, vertex int) protocol.VertexActivity {
	first := tracks[0].latest().Vertices[vertex]
	joined := protocol.VertexActivity{VertexSample: protocol.VertexSample{ID: first.ID, QuietIn: first.QuietIn, QuietOut: first.QuietOut}, Ended: true}
	for _, t := range tracks {
		recent := t.recent()
		now, added := recent.to.Vertices[vertex], recent.tally(vertex)
		own := protocol.SubtaskActivity{TaskManager: t.taskManager, InRate: recent.rate(added.In), Load: protocol.Load{
			Busy: recent.busy(), Backpressured: min(1, recent.stalled()+recent.full()), Watermark: recent.to.Watermark,
		}}
		joined.Subtasks = append(joined.Subtasks, own)

		joined.Tally, joined.SinceOut, joined.Pending = joined.Add(now.Tally), joined.SinceOut.Add(now.SinceOut), joined.Pending+now.Pending
		joined.QuietIn, joined.QuietOut, joined.Stuck = min(joined.QuietIn, now.QuietIn), min(joined.QuietOut, now.QuietOut), max(joined.Stuck, now.Stuck)
		joined.InRate, joined.OutRate = joined.InRate+own.InRate, joined.OutRate+recent.rate(added.Out)
		joined.LateRate, joined.BadRate = joined.LateRate+recent.rate(added.Late), joined.BadRate+recent.rate(added.Bad)
		joined.Busy, joined.Backpressured = max(joined.Busy, own.Busy), max(joined.Backpressured, own.Backpressured)
		joined.Full, joined.Ended = max(joined.Full, recent.full()), joined.Ended && recent.to.Ended
	}
	if joined.Watermark = joinWatermarks(tracks); vertex == 0 {
		joined.Source = joinSources(tracks, (*track).latest)
	}
	return joined
}

// joinWatermarks does as a consumer would: the slowest active subtask sets the time, and if none is active the furthest.
func joinWatermarks(tracks []*track) *int64 {
	var active, idle []int64
	for _, t := range tracks {
		switch task := t.latest(); {
		case task.Ended, task.Idle && task.Watermark == nil:
		case task.Watermark == nil:
			return nil
		case task.Idle:
			idle = append(idle, *task.Watermark)
		default:
			active = append(active, *task.Watermark)
		}
	}
	switch {
	case len(active) > 0:
		return new(slices.Min(active))
	case len(idle) > 0:
		return new(slices.Max(idle))
	}
	return nil
}

// joinSources adds up one reading of each subtask. It returns nil if there is none of a source.
func joinSources[Subtask any](subtasks []Subtask, read func(Subtask) reading) *protocol.SourceSample {
	joined, extent := protocol.SourceSample{}, &protocol.InputExtent{}
	for _, subtask := range subtasks {
		own := read(subtask).Source
		if own == nil {
			return nil
		}
		joined.Readers, joined.Rate, joined.Backlog = joined.Readers+own.Readers, joined.Rate+own.Rate, addKnown(joined.Backlog, own.Backlog)
		if own.Laggard.Behind(joined.Laggard) {
			joined.Laggard = own.Laggard
		}
		if own.Furthest != nil && (joined.Furthest == nil || *own.Furthest > *joined.Furthest) {
			joined.Furthest = own.Furthest
		}
		if own.Extent == nil || extent == nil {
			extent = nil
		} else {
			extent.Done, extent.Size = extent.Done+own.Extent.Done, extent.Size+own.Extent.Size
		}
	}
	joined.Extent = extent
	return &joined
}

func addKnown(sum, added *int64) *int64 {
	switch {
	case added == nil:
		return sum
	case sum == nil:
		return added
	}
	return new(*sum + *added)
}

// progress counts each source alike, since their units differ. The job takes as long as the slowest.
func (d *deployment) progress() *protocol.InputProgress {
	var progress protocol.InputProgress
	sources, paced := 0.0, true
	for _, chain := range slices.Sorted(maps.Keys(d.chains)) {
		tracks := d.tracks(chain)
		source := joinSources(tracks, (*track).latest)
		if source == nil {
			continue
		} else if source.Extent == nil {
			return nil
		}
		sources++
		left := source.Extent.Size - source.Extent.Done
		if left <= 0 {
			progress.Done++
			continue
		}
		progress.Done += source.Extent.Done / source.Extent.Size
		var pace float64
		for _, t := range tracks {
			pace += t.recent().pace()
		}
		if paced = paced && pace > 0; paced {
			const longest = 365 * 24 * time.Hour
			progress.Remaining = max(progress.Remaining, time.Duration(min(left/pace, longest.Seconds())*float64(time.Second)))
		}
	}
	if progress.Done /= max(1, sources); !paced {
		progress.Remaining = 0
	}
	return &progress
}

// pace is how much of a bounded input was read a second, or 0 if that is not known.
func (s span) pace() float64 {
	if s.from.Source == nil || s.from.Source.Extent == nil || s.to.Source == nil || s.to.Source.Extent == nil {
		return 0
	}
	return (s.to.Source.Extent.Done - s.from.Source.Extent.Done) / s.seconds()
}

// shorten lists only the first subtasks of each vertex, if there are too many in all.
func shorten(activity *protocol.Activity) {
	entries := 0
	for _, vertex := range activity.Vertices {
		entries += len(vertex.Subtasks)
	}
	if entries <= maxSubtaskEntries {
		return
	}
	for i, vertex := range activity.Vertices {
		activity.Vertices[i].Subtasks = vertex.Subtasks[:min(len(vertex.Subtasks), maxSubtaskEntries/len(activity.Vertices))]
	}
}
