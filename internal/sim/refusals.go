package sim

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/neap-stream/neap/internal/protocol"
)

// outsideDir is not among the allowed paths, though its name begins like one.
const outsideDir = dataDir + "-of-others"

// expectRefusal sends a request that must be refused, for a reason that has some words in it. The ledger
// knows nothing of it, and so objects if it is stored. excused may be nil; it allows any other reason.
func (c *client) expectRefusal(situation string, request protocol.Message, words string, excused func() bool) {
	c.request(situation, request, func(verdict protocol.Verdict) {
		switch refused := verdict.Outcome != protocol.Accepted; {
		case refused && strings.Contains(verdict.Reason, words):
			c.w.reach(situation + " refused")
		case !refused || excused == nil || !excused():
			c.w.violate(RightRefusals, "%s is answered %+v, which does not name %s", situation, verdict, words)
		}
	})
}

func (c *client) submission(graph []byte, from string) protocol.Submit {
	return protocol.Submit{Job: protocol.JobID(c.newID(32)), Token: c.newID(12), Graph: graph, From: from}
}

// stray names a path that is not allowed, in one of the requests that have any.
func (c *client) stray(j *job) {
	const situation = "a path outside"
	path := pick(c.w, outsideDir, dataDir+"/.."+outsideDir)
	graph := bytes.Replace(j.design.graph(), []byte(`"path":"out"`), []byte(`"path":"`+path+`"`), 1)
	operate := func(op protocol.Operation) {
		early := j.row == nil
		op.Trigger = protocol.TriggerID(c.newID(32))
		c.expectRefusal(situation, protocol.Operate{Job: j.id, Operation: op}, outsideDir, func() bool { return early || j.ended() || j.application })
	}
	pick(c.w,
		func() { c.expectRefusal(situation, c.submission(graph, ""), outsideDir, nil) },
		func() { c.expectRefusal(situation, c.submission(j.design.graph(), path), outsideDir, nil) },
		func() { operate(protocol.Operation{Kind: protocol.TakeSavepoint, Directory: path}) },
		func() { operate(protocol.Operation{Kind: protocol.UpgradeJob, Graph: graph}) },
	)()
}

// resumeAmiss tries a savepoint with a graph that it does not fit, or tries a damaged copy of it.
func (c *client) resumeAmiss(j *job, savepoint string) {
	w := c.w
	if w.chance(0.3) {
		unfit := j.design
		unfit.name = rekeyed
		c.expectRefusal("unfit state", c.submission(unfit.graph(), savepoint), "--drop-state "+countVertex, nil)
		return
	}
	dir, files := dataDir+"/copy-"+c.newID(1), maps.Clone(w.disk.folders[savepoint])
	w.disk.folders[dir] = files
	name := pick(w, slices.Sorted(maps.Keys(files))...)
	if w.options.Flaw != HarmlessDamage {
		w.spoil(files, name)
	}
	c.expectRefusal("a damaged savepoint", c.submission(j.design.graph(), dir), dir+"/"+name, nil)
}
