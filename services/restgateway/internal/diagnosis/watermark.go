package diagnosis

import (
	"cmp"
	"fmt"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

const (
	// silentAfter is how long a split must have had no row to be called idle.
	silentAfter = 3 * time.Second
	// farBehind is how far the others must have come for one to be blamed when they are silent too.
	farBehind = time.Minute
)

func waitsForEventTime(vertex *plan.Vertex) bool {
	switch {
	case vertex.Window != nil:
		return vertex.Window.Global == nil && !vertex.Window.ProcessingTime
	case vertex.Aggregate != nil:
		return vertex.Aggregate.Over > 0
	case vertex.Join != nil:
		return vertex.Join.Left
	}
	return vertex.Process != nil && vertex.Keyed && vertex.Timed
}

// nextEnd returns the end of the first tumbling or hopping window that a watermark has not closed.
func nextEnd(window *plan.Window, watermark int64) int64 {
	past := ((watermark+1-window.Offset-window.Size)%window.Slide + window.Slide) % window.Slide
	return watermark + 1 - past + window.Slide
}

// watermarkHeld applies if a vertex waits for event time, and would get on but for a split that has no rows.
func (f *flow) watermarkHeld(vertex *plan.Vertex) *api.Diagnosis {
	if !waitsForEventTime(vertex) {
		return nil
	}
	var source *plan.Vertex
	var laggard *protocol.Laggard
	var furthest *int64
	othersRead := false
	for _, candidate := range f.sources[vertex] {
		v := f.activity[candidate.ID]
		if v.Source == nil {
			continue
		}
		if v.Source.Laggard.Behind(laggard) {
			source, laggard = candidate, v.Source.Laggard
		}
		if v.Source.Furthest != nil && (furthest == nil || *v.Source.Furthest > *furthest) {
			furthest = v.Source.Furthest
		}
		othersRead = othersRead || v.In > 0 && v.QuietIn < silentAfter/2
	}
	if laggard == nil || laggard.Silent < silentAfter || furthest == nil || !holdsBack(vertex, laggard.Watermark, *furthest, othersRead) {
		return nil
	}

	idle := fmt.Sprintf("idle split %q of %s, which has had no row for %s", laggard.Split, name(source), lasting(laggard.Silent))
	if laggard.Split == "" {
		idle = fmt.Sprintf("idle %s, which has found nothing new for %s", name(source), lasting(laggard.Silent))
	}
	at := "at its start"
	if laggard.Watermark != nil {
		at = "at " + eventTime(*laggard.Watermark)
	}
	remedy := "set idle-timeout under its event-time, so that time moves on without it"
	if timeout := source.Source.IdleTimeout; timeout > 0 {
		remedy = fmt.Sprintf("time moves on without it after the idle-timeout of %s", timeout)
	}
	return findingAt(source, api.DiagnosisCauseWATERMARKHELD, "the watermark of %s is held %s by %s, while others have reached %s; %s",
		name(vertex), at, idle, eventTime(*furthest), remedy)
}

// holdsBack reports whether a vertex would have more to give at the furthest watermark than at the one held.
func holdsBack(vertex *plan.Vertex, held *int64, furthest int64, othersRead bool) bool {
	window := cmp.Or(vertex.Window, &plan.Window{})
	switch {
	case held == nil:
		return true
	case window.Slide > 0:
		return nextEnd(window, furthest) > nextEnd(window, *held)
	}
	return furthest > *held && othersRead || furthest-*held >= cmp.Or(window.Gap, farBehind.Milliseconds())
}
