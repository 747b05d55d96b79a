package jobs

import (
	"maps"
	"slices"
	"time"

	"github.com/neap-stream/neap/internal/machine"
	"github.com/neap-stream/neap/internal/protocol"
)

// master is a jobmaster replica.
type master struct {
	heardAt time.Time
	// leaving keeps the entry until it times out, so that a delayed heartbeat cannot revive it.
	leaving bool
	load    int
}

func (r *Registry) master(id protocol.JobMasterID) *master {
	if r.masters[id] == nil {
		r.masters[id] = &master{heardAt: r.turn.Now}
		r.turn.WakeAt(r.turn.Now.Add(r.timeout))
	}
	return r.masters[id]
}

// Greet takes a jobmaster's heartbeat.
func (r *Registry) Greet(presence protocol.Presence) {
	known := r.masters[presence.JobMaster] != nil
	m := r.master(presence.JobMaster)
	left := presence.Leaving && !m.leaving
	m.heardAt, m.leaving = r.turn.Now, m.leaving || presence.Leaving
	if !known || left {
		r.placeAll()
	}
}

func (r *Registry) expireMasters() {
	expired := false
	for _, id := range slices.Sorted(maps.Keys(r.masters)) {
		if m := r.masters[id]; r.turn.Due(m.heardAt.Add(r.timeout)) {
			if !m.leaving {
				r.turn.Warn("a jobmaster has timed out", machine.Attr("jobmaster", id))
			}
			delete(r.masters, id)
			expired = true
		}
	}
	if expired {
		r.placeAll()
	}
}

func (r *Registry) placeAll() {
	for _, id := range r.ids() {
		r.place(r.jobs[id])
	}
}

// place gives a job with no live jobmaster to the least loaded one. It never moves any other.
func (r *Registry) place(j *job) {
	if m := r.masters[j.assignment.JobMaster]; m != nil && !m.leaving {
		return
	}
	var best protocol.JobMasterID
	for _, id := range slices.Sorted(maps.Keys(r.masters)) {
		if m := r.masters[id]; !m.leaving && (best == "" || m.load < r.masters[best].load) {
			best = id
		}
	}
	r.moveTo(j, best)
}

func (r *Registry) moveTo(j *job, to protocol.JobMasterID) {
	if to == j.assignment.JobMaster {
		return
	}
	if from := r.masters[j.assignment.JobMaster]; from != nil {
		from.load--
	}
	if to != "" {
		r.masters[to].load++
	}
	j.assignment.JobMaster = to
	r.announce(j)
}
