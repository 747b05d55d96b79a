package sim

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
)

// padded matches the ids of jobs and operations, which are small numbers.
var padded = regexp.MustCompile(`0{29}([0-9a-f]{3})`)

func shorten(line string) string { return padded.ReplaceAllString(line, "#$1") }

// describe says what a message is about and what it states, less the versions that change with every heartbeat.
func describe(message protocol.Message) (topic, content string) {
	switch m := message.(type) {
	case protocol.Announcement:
		return "announcement", fmt.Sprintf("slots=%d functions=%q runs=%d%s", m.Slots, m.Functions, len(m.Runs), mark(m.Draining, "draining"))
	case protocol.Assignment:
		content = fmt.Sprintf("on=%s slots=%s%s%s", m.JobMaster, slotNames(m.Slots), mark(!m.Granted, "ungranted"), mark(m.Cancel, "cancel"))
		content += functionNames("for", m.Coverage.Functions) + mark(m.Coverage.Unmet, "unmet")
		content += functionNames("next", m.Upgrade.Functions) + mark(m.Upgrade.Unmet, "unmet")
		if m.Operation != nil {
			content += fmt.Sprintf(" %s=%s", m.Operation.Kind, m.Operation.Trigger)
		}
		return "assignment " + string(m.Run.Job), content
	case protocol.Demand:
		content = fmt.Sprintf("wants=%d..%d uses=%s", m.Min, m.Max, slotNames(m.Used))
		content += functionNames("needs", m.Functions) + functionNames("next", m.UpgradeFunctions)
		if m.Completion != nil {
			content += " completed=" + string(m.Completion.Trigger)
		}
		if m.Result != nil {
			content += " " + string(m.Result.Status)
		}
		return "demand " + string(m.Run.Job), content
	case protocol.Directive:
		content = fmt.Sprintf("deployment=%d barrier=%d stored=%d%s%s", m.Number,
			m.Barrier.Checkpoint, m.Stored, mark(m.Barrier.Halt, "halt"), mark(m.Barrier.Drain, "drain"))
		content += mark(m.Barrier.Warming, "warming") + mark(m.Barrier.Cut != 0, "cut") + mark(!m.Execute, "stop")
		if m.Move != nil {
			content += fmt.Sprintf(" move=%d", m.Move.Number)
		}
		return "directive " + string(m.Run.Job), content
	case protocol.Report:
		content = fmt.Sprintf("deployment=%d %s committed=%d%s", m.Number, m.Phase, m.Committed, mark(m.Exhausted, "exhausted"))
		if m.Ack != nil {
			content += fmt.Sprintf(" ack=%d%s", m.Ack.Checkpoint, mark(m.Ack.Part == nil, "declined"))
		}
		content += lostNames(m.Lost) + mark(len(m.Blocked) > 0, "blocked") + mark(m.Needed > 0, fmt.Sprint("needs=", m.Needed))
		if s := m.Standby; s != nil {
			content += fmt.Sprintf(" standby=%d %s warm=%d%s", s.Number, s.Phase, s.Warm, lostNames(s.Lost))
		}
		return "report " + string(m.Run.Job), content
	case protocol.Sample:
		return "sample " + string(m.Run.Job), fmt.Sprintf("deployment=%d%s", m.Number, mark(m.Blocked, "blocked"))
	case protocol.Activity:
		return "activity", fmt.Sprintf("vertices=%d", len(m.Vertices))
	default:
		return strings.ToLower(strings.TrimPrefix(fmt.Sprintf("%T", m), "protocol.")), fmt.Sprintf("%+v", m)
	}
}

func mark(set bool, word string) string {
	if set {
		return " " + word
	}
	return ""
}

func functionNames(label string, functions []string) string {
	return mark(len(functions) > 0, fmt.Sprintf("%s=%q", label, functions))
}

func lostNames(lost []protocol.TaskManagerID) string {
	return mark(len(lost) > 0, fmt.Sprintf("lost=%s", lost))
}

func slotNames(slots []protocol.Slot) string {
	names := make([]string, len(slots))
	for i, slot := range slots {
		names[i] = fmt.Sprintf("%s/%d", slot.TaskManager, slot.Index)
	}
	return "[" + strings.Join(names, " ") + "]"
}
