package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

func newStatusView(cmd *cobra.Command, asJSON bool) statusView {
	if screen := screenOf(cmd.OutOrStdout()); screen != nil && !asJSON && inForeground(screen.file) {
		return &redrawnView{cmd: cmd, screen: screen}
	}
	return &appendedView{cmd: cmd, asJSON: asJSON, notices: outageNotices{cmd: cmd}}
}

// redrawnView takes the whole terminal. It then gives back what was there, with the last status below.
type redrawnView struct {
	cmd     *cobra.Command
	screen  *screen
	entered bool
	// last is nil until the gateway has answered.
	last *jobStatus
}

func (v *redrawnView) show(status *jobStatus) error {
	if v.last = status; hasEnded(status.State) {
		return nil // It is printed on closing.
	}
	return v.draw(newPage(v.screen))
}

func (v *redrawnView) outage(err error) error {
	notice := newPage(v.screen)
	notice.paragraph("Trying again: "+err.Error(), bad.andBold())
	if v.last != nil {
		notice.paragraph("The last status follows. The gateway of 'neap run' ends with its job.", plain)
	}
	notice.gap()
	return v.draw(notice)
}

// draw puts the last status below what a page already has.
func (v *redrawnView) draw(out *page) error {
	if !v.entered {
		v.entered = true
		if err := v.screen.draw(enterFullScreen); err != nil {
			return err
		}
	}
	foot := "Ctrl-C stops watching."
	if v.last != nil {
		out.lines = append(out.lines, v.last.page(v.cmd, withAges).lines...)
		foot = "As of " + time.UnixMilli(v.last.Now).Format(time.TimeOnly) + ". " + foot
	}
	_, rows := v.screen.size()
	if hidden := len(out.lines) - (rows - 1); hidden > 0 {
		out.lines = out.lines[:rows-1]
		foot = counted(hidden, "more line does", "more lines do") + " not fit. " + foot
	} else if hidden < 0 {
		out.gap()
	}
	return v.screen.fill(append(out.lines, out.paint(foot, faint)))
}

func (v *redrawnView) close() error {
	if v.entered {
		if err := v.screen.draw(leaveFullScreen); err != nil {
			return err
		}
	}
	if v.last == nil {
		return nil
	}
	return v.last.page(v.cmd, withAges).print()
}

// appendedView prints a status whenever more than the clock has moved.
type appendedView struct {
	cmd     *cobra.Command
	asJSON  bool
	notices outageNotices
	// last is what was printed last, without the clock.
	last string
}

func (v *appendedView) show(status *jobStatus) error {
	v.notices.ended()
	if v.asJSON {
		timeless, err := json.Marshal(status.withoutClock())
		if err != nil || string(timeless) == v.last {
			return err
		}
		v.last = string(timeless)
		return newJSONEncoder(v.cmd.OutOrStdout()).Encode(status)
	}
	out := status.page(v.cmd, withoutAges)
	if out.String() == v.last {
		return nil
	}
	v.last = out.String()
	out.lines = slices.Concat([]string{fmt.Sprintf("--- %s ---", localTime(status.Now))}, out.lines, []string{""})
	return out.print()
}

func (v *appendedView) outage(err error) error {
	v.notices.began(err)
	return nil
}

func (*appendedView) close() error { return nil }

// withoutClock zeroes, in a copy, the fields that change with time alone.
func (s *jobStatus) withoutClock() jobStatus {
	timeless, job := *s, *s.JobDetail
	job.Now, job.Duration, job.Vertices = 0, 0, slices.Clone(job.Vertices)
	for i := range job.Vertices {
		job.Vertices[i].Duration = 0
	}
	timeless.JobDetail = &job
	if s.Activity != nil {
		timeless.Activity = &api.Activity{Vertices: s.Activity.Vertices, Progress: s.Activity.Progress}
	}
	return timeless
}
