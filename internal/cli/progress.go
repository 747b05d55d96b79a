package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/api"
)

const (
	// progressInterval also passes before the first line, so that a quick command shows none.
	progressInterval = 500 * time.Millisecond
	// progressTimeout keeps an absent dispatcher from holding up the line.
	progressTimeout = 2 * time.Second
	widestBar       = 40
	narrowestBar    = 12
)

// progressLine is what a wait looks like at one moment. The zero value shows nothing.
type progressLine struct {
	label string
	// input is nil unless the job's input is bounded.
	input *api.InputProgress
}

// showProgress keeps a line below the output until the command is interrupted or stop is called, which erases it.
// It does nothing, and never calls read, unless standard error is a terminal.
func showProgress(cmd *cobra.Command, read func(context.Context) progressLine) (stop func()) {
	screen := screenOf(cmd.ErrOrStderr())
	if screen == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(cmd.Context())
	erased := make(chan struct{})
	go func() {
		defer close(erased)
		defer screen.setFooter("")
		for pause(ctx, progressInterval) {
			limited, cancel := context.WithTimeout(ctx, progressTimeout)
			line := read(limited)
			cancel()
			columns, _ := screen.size()
			screen.setFooter(line.fitted(columns - footerMargin))
		}
	}()
	return func() {
		cancel()
		<-erased
	}
}

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}

// inputProgress returns nil if the input is not bounded, or if that cannot be learnt now.
func inputProgress(ctx context.Context, client *api.ClientWithResponses, id api.JobId) *api.InputProgress {
	activity, err := readActivity(ctx, client, id)
	if err != nil {
		return nil
	}
	return activity.Progress
}

// fitted keeps the figures if it cannot keep all, and the bar's length steady as they change.
func (l progressLine) fitted(columns int) string {
	if l.input == nil {
		return l.label
	}
	const roomForFigures = len(" 100% read, 59m59s left")
	room := columns - roomForFigures
	if room < narrowestBar {
		return progressFigures(*l.input)
	}
	var label string
	if spare := room - narrowestBar - 1; l.label != "" && spare > 0 {
		label = shortened(oneLine(l.label), spare) + " "
	}
	return label + progressBar(l.input.Done, min(room-widthOf(label), widestBar)) + " " + progressFigures(*l.input)
}

func progressBar(done float64, columns int) string {
	inner := columns - len("[]")
	filled := strings.Repeat("=", int(min(max(done, 0), 1)*float64(inner)))
	if len(filled) < inner {
		filled += ">"
	}
	return fmt.Sprintf("[%-*s]", inner, filled)
}

// progressFigures rounds the share down and the time up, so that neither claims the end early.
func progressFigures(input api.InputProgress) string {
	const slack = 1e-9 // Without it, 0.29 is 28%.
	text := fmt.Sprintf("%d%% read", int(min(max(input.Done, 0), 1)*100+slack))
	if input.Remaining != nil && *input.Remaining > 0 {
		text += ", " + span((*input.Remaining+999)/1000*1000) + " left"
	}
	return text
}
