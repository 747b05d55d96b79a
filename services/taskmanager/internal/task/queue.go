package task

import "container/heap"

// The queues in which a split may have a place.
const (
	readyPlace = iota
	holdingPlace
	queues
)

// splitQueue orders splits by watermark, and then by turn. It implements heap.Interface.
type splitQueue struct {
	splits []*activeSplit
	// place says which of a split's places is this queue's. That counts from 1, and is 0 for a split that is not in it.
	place int
}

func (q *splitQueue) first() *activeSplit { return q.splits[0] }

// put adds a split, or moves it to where it now belongs.
func (q *splitQueue) put(split *activeSplit) {
	if at := split.places[q.place]; at > 0 {
		heap.Fix(q, at-1)
	} else {
		heap.Push(q, split)
	}
}

func (q *splitQueue) remove(split *activeSplit) {
	if at := split.places[q.place]; at > 0 {
		heap.Remove(q, at-1)
	}
}

func (q *splitQueue) Len() int { return len(q.splits) }

func (q *splitQueue) Less(i, j int) bool {
	a, b := q.splits[i], q.splits[j]
	if a.Watermark != b.Watermark {
		return a.Watermark < b.Watermark
	}
	return a.turn < b.turn
}

func (q *splitQueue) Swap(i, j int) {
	q.splits[i], q.splits[j] = q.splits[j], q.splits[i]
	q.splits[i].places[q.place], q.splits[j].places[q.place] = i+1, j+1
}

func (q *splitQueue) Push(added any) {
	split := added.(*activeSplit)
	q.splits = append(q.splits, split)
	split.places[q.place] = len(q.splits)
}

func (q *splitQueue) Pop() any {
	last := len(q.splits) - 1
	split := q.splits[last]
	split.places[q.place], q.splits[last], q.splits = 0, nil, q.splits[:last]
	return split
}
