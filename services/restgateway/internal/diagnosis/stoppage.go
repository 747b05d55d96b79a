package diagnosis

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
)

// dropping applies if most of a vertex's rows are late or bad, either lately or since it last gave one.
func (f *flow) dropping(vertex *plan.Vertex) *api.Diagnosis {
	v := f.activity[vertex.ID]
	most := func(count int64, rate float64) bool {
		return count > 0 && (2*count >= v.SinceOut.In || rate > 0 && 2*rate >= v.InRate)
	}
	share := func(count int64) string {
		return fmt.Sprintf("%s of its last %s", humanize.Comma(count), rows(v.SinceOut.In))
	}
	var since string
	if !f.takes(vertex) {
		since = ", and has had no row for " + lasting(v.QuietIn)
	}
	switch {
	case most(v.SinceOut.Bad, v.BadRate):
		remedy := fmt.Sprintf("to see why, set its on-error to route and give %s.errors a sink", vertex.ID)
		if len(consumersOf(vertex.Errors)) > 0 {
			remedy = fmt.Sprintf("%s.errors has them, each with its cause", vertex.ID)
		}
		return findingAt(vertex, api.DiagnosisCauseROWSBAD, "%s has passed over %s as bad%s; %s", name(vertex), share(v.SinceOut.Bad), since, remedy)
	case most(v.SinceOut.Late, v.LateRate):
		var at string
		if v.Watermark != nil {
			at = ", since event time is already at " + eventTime(*v.Watermark)
		}
		return findingAt(vertex, api.DiagnosisCauseROWSLATE,
			"%s has dropped %s as late%s%s; raise max-delay under the source's event-time, or look for rows dated ahead of their time",
			name(vertex), share(v.SinceOut.Late), at, since)
	}
	return nil
}

// noInput returns nil for a source that is kept from reading, whose input may well have rows.
func (f *flow) noInput(source *plan.Vertex) *api.Diagnosis {
	v := f.activity[source.ID]
	switch {
	case v.Ended:
		return findingAt(source, api.DiagnosisCauseNOINPUT, "%s has read all its input", name(source))
	case v.Backpressured > 0.5:
		return nil
	case v.Source != nil && v.Source.Rate > 0 && v.Source.Rate*v.QuietIn.Seconds() < 1 && v.In > 0:
		return findingAt(source, api.DiagnosisCauseNOINPUT, "%s has read no row for %s, and its rate allows none yet", name(source), lasting(v.QuietIn))
	case source.Source.File != nil:
		return findingAt(source, api.DiagnosisCauseNOINPUT, "%s has found no new row at %s for %s", name(source), source.Source.File.Path, lasting(v.QuietIn))
	}
	return findingAt(source, api.DiagnosisCauseNOINPUT, "%s has read no row for %s", name(source), lasting(v.QuietIn))
}

// holding is for an operator that takes rows and gives none.
func (f *flow) holding(vertex *plan.Vertex) *api.Diagnosis {
	v := f.activity[vertex.ID]
	var why string
	switch window := vertex.Window; {
	case window != nil && window.Global != nil:
		why = "its trigger has not fired"
	case window != nil && window.Gap > 0:
		why = "no session has been quiet for " + (time.Duration(window.Gap) * time.Millisecond).String()
	case window != nil && window.ProcessingTime:
		why = "its next window closes at " + eventTime(nextEnd(window, f.Now.UnixMilli()))
	case window != nil && v.Watermark != nil:
		why = fmt.Sprintf("event time is at %s, and no window closes before %s", eventTime(*v.Watermark), eventTime(nextEnd(window, *v.Watermark)))
	case window != nil, vertex.Aggregate != nil:
		why = "it waits for event time to pass them"
	case vertex.Transform != nil:
		why = "none meets its where"
	case vertex.Dedupe != nil:
		why = "all were duplicates"
	case vertex.Join != nil:
		why = "none has a match on its other input"
	case vertex.Lookup != nil:
		why = "none has a match in its table"
	default:
		why = "its function has emitted nothing"
	}
	return findingAt(vertex, api.DiagnosisCauseROWSHELD, "%s has taken %s in %s and given none: %s", name(vertex), rows(v.SinceOut.In), lasting(v.QuietOut), why)
}
