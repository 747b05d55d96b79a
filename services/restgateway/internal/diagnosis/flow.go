package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/api"
	"github.com/neap-stream/neap/internal/plan"
	"github.com/neap-stream/neap/internal/protocol"
)

// lately is how long after its last row a vertex still counts as having rows.
const lately = 10 * time.Second

// precedence has the causes that a trace can find, those that call most for action first.
var precedence = []api.DiagnosisCause{
	api.DiagnosisCauseCHECKPOINTSFAILING, api.DiagnosisCauseROWSBAD, api.DiagnosisCauseROWSLATE, api.DiagnosisCauseWATERMARKHELD,
	api.DiagnosisCauseAWAITINGCHECKPOINT, api.DiagnosisCauseROWSHELD, api.DiagnosisCauseNOINPUT,
}

// flow traces a silent sink back to where its rows stop.
type flow struct {
	Job
	activity map[string]protocol.VertexActivity
	// producers lists the vertices whose main output each vertex takes. The silence of a side output needs no explaining.
	producers map[*plan.Vertex][]*plan.Vertex
	// sources lists those that each vertex's rows come from that way.
	sources map[*plan.Vertex][]*plan.Vertex
	traced  map[*plan.Vertex]*api.Diagnosis
}

func newFlow(job Job, activity protocol.Activity) *flow {
	f := &flow{
		Job: job, activity: map[string]protocol.VertexActivity{}, traced: map[*plan.Vertex]*api.Diagnosis{},
		producers: map[*plan.Vertex][]*plan.Vertex{}, sources: map[*plan.Vertex][]*plan.Vertex{},
	}
	for _, vertex := range activity.Vertices {
		f.activity[vertex.ID] = vertex
	}
	for _, vertex := range job.Plan.Vertices {
		if vertex.Source != nil {
			f.sources[vertex] = []*plan.Vertex{vertex}
		} else if window := vertex.Window; window != nil && window.Size > 0 && !window.ProcessingTime {
			f.countCombined(vertex)
		}
		for _, consumer := range consumersOf(vertex.Main) {
			f.producers[consumer] = append(f.producers[consumer], vertex)
			for _, source := range f.sources[vertex] {
				if !slices.Contains(f.sources[consumer], source) {
					f.sources[consumer] = append(f.sources[consumer], source)
				}
			}
		}
	}
	return f
}

// countCombined has a window take rows when its producers give them. Those that are combined ahead of the shuffle reach it
// only at a barrier or when they are due, while late ones come at once, so its own figures would show none or only late ones.
func (f *flow) countCombined(window *plan.Vertex) {
	v := f.activity[window.ID]
	var given int64
	var rate float64
	for _, producer := range f.producers[window] {
		from := f.activity[producer.ID]
		given, rate, v.QuietIn = given+from.Out, rate+from.OutRate, min(v.QuietIn, from.QuietOut)
	}
	onTheirWay := max(0, given-v.In)
	v.In, v.SinceOut.In, v.InRate = v.In+onTheirWay, v.SinceOut.In+onTheirWay, max(v.InRate, rate)
	f.activity[window.ID] = v
}

func consumersOf(outlet *plan.Outlet) []*plan.Vertex {
	if outlet == nil {
		return nil
	}
	consumers := slices.Clone(outlet.Chained)
	for _, edge := range outlet.Out {
		consumers = append(consumers, edge.To.Head)
	}
	return consumers
}

func (f *flow) takes(vertex *plan.Vertex) bool {
	v := f.activity[vertex.ID]
	return v.In > 0 && v.QuietIn < lately
}

func (f *flow) gives(vertex *plan.Vertex) bool {
	v := f.activity[vertex.ID]
	return v.Out > v.Pending && v.QuietOut < lately
}

// stuck prefers the last vertex, since a sink holds up all before it.
func (f *flow) stuck() *api.Diagnosis {
	for _, vertex := range slices.Backward(f.Plan.Vertices) {
		switch stuck := f.activity[vertex.ID].Stuck; {
		case stuck < protocol.StuckAfter:
		case vertex.Sink != nil:
			return findingAt(vertex, api.DiagnosisCauseSINKBLOCKED,
				"%s is blocked: one write has lasted %s; check that what it writes to is taking rows", name(vertex), lasting(stuck))
		case vertex.Source != nil:
			return findingAt(vertex, api.DiagnosisCauseSOURCEBLOCKED,
				"%s is blocked: one read has lasted %s; check what it reads from", name(vertex), lasting(stuck))
		default:
			return findingAt(vertex, api.DiagnosisCauseROWSHELD,
				"%s has worked on the same rows for %s; a taskmanager started with --pprof shows where", name(vertex), lasting(stuck))
		}
	}
	return nil
}

// unmeasured applies only if the dispatcher has answered.
func (f *flow) unmeasured(inspectErr error) func() *api.Diagnosis {
	return func() *api.Diagnosis {
		measured := !slices.ContainsFunc(f.Plan.Vertices, func(vertex *plan.Vertex) bool { return f.activity[vertex.ID].ID == "" })
		switch {
		case measured || inspectErr != nil:
			return nil
		case f.Now.Sub(f.Schedule.RunningSince) < lately:
			return finding(api.DiagnosisCauseNOTRUNNING, "the job's tasks are starting")
		}
		return finding(api.DiagnosisCauseNOTRUNNING,
			"not all of the job's tasks have been heard from lately; if this lasts, check that its taskmanagers and a jobmaster are running and can reach NATS")
	}
}

// explain needs the activity of every vertex. While some output flows, a sink that is merely quiet is no fault.
func (f *flow) explain() *api.Diagnosis {
	var found *api.Diagnosis
	var flowing []*plan.Vertex
	for _, sink := range f.Plan.Vertices {
		switch {
		case sink.Sink == nil:
		case f.gives(sink):
			flowing = append(flowing, sink)
		default:
			found = f.weightier(found, f.trace(sink))
		}
	}
	// Rows that reach a sink by a side output say nothing for the main one.
	mainFlows := slices.ContainsFunc(flowing, func(sink *plan.Vertex) bool { return len(f.sources[sink]) > 0 })
	if found != nil && (!mainFlows || found.Cause != api.DiagnosisCauseROWSHELD && found.Cause != api.DiagnosisCauseNOINPUT) {
		if found.Cause != api.DiagnosisCauseROWSLATE && found.Cause != api.DiagnosisCauseROWSBAD {
			found.Message += f.losses()
		}
		return found
	}
	var rate float64
	for _, sink := range flowing {
		rate += f.activity[sink.ID].InRate
	}
	switch {
	case len(flowing) == 0:
		return finding(api.DiagnosisCauseROWSHELD, "no row has reached a sink lately%s", f.losses())
	case rate < 1:
		return finding(api.DiagnosisCauseOK, "output is flowing%s%s", f.lag(), f.losses())
	}
	return finding(api.DiagnosisCauseOK, "output is flowing, at %s a second%s%s", rows(int64(rate+0.5)), f.lag(), f.losses())
}

// lag is a clause on a backlog that waits for a chain with no time to spare, or empty.
func (f *flow) lag() string {
	var backlog int64
	for _, v := range f.activity {
		if v.Source != nil && v.Source.Backlog != nil && float64(*v.Source.Backlog) > v.InRate*lately.Seconds() {
			backlog += *v.Source.Backlog
		}
	}
	for _, chain := range slices.Backward(f.Plan.Chains) {
		if v := f.activity[chain.ID()]; backlog > 0 && v.Busy+v.Full >= 0.9 {
			return fmt.Sprintf("; %s wait to be read, and the chain of %s has no time to spare", rows(backlog), name(chain.Head))
		}
	}
	return ""
}

// losses is a clause on the vertex that has found most rows late, or empty.
func (f *flow) losses() (clause string) {
	var most int64
	for _, vertex := range f.Plan.Vertices {
		if late := f.activity[vertex.ID].Late; late > most {
			most, clause = late, fmt.Sprintf("; %s has found %s late", name(vertex), rows(late))
		}
	}
	return clause
}

func (f *flow) weightier(a, b *api.Diagnosis) *api.Diagnosis {
	if a == nil || b != nil && f.rank(b) < f.rank(a) {
		return b
	}
	return a
}

// rank puts last a source that has ended, since no more is expected of it.
func (f *flow) rank(found *api.Diagnosis) int {
	if found.Cause == api.DiagnosisCauseNOINPUT && f.activity[*found.Vertex].Ended {
		return len(precedence)
	}
	return slices.Index(precedence, found.Cause)
}

// trace says why a vertex gives no rows. It returns nil if it does, or they are only on their way.
func (f *flow) trace(vertex *plan.Vertex) *api.Diagnosis {
	if found, done := f.traced[vertex]; done || f.gives(vertex) {
		return found
	}
	found := f.weightier(f.dropping(vertex), f.watermarkHeld(vertex))
	var upstream *api.Diagnosis
	for _, producer := range f.producers[vertex] {
		upstream = f.weightier(upstream, f.trace(producer))
	}
	switch pending := f.activity[vertex.ID].Pending; {
	case pending > 0:
		found = f.awaitingCheckpoint(vertex, pending)
	case vertex.Source != nil:
		found = f.weightier(found, f.noInput(vertex))
	case f.takes(vertex) && vertex.Sink == nil:
		held := f.holding(vertex)
		if vertex.Join != nil && upstream != nil {
			held.Message += "; " + upstream.Message
		}
		found = f.weightier(found, f.weightier(held, upstream))
	default:
		found = f.weightier(found, upstream)
		if found != nil && found.Cause == api.DiagnosisCauseNOINPUT && f.hasOpenWindows(vertex) {
			found = new(*found)
			found.Message += fmt.Sprintf(", and %s keeps its last windows open until newer rows move event time on", name(vertex))
		}
	}
	f.traced[vertex] = found
	return found
}

func (f *flow) hasOpenWindows(vertex *plan.Vertex) bool {
	v := f.activity[vertex.ID]
	return vertex.Window != nil && waitsForEventTime(vertex) && v.In > v.Late && !v.Ended
}
