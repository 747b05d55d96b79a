package monitor

import (
	"cmp"
	"time"
)

// Policy tunes the advice. A zero field has its default.
type Policy struct {
	// Window is how long one measurement takes.
	Window time.Duration
	// CatchUp is how soon a backlog should be gone.
	CatchUp time.Duration
	// Utilization is the share of time, below 1, that a subtask should work.
	Utilization float64
	// ScaleDownDelay is how long fewer slots must have been enough before they are advised.
	ScaleDownDelay time.Duration
}

// DefaultPolicy suits taskmanagers that take about a minute to start.
var DefaultPolicy = Policy{Window: 30 * time.Second, CatchUp: 5 * time.Minute, Utilization: 0.7, ScaleDownDelay: 5 * time.Minute}

func (p Policy) withDefaults() Policy {
	return Policy{
		Window: cmp.Or(p.Window, DefaultPolicy.Window), CatchUp: cmp.Or(p.CatchUp, DefaultPolicy.CatchUp),
		Utilization: cmp.Or(p.Utilization, DefaultPolicy.Utilization), ScaleDownDelay: cmp.Or(p.ScaleDownDelay, DefaultPolicy.ScaleDownDelay),
	}
}

// ceiling is the utilization that calls for more slots. The gap below it keeps noise from moving the advice.
func (p Policy) ceiling() float64 { return (1 + p.Utilization) / 2 }
