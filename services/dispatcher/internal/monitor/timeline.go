package monitor

import (
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// pointSpacing is a little short of the sample interval, so that jitter skips no point.
	pointSpacing = protocol.SampleInterval * 9 / 10
	// Points older than fineSpan are averaged over each coarseStep.
	fineSpan   = 5 * time.Minute
	coarseStep = 10 * time.Second
)

// timeline is a job's last hour. Both lists have the oldest first, and fine follows coarse.
type timeline struct{ coarse, fine []protocol.ActivityPoint }

func (t *timeline) due(now time.Time) bool {
	return len(t.fine) == 0 || now.Sub(t.fine[len(t.fine)-1].At) >= pointSpacing
}

func (t *timeline) add(point protocol.ActivityPoint) {
	t.fine = append(t.fine, point)
	for point.At.Sub(t.fine[0].At) > fineSpan+coarseStep {
		count := firstFrom(t.fine, t.fine[0].At.Add(coarseStep))
		t.coarse, t.fine = append(t.coarse, average(t.fine[:count])), slices.Delete(t.fine, 0, count)
	}
	t.coarse = slices.Delete(t.coarse, 0, firstFrom(t.coarse, point.At.Add(-memory)))
}

func (t *timeline) since(start time.Time) []protocol.ActivityPoint {
	start = start.Add(1) // A span of zero has no point.
	return slices.Concat(t.coarse[firstFrom(t.coarse, start):], t.fine[firstFrom(t.fine, start):])
}

func firstFrom(points []protocol.ActivityPoint, start time.Time) int {
	index, _ := slices.BinarySearchFunc(points, start, func(p protocol.ActivityPoint, at time.Time) int { return p.At.Compare(at) })
	return index
}

// average has the mean rates, and is otherwise the last point.
func average(points []protocol.ActivityPoint) protocol.ActivityPoint {
	mean := points[len(points)-1]
	mean.ReadRate, mean.WriteRate = 0, 0
	for _, point := range points {
		mean.ReadRate += point.ReadRate / float64(len(points))
		mean.WriteRate += point.WriteRate / float64(len(points))
	}
	return mean
}

// point needs a running job.
func (j *job) point(now time.Time) protocol.ActivityPoint {
	point := protocol.ActivityPoint{At: now}
	for _, chain := range j.demand.Chains {
		tracks := j.current.tracks(chain.Vertices[0])
		point.Parallelism = max(point.Parallelism, len(tracks))
		for _, t := range tracks {
			last := t.last()
			if source := last.to.Source; source != nil {
				point.ReadRate, point.Backlog = point.ReadRate+last.rate(last.tally(0).In), addKnown(point.Backlog, source.Backlog)
			}
			for i, vertex := range chain.Vertices {
				if slices.Contains(chain.Sinks, vertex) {
					point.WriteRate += last.rate(last.tally(i).Out)
				}
			}
		}
	}
	return point
}
