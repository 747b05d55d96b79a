package sim

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

const resendEvery = time.Second

// client is the users and their gateways. It repeats each request until it has a verdict.
type client struct {
	w *world
	// waiting holds the requests with no verdict, by their reply subject.
	waiting map[protocol.Subject]func(protocol.Verdict)
	// queries holds the questions that are asked only once.
	queries map[protocol.Subject]func(protocol.Message)
	// made counts the ids given out.
	made int
}

func newClient(w *world) *client {
	return &client{w: w, waiting: map[protocol.Subject]func(protocol.Verdict){}, queries: map[protocol.Subject]func(protocol.Message){}}
}

func (c *client) newID(digits int) string {
	c.made++
	return fmt.Sprintf("%0*x", digits, c.made)
}

func (c *client) request(what string, message protocol.Message, answered func(protocol.Verdict)) {
	replyTo := protocol.Subject("inbox." + c.newID(1))
	c.w.trace("client", "asks (%s): %s", replyTo, what)
	c.waiting[replyTo] = answered
	var send func()
	send = func() {
		if c.waiting[replyTo] != nil {
			c.w.bus.publish(nil, protocol.ToDispatchers, machine.Received{Message: message, ReplyTo: replyTo})
			c.w.after(resendEvery, send)
		}
	}
	send()
}

func (c *client) hear(replyTo protocol.Subject, message protocol.Message) {
	if answered := c.queries[replyTo]; answered != nil {
		delete(c.queries, replyTo)
		answered(message)
	}
	verdict, _ := message.(protocol.Verdict)
	if answered := c.waiting[replyTo]; answered != nil && verdict.Outcome != protocol.Unavailable {
		delete(c.waiting, replyTo)
		answered(verdict)
	}
}

// plan spreads the submissions and the commands over the storm.
func (c *client) plan() {
	w := c.w
	submissions := w.count(1, 3)
	switch {
	case w.chance(0.12): // An application has its cluster to itself, and is never forgotten.
		submissions, w.retention = 0, 0
		c.planOwnJob(true)
	case w.chance(0.08):
		submissions--
		c.planOwnJob(false)
	}
	for i := range submissions {
		w.after(w.between(0, time.Duration(1+5*i)*time.Second), func() { c.submit(c.newJob(c.drawDesign(), newOutput(w), "")) })
	}
	for range w.count(0, 5) {
		w.after(w.between(3*time.Second, stormLength), func() { c.command(pick(w, w.ledger.oldestFirst...)) })
	}
	for at := time.Second; at < stormLength; at += time.Second {
		if w.after(at, c.resumeEnded); w.usesSamples && w.chance(0.3) {
			w.after(at, c.look)
		}
	}
}

func (c *client) drawDesign() design {
	w := c.w
	return design{
		name: submitted, records: pick(w, 0, 0, 20), bounds: c.drawBounds(), keeps: w.chance(0.4), needs: w.drawProgram(),
		restarts: w.chance(0.25), apart: w.chance(0.12), unhurried: w.chance(0.15),
	}
}

// command often has another, or an incident, close behind it. Left to chance, the two would seldom meet.
func (c *client) command(j *job) {
	w := c.w
	pick(w, c.cancel, c.resubmit, c.require, c.require, c.checkpoint, c.savepoint, c.stop, c.upgrade, c.upgrade, c.upgrade, c.stray)(j)
	soon := func() time.Duration { return w.between(0, pick(w, 20*time.Millisecond, 2*time.Second)) }
	if w.chance(0.5) {
		w.duringStorm(soon(), func() { c.command(j) })
	}
	if w.chance(0.3) {
		w.duringStorm(soon(), w.incident)
	}
}

func (c *client) drawBounds() protocol.Bounds {
	return pick(c.w, protocol.Bounds{}, protocol.Bounds{}, protocol.Bounds{Min: 1, Max: 2}, protocol.Bounds{Min: 3, Max: 4})
}

// expect checks a verdict. kept says whether what it accepts is stored, and mayRefuse whether it has a reason not to.
func (c *client) expect(verdict protocol.Verdict, what string, kept, mayRefuse bool) {
	switch accepted := verdict.Outcome == protocol.Accepted; {
	case accepted && !kept:
		c.w.violate(NothingLost, "%q is acknowledged, but not stored", what)
	case !accepted && !mayRefuse:
		c.w.violate(RightAnswers, "%q is refused: %+v", what, verdict)
	}
}

func (c *client) newJob(d design, out *output, from string) *job {
	l := c.w.ledger
	j := &job{
		id: protocol.JobID(c.newID(32)), design: d, output: out, from: from, rowsBefore: out.rows, layouts: map[protocol.DeploymentID]protocol.Layout{},
		cutInto: map[protocol.DeploymentID]protocol.DeploymentID{}, cuts: map[protocol.DeploymentID]protocol.CheckpointID{},
		writtenBy: map[protocol.CheckpointID]string{}, wantsApart: d.apart,
	}
	j.design.apart = d.apart && c.w.options.Flaw != IgnoredGroups
	l.jobs[j.id], l.oldestFirst = j, append(l.oldestFirst, j)
	return j
}

// submit sometimes goes through two gateways, each with a token of its own.
func (c *client) submit(j *job) {
	for range pick(c.w, 1, 1, 2) {
		c.resubmit(j)
	}
}

func (c *client) resubmit(j *job) {
	submit := protocol.Submit{Job: j.id, Token: c.newID(12), Graph: j.design.graph(), From: j.from}
	if j.drops {
		submit.DropState = []string{countVertex}
	}
	what := fmt.Sprintf("submit job %s as %+v %s", j.id, j.design, j.from)
	c.request(what, submit, func(verdict protocol.Verdict) {
		changed := j.ended() || slices.ContainsFunc(j.operations, func(o *operation) bool { return o.Kind == protocol.UpgradeJob })
		c.expect(verdict, what, j.row != nil, changed && j.row != nil && j.row.Run.Token != submit.Token)
	})
}

// resumeEnded carries a job on under a new id, from the savepoint that stopped it or from the checkpoints that it left.
func (c *client) resumeEnded() {
	for _, j := range c.w.ledger.oldestFirst {
		if j.resumed || j.result() == nil {
			continue
		}
		var from string
		if i := slices.IndexFunc(j.operations, func(o *operation) bool { return o.Kind == protocol.StopJob && o.succeeded() }); i >= 0 {
			from = j.operations[i].completion.Savepoint
			c.w.reach("resumed from a savepoint")
			c.resumeAmiss(j, from)
		} else if j.keepsFiles() && !j.damaged && j.row.Clean && j.output.rows > j.rowsBefore {
			from = j.row.CheckpointDir
			c.w.reach("resumed from a checkpoint folder")
		} else {
			continue
		}
		j.resumed = true
		next := j.design
		next.bounds = c.drawBounds()
		successor := c.newJob(next, j.output, from)
		successor.drops = c.w.chance(0.25)
		c.submit(successor)
	}
}

func (c *client) cancel(j *job) {
	j.cancelSent = true
	what, early := "cancel job "+string(j.id), j.row == nil
	c.request(what, protocol.Cancel{Job: j.id}, func(verdict protocol.Verdict) {
		c.expect(verdict, what, j.row != nil && (j.row.CancelRequested || j.ended()), early || j.ended())
	})
}

func (c *client) require(j *job) {
	draw := func() protocol.Bounds {
		least := c.w.count(1, 3)
		return protocol.Bounds{Min: least, Max: c.w.count(least, groupCount)}
	}
	chains := map[string]protocol.Bounds{sourceVertex: draw(), countVertex: draw()}
	what, early := fmt.Sprintf("require %v of job %s", chains, j.id), j.row == nil
	c.request(what, protocol.Require{Job: j.id, Chains: chains}, func(verdict protocol.Verdict) {
		kept := slices.ContainsFunc(j.required, func(r protocol.Requirements) bool { return maps.Equal(r.Chains, chains) })
		reactive := j.design.bounds.Min == 0
		upgrading := slices.ContainsFunc(j.operations, func(o *operation) bool { return o.Kind == protocol.UpgradeJob })
		c.expect(verdict, what, kept, early || reactive || upgrading || j.ended())
	})
}

func (c *client) checkpoint(j *job) {
	c.operate(j, &operation{Operation: protocol.Operation{Kind: protocol.TakeCheckpoint}})
}

func (c *client) savepoint(j *job) {
	c.operate(j, &operation{Operation: protocol.Operation{Kind: protocol.TakeSavepoint}})
}

func (c *client) stop(j *job) {
	manner := pick(c.w, protocol.Operation{}, protocol.Operation{Drain: true}, protocol.Operation{Cancel: true})
	manner.Kind = protocol.StopJob
	c.operate(j, &operation{Operation: manner})
}

func (c *client) upgrade(j *job) {
	next := j.design
	next.name, next.bounds = pick(c.w, upgraded, upgraded, upgraded, cannotStart, cannotStart, rekeyed), c.drawBounds()
	next.needs = c.w.drawProgram(unbuiltProgram)
	upgrade := protocol.Operation{Kind: protocol.UpgradeJob, AwaitSlots: c.w.chance(0.5)}
	if next.name == upgraded && c.w.chance(0.35) {
		next.name, upgrade.DropState = fmt.Sprint(afresh, len(j.operations)), []string{countVertex}
	}
	if upgrade.Graph = next.graph(); j.application {
		upgrade.Trigger = protocol.TriggerID(c.newID(32))
		c.expectRefusal("an application's upgrade", protocol.Operate{Job: j.id, Operation: upgrade}, "job file", j.ended)
		return
	}
	c.operate(j, &operation{Operation: upgrade, next: next})
}

func (c *client) operate(j *job, o *operation) {
	o.Trigger = protocol.TriggerID(c.newID(32))
	j.operations = append(j.operations, o)
	what := fmt.Sprintf("%s %s of job %s%s%s %s %s", o.Kind, o.Trigger, j.id, mark(o.Drain, "drain"), mark(o.Cancel, "cancel"), o.next.name, o.next.needs)
	early := j.row == nil
	c.request(what, protocol.Operate{Job: j.id, Operation: o.Operation}, func(verdict protocol.Verdict) {
		c.expect(verdict, what, o.stored, early || j.ended() || j.cancelSent || o.next.name == rekeyed)
	})
}
