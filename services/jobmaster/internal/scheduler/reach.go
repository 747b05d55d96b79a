package scheduler

import (
	"fmt"
	"sort"
)

// A deployment travels in one NATS message, which holds 1 MiB by default. These estimates keep a job that takes
// what it gets from growing past that. They leave room for the graph and the splits.
const (
	deploymentBytes = 800 << 10
	// subtaskBytes is a subtask's entry in the layout, and slotBytes a taskmanager's part of the checkpoint to restore.
	subtaskBytes, slotBytes = 200, 400
)

// mostSlots returns how many slots the job can be deployed on, up to those that it desires.
func (n needs) mostSlots() int {
	bytesOn := func(slots int) int {
		perChain, _ := n.parallelism(slots)
		bytes := slots * slotBytes
		for _, subtasks := range perChain {
			bytes += subtasks * subtaskBytes
		}
		return bytes
	}
	// A minimum that is only estimated to be too large is tried. If it is, the bus says so.
	least := min(n.sufficient(), mostSlotsInAGrant)
	return least + sort.Search(n.desired()-least, func(extra int) bool {
		return least+extra >= mostSlotsInAGrant || bytesOn(least+extra+1) > deploymentBytes
	})
}

// mostSlotsInAGrant keeps an assignment and a demand within a message too.
const mostSlotsInAGrant = deploymentBytes / subtaskBytes

// describeOverreach is empty unless the job needs more slots than any job can have.
func (n needs) describeOverreach() string {
	if n.sufficient() <= mostSlotsInAGrant {
		return ""
	}
	return fmt.Sprintf("the job needs %d slots, and no job can have more than %d; lower its minimum parallelism", n.sufficient(), mostSlotsInAGrant)
}
