package sim

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// sample sends the tasks' figures each second, for as long as they run. Their load is drawn, and now and then extreme.
func (e *execution) sample(began time.Time, last protocol.Sample) {
	w := e.w
	if !e.running() || e.ended {
		return
	}
	sample := protocol.Sample{
		Run: e.status.Run, Number: e.status.Number, TaskManager: e.id, Elapsed: e.clock.read(w.now).Sub(began),
		SlotBudget: w.budgets[e.id] / int64(e.slots), Blocked: e.blocked,
	}
	for i, chain := range planOf(e.deployment.Graph).Chains {
		slots := e.deployment.Layout.Chains[i].Slots
		sample.TaskCount += len(slots)
		for subtask := range slots {
			if !e.hosts(i, subtask) {
				continue
			}
			task, rows := protocol.TaskSample{Subtask: subtask}, pick[int64](w, 0, 2, 1000)
			if at := len(sample.Tasks); at < len(last.Tasks) {
				task.Busy, rows = last.Tasks[at].Busy, rows+last.Tasks[at].Vertices[0].In
			}
			task.Busy += (sample.Elapsed - last.Elapsed) * time.Duration(pick(w, 0, 1, 4)) / 4
			for _, vertex := range chain.Vertices {
				task.Vertices = append(task.Vertices, protocol.VertexSample{ID: vertex.ID, Tally: protocol.Tally{In: rows, Out: rows}})
			}
			if i == sourceChain {
				task.Source = &protocol.SourceSample{Readers: 1, Backlog: new(pick[int64](w, 0, 5000))}
			}
			sample.Tasks = append(sample.Tasks, task)
		}
	}
	if sample.Elapsed > 0 && w.options.Flaw != LostSamples {
		w.bus.publish(e.process, protocol.ToDispatchers, machine.Received{Message: sample})
	}
	e.after(protocol.SampleInterval, func() { e.sample(began, sample) })
}

// query asks once. Its answer, if one comes, has been through the wire format, which refuses a figure that is no number.
func query[Answer protocol.Message](c *client, question protocol.Message, answered func(Answer)) {
	replyTo := protocol.Subject("inbox." + c.newID(1))
	c.queries[replyTo] = func(message protocol.Message) {
		if answer, ok := c.w.bus.throughWire(message).(Answer); ok {
			answered(answer)
		}
	}
	c.w.bus.publish(nil, protocol.ToDispatchers, machine.Received{Message: question, ReplyTo: replyTo})
}

// look checks what must hold of any answer, whatever has become of the samples.
func (c *client) look() {
	w := c.w
	query(c, protocol.AskAdvice{}, func(advice protocol.Advice) {
		for _, j := range advice.Jobs {
			if j.Reason == "" || j.Slots < 0 || j.Slots > 2*groupCount {
				w.violate(SoundFigures, "the advice is %+v", j)
			}
			if len(j.Chains) > 0 {
				w.reach("advice from measurements")
			}
		}
	})
	for _, j := range w.ledger.oldestFirst {
		if j.row == nil {
			continue
		}
		query(c, protocol.Inspect{Run: j.row.Run, Span: time.Minute}, func(activity protocol.Activity) {
			for _, v := range activity.Vertices {
				if v.InRate < 0 || v.OutRate < 0 || v.Busy < 0 || v.Busy > 1 {
					w.violate(SoundFigures, "job %s has the activity %+v", j.id, v)
				}
			}
		})
	}
}

// checkFigures demands that the dispatcher shows a cluster at rest as it is.
func (w *world) checkFigures(shares []share) error {
	if !w.usesSamples {
		return nil
	}
	var advice *protocol.Advice
	query(w.client, protocol.AskAdvice{}, func(answer protocol.Advice) { advice = &answer })
	activities := make([]protocol.Activity, len(shares))
	for i, s := range shares {
		query(w.client, protocol.Inspect{Run: s.row.Run}, func(answer protocol.Activity) { activities[i] = answer })
	}
	if w.runUntil(w.now + 20*time.Millisecond); advice == nil {
		return errors.New("no dispatcher gives advice")
	}
	if len(advice.Jobs) != len(shares) {
		return fmt.Errorf("%d jobs go on, but the advice is %+v", len(shares), *advice)
	}
	for i, s := range shares {
		if s.slots == 0 {
			continue
		}
		for _, chain := range s.schedule.Layout.Chains {
			shown := func(v protocol.VertexActivity) bool {
				return v.ID == chain.Chain && len(v.Subtasks) == len(chain.Slots)
			}
			if !slices.ContainsFunc(activities[i].Vertices, shown) {
				return fmt.Errorf("the activity of job %s lacks the %d subtasks of %s", s.id, len(chain.Slots), chain.Chain)
			}
		}
		w.reach("activity shown")
	}
	return nil
}
