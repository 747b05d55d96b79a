package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const rescalesShown = 5

// ages says whether a time is followed by how long ago it was. Without that, a page changes only when its job does.
type ages bool

const withAges, withoutAges ages = true, false

// statusPage lays out a status, the most urgent first, since a short screen loses the end.
type statusPage struct {
	*jobStatus
	out  *page
	ages ages
	// bar allows a progress bar.
	bar bool
}

func (s *jobStatus) page(cmd *cobra.Command, ages ages) *page {
	out := newPage(cmd.OutOrStdout())
	p := statusPage{jobStatus: s, out: out, ages: ages, bar: out.screen != nil && screenOf(cmd.ErrOrStderr()) != nil}
	p.headline()
	out.gap()
	p.facts()
	p.failure()
	out.table(p.activityTable())
	out.table(p.rowsAmissTable())
	out.table(p.vertexTable())
	out.table(p.rescaleTable())
	return out
}

func (p statusPage) headline() {
	p.out.field("Job", fmt.Sprintf("%s (%s)", oneLine(p.Name), p.Jid))
	state := styledState(p.State)
	p.out.styledField("State", state.text, state.style)
	if p.Diagnosis != nil {
		p.out.styledField("Diagnosis", p.Diagnosis.Message, styleOfCause(p.Diagnosis.Cause).andBold())
	}
	switch missing := p.Unavailable; {
	case missing.Diagnosis != "" && missing.Diagnosis == missing.Activity:
		p.out.styledField("Diagnosis", "not available, nor are the live figures: "+missing.Diagnosis, wary)
	default:
		if missing.Diagnosis != "" {
			p.out.styledField("Diagnosis", "not available: "+missing.Diagnosis, wary)
		}
		if missing.Activity != "" {
			p.out.styledField("Live figures", "not available: "+missing.Activity, wary)
		}
	}
	if p.Activity == nil || p.Activity.Progress == nil || hasEnded(p.State) {
		return
	}
	text := progressFigures(*p.Activity.Progress)
	if p.bar {
		text = progressLine{input: p.Activity.Progress}.fitted(p.out.columns - labelWidth)
	}
	p.out.field("Input", text)
}

// isFault reports whether something is broken, rather than slow or short of something.
func isFault(cause api.DiagnosisCause) bool {
	return cause == api.DiagnosisCauseSINKBLOCKED || cause == api.DiagnosisCauseSOURCEBLOCKED || cause == api.DiagnosisCauseCHECKPOINTSFAILING
}

func styleOfCause(cause api.DiagnosisCause) style {
	switch {
	case cause == api.DiagnosisCauseOK:
		return good
	case cause == api.DiagnosisCauseENDED:
		return plain
	case isFault(cause):
		return bad
	}
	return wary
}

func (p statusPage) facts() {
	p.out.field("Scheduler", fmt.Sprintf("%s (%s)", p.SchedulerState, p.SchedulerMode))
	p.out.field("Submitted", p.moment(p.StartTime))
	if p.EndTime >= 0 {
		p.out.field("Ended", p.moment(p.EndTime))
	} else {
		p.out.field("Slots", fmt.Sprintf("%d granted; needs %d, can use %d", p.Slots.Granted, p.Slots.Sufficient, p.Slots.Desired))
	}
	if p.Waiting != nil && !p.diagnosed(*p.Waiting) {
		p.out.field("Waiting", *p.Waiting)
	}
	for _, vertex := range p.Vertices {
		if vertex.Blocked != nil {
			p.out.field("Blocked", vertex.Id+": "+*vertex.Blocked)
		}
		if vertex.Backlog != nil && !p.hasLiveBacklog(vertex.Id) {
			p.out.field("Backlog", fmt.Sprintf("%s: %d messages at the latest checkpoint", vertex.Id, *vertex.Backlog))
		}
	}
	p.out.field("Restarts", fmt.Sprintf("%d after a failure, %d to rescale", p.Restarts, p.Rescales))
	if p.checkpoints != nil {
		p.out.field("Checkpoint", p.latestCheckpoint())
	}
}

// diagnosed reports whether the diagnosis has said something already.
func (p statusPage) diagnosed(text string) bool {
	return p.Diagnosis != nil && strings.Contains(strings.ToLower(p.Diagnosis.Message), strings.ToLower(text))
}

func (p statusPage) hasLiveBacklog(id string) bool {
	return p.Activity != nil && slices.ContainsFunc(p.Activity.Vertices, func(vertex api.VertexActivity) bool {
		return vertex.Id == id && vertex.Backlog != nil
	})
}

// moment measures age by the gateway's clock, which this machine's may not match.
func (p statusPage) moment(millis int64) string {
	if !p.ages {
		return localTime(millis)
	}
	return fmt.Sprintf("%s (%s ago)", localTime(millis), span(max(0, p.Now-millis)))
}

func (p statusPage) latestCheckpoint() string {
	counts, latest := p.checkpoints.Counts, p.checkpoints.Latest.Completed
	text := "none"
	if latest != nil {
		text = fmt.Sprintf("%d at %s, %s, took %s",
			latest.Id, p.moment(latest.LatestAckTimestamp), byteSize(latest.StateSize), span(latest.EndToEndDuration))
	}
	if counts.Total > 0 {
		text += fmt.Sprintf("; %d completed, %d failed", counts.Completed, counts.Failed)
	}
	return text
}

func (p statusPage) failure() {
	switch {
	case p.Failure != nil:
		p.out.styledField("Failure", *p.Failure, bad)
	case p.exceptions != nil && len(p.exceptions.ExceptionHistory.Entries) > 0:
		latest := p.exceptions.ExceptionHistory.Entries[0]
		kind := latest.ExceptionName
		if latest.TaskName != nil {
			kind += " in " + *latest.TaskName
		}
		p.out.field("Last failure", fmt.Sprintf("%s at %s\n%s", kind, p.moment(latest.Timestamp), latest.Stacktrace))
	}
}

func (p statusPage) activityTable() table {
	t := table{
		headings: []string{"VERTEX", "IN/S", "OUT/S", "BUSY", "BACKPRESSURE", "WATERMARK", "BACKLOG"},
		numbers:  []string{"IN/S", "OUT/S", "BUSY", "BACKPRESSURE", "BACKLOG"},
	}
	if p.Activity == nil {
		return t
	}
	for _, vertex := range p.Activity.Vertices {
		watermark, backlog := noValue, noValue
		if vertex.Watermark != nil { // Event time is written as the job's own output has it.
			watermark = time.UnixMilli(*vertex.Watermark).UTC().Format(time.RFC3339)
		}
		if vertex.Backlog != nil {
			backlog = humanize.Comma(*vertex.Backlog)
		}
		t.row(vertex.Id, rate(vertex.InRate), rate(vertex.OutRate), shareOfTime(vertex.Busy, 0.9), shareOfTime(vertex.Backpressured, 0.5), watermark, backlog)
	}
	return t
}

func shareOfTime(share, high float64) styled {
	text := fmt.Sprintf("%.0f%%", share*100)
	if share >= high {
		return styled{text, wary}
	}
	return styled{text, plain}
}

// rowsAmissTable lists the vertices that have found any row amiss.
func (p statusPage) rowsAmissTable() table {
	t := table{headings: []string{"VERTEX", "LATE ROWS", "BAD ROWS", "FAR-FUTURE ROWS"}}
	t.numbers = t.headings[1:]
	for _, vertex := range p.Vertices {
		if vertex.Rows != (api.RowCounts{}) {
			t.row(vertex.Id, vertex.Rows.Late, vertex.Rows.Bad, vertex.Rows.Ahead)
		}
	}
	return t
}

func (p statusPage) vertexTable() table {
	t := table{headings: []string{"VERTEX", "CHAIN", "STATUS", "PARALLELISM", "TASKMANAGERS"}, spare: []string{"CHAIN"}}
	for _, vertex := range p.Vertices {
		taskManagers := slices.Compact(slices.Sorted(slices.Values(vertex.Taskmanagers)))
		t.row(vertex.Id, vertex.Chain, vertex.Status, vertex.Parallelism, len(taskManagers))
	}
	return t
}

func (p statusPage) rescaleTable() table {
	t := table{
		headings: []string{"DEPLOYMENT", "STARTED", "CAUSE", "PARALLELISM", "STATUS", "MODE", "PAUSE", "MOVED"},
		spare:    []string{"DEPLOYMENT", "MOVED", "MODE", "STARTED"},
	}
	if p.rescales == nil {
		return t
	}
	widest := func(byVertex map[string]int) int {
		return slices.Max(slices.AppendSeq([]int{0}, maps.Values(byVertex)))
	}
	oldestFirst := p.rescales.Rescales
	for _, rescale := range oldestFirst[max(0, len(oldestFirst)-rescalesShown):] {
		pause := noValue
		if rescale.Pause > 0 || (rescale.Live && rescale.Status == api.RescaleStatusCOMPLETED) {
			pause = span(rescale.Pause)
		}
		mode := "restart"
		if rescale.Live {
			mode = "live"
		} else if rescale.Cause == api.RescaleCauseINITIALSCHEDULE {
			mode = noValue
		}
		t.row(rescale.Deployment, localTime(rescale.StartTime), rescale.Cause,
			fmt.Sprintf("%d -> %d", widest(rescale.ParallelismBefore), widest(rescale.ParallelismAfter)), rescale.Status,
			mode, pause, byteSize(rescale.BytesMoved))
	}
	return t
}
