package chaos

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/neap-stream/neap/tests/harness/compose"
)

const (
	taskManager       = "taskmanager"
	firstTaskManagers = 2
	mostTaskManagers  = 4

	mostFaultsInRound = 5
	// Faults begin up to latestStart apart, so that some strike during the recovery from others.
	latestStart = 8 * time.Second
	// Leases and heartbeats last 5 seconds, so about half of the faults outlast them.
	shortestFault, longestFault = 100 * time.Millisecond, 11 * time.Second
)

var services = []string{"postgres", "nats", "rest-gateway", "dispatcher", "jobmaster", taskManager}

// card is a fault that has no target or time yet. One without a kind scales the taskmanagers, in or out.
type card struct {
	kind    kind
	service string
}

// plan deals faults from a shuffled deck, so that every kind meets every service before the deck is used again.
type plan struct {
	random *rand.Rand
	deck   []card
	// active has the containers that run between rounds, by service, and spare the taskmanagers that do not.
	active map[string][]compose.Container
	spare  []compose.Container
}

func newPlan(seed uint64, containers map[string][]compose.Container) *plan {
	p := &plan{random: rand.New(rand.NewPCG(seed, 0)), active: map[string][]compose.Container{}}
	for service, replicas := range containers {
		p.active[service] = slices.Clone(replicas)
	}
	p.spare = slices.Clone(p.active[taskManager][firstTaskManagers:])
	p.active[taskManager] = p.active[taskManager][:firstTaskManagers]
	return p
}

func (p *plan) running() map[string][]compose.Container { return p.active }

func (p *plan) draw() card {
	if len(p.deck) == 0 {
		for _, kind := range []kind{kill, stop, pause, disconnect} {
			for _, service := range services {
				p.deck = append(p.deck, card{kind, service})
			}
		}
		// Taskmanagers hold the state and commit the output, so they get more than their share.
		for range 2 {
			p.deck = append(p.deck, card{kill, taskManager}, card{pause, taskManager}, card{disconnect, taskManager})
		}
		p.deck = append(p.deck, slices.Repeat([]card{{service: taskManager}}, 8)...)
		p.random.Shuffle(len(p.deck), func(i, j int) { p.deck[i], p.deck[j] = p.deck[j], p.deck[i] })
	}
	drawn := p.deck[0]
	p.deck = p.deck[1:]
	return drawn
}

// nextRound returns faults for different containers. A card whose service has none left opens the next round.
func (p *plan) nextRound() []fault {
	var round []fault
	for range 2 + p.random.IntN(mostFaultsInRound-1) {
		drawn := p.draw()
		f, targets := fault{kind: drawn.kind, after: p.between(0, latestStart)}, p.active[drawn.service]
		switch {
		case drawn.kind != "":
			f.lasts = p.between(shortestFault, longestFault)
		case p.random.IntN(mostTaskManagers-1) < len(p.spare): // Certain with one running, and impossible with all.
			f.kind, targets = scaleOut, p.spare
		default:
			f.kind = scaleIn
		}
		targets = slices.DeleteFunc(slices.Clone(targets), func(c compose.Container) bool {
			return slices.ContainsFunc(round, func(other fault) bool { return other.target == c })
		})
		if len(targets) == 0 {
			p.deck = slices.Insert(p.deck, 0, drawn)
			break
		}
		f.target = targets[p.random.IntN(len(targets))]
		p.noteScaling(f)
		round = append(round, f)
	}
	return round
}

func (p *plan) noteScaling(f fault) {
	isTarget := func(c compose.Container) bool { return c == f.target }
	switch f.kind {
	case scaleIn:
		p.active[taskManager], p.spare = slices.DeleteFunc(p.active[taskManager], isTarget), append(p.spare, f.target)
	case scaleOut:
		p.active[taskManager], p.spare = append(p.active[taskManager], f.target), slices.DeleteFunc(p.spare, isTarget)
	}
}

func (p *plan) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(p.random.Int64N(int64(most-least)))).Round(100 * time.Millisecond)
}
