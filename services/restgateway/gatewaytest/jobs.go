package gatewaytest

import (
	"time"

	"github.com/neap-stream/neap/internal/protocol"
	"github.com/neap-stream/neap/internal/store"
)

// TopSpeed is a job of two chains: cars, and fastest with out.
const TopSpeed = `name: ${name}
params: {name: top-speed}
config: {scheduler-mode: adaptive}
vertices:
  - id: cars
    parallelism: {min: 1, max: 2}
    source:
      generator: {cars: {count: 4}}
      event-time: {column: ts}
  - id: fastest
    input: cars
    parallelism: {min: 2, max: 6}
    window:
      key-by: car
      global: {trigger: {delta: {of: distance, threshold: 50}}}
      max-by: speed
  - id: out
    input: fastest
    parallelism: {min: 2, max: 6}
    sink: {discard: {}}
`

// Running returns the schedule of [TopSpeed] running on three slots of the taskmanagers a and b.
func Running() store.Schedule {
	slots := []protocol.Slot{{TaskManager: "a"}, {TaskManager: "b"}, {TaskManager: "a", Index: 1}}
	return store.Schedule{
		State:        store.Executing,
		Status:       protocol.StatusRunning,
		Timestamps:   map[protocol.JobStatus]time.Time{protocol.StatusCreated: At(10), protocol.StatusRunning: At(1000)},
		Slots:        len(slots),
		RunningSince: At(1200),
		Layout: protocol.Layout{Number: 1, Chains: []protocol.ChainLayout{
			{Chain: "cars", Slots: slots[:2]},
			{Chain: "fastest", Slots: slots},
		}},
	}
}
