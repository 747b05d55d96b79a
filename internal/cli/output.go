package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/neap-stream/neap/internal/api"
)

// newJSONEncoder writes a document on each line. Go's own escapes leave out the 8-bit and the bidi controls.
func newJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(escapingWriter{w})
	encoder.SetEscapeHTML(false)
	return encoder
}

func printJSON(w io.Writer, document any) error {
	encoder := newJSONEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

func styledState(state api.JobStatus) styled {
	switch state {
	case api.JobStatusRUNNING:
		return styled{string(state), good}
	case api.JobStatusFAILING, api.JobStatusFAILED:
		return styled{string(state), bad}
	case api.JobStatusFINISHED, api.JobStatusCANCELED:
		return styled{string(state), plain}
	}
	return styled{string(state), wary}
}

// rate gives records a second in three digits, and never shows a trickle as none.
func rate(perSecond float64) string {
	const step = 1000
	if perSecond > 0 && perSecond < 0.01 {
		return "<0.01"
	}
	units := []string{"", "k", "M", "G"}
	for ; perSecond >= step-0.5 && len(units) > 1; units = units[1:] {
		perSecond /= step
	}
	decimals := 0
	switch {
	case perSecond < 10:
		decimals = 2
	case perSecond < 100:
		decimals = 1
	}
	scale := math.Pow10(decimals)
	return humanize.Ftoa(math.Round(perSecond*scale)/scale) + units[0]
}

// reasonOf is an error without the lines of advice that follow it, or empty for none.
func reasonOf(err error) string {
	if err == nil {
		return ""
	}
	reason, _, _ := strings.Cut(err.Error(), "\n")
	return reason
}

// localTime formats epoch milliseconds.
func localTime(millis int64) string { return time.UnixMilli(millis).Format(time.DateTime) }

// span formats milliseconds with no more precision than a reader wants.
func span(millis int64) string {
	d := time.Duration(millis) * time.Millisecond
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
	case d >= time.Minute:
		d = d.Round(time.Second)
	case d >= time.Second:
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}

func byteSize(bytes int64) string {
	const step, prefixes = 1024, "KMGTPE"
	if bytes < step {
		return fmt.Sprintf("%d B", bytes)
	}
	size, prefix := float64(bytes)/step, 0
	for ; size >= step; prefix++ {
		size /= step
	}
	return fmt.Sprintf("%.1f %ciB", size, prefixes[prefix])
}

// counted gives "1 slot" or "2 slots".
func counted(count int, one, many string) string {
	if count == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", count, many)
}
