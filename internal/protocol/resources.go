package protocol

// RollCall is a new leading dispatcher's request that everyone speak up now,
// rather than at their next heartbeat.
type RollCall struct {
	Epoch Epoch `json:"epoch"`
}

// Announcement is a taskmanager's offer of its slots to the slot manager.
type Announcement struct {
	TaskManager TaskManagerID `json:"taskManager"`
	Version     int64         `json:"version"`
	Address     string        `json:"address"`
	Key         PublicKey     `json:"key,omitempty"`
	Slots       int           `json:"slots"`
	Draining    bool          `json:"draining,omitempty"`
	// Functions lists the Go functions that the taskmanager has, each as "process NAME", "source NAME" or "sink NAME".
	Functions []string `json:"functions,omitempty"`
	// StateBudget is the most bytes of state that it holds for all its jobs together. Zero is no limit.
	StateBudget int64 `json:"stateBudget,omitempty"`
	// Runs lists the jobs that the taskmanager remembers.
	Runs []Run `json:"runs,omitempty"`
}

// Farewell is a taskmanager's last message. It has no tasks left.
type Farewell struct {
	TaskManager TaskManagerID `json:"taskManager"`
}

// Eviction answers an announcement that lists jobs which have ended.
type Eviction struct {
	Epoch Epoch `json:"epoch"`
	Runs  []Run `json:"runs"`
}

// Presence is a jobmaster's offer to run jobs.
type Presence struct {
	JobMaster JobMasterID `json:"jobMaster"`
	Leaving   bool        `json:"leaving,omitempty"`
}

// Assignment places a job on a jobmaster and grants it slots. Every jobmaster
// hears it, and those it does not name let go of the job.
type Assignment struct {
	Run   Run   `json:"run"`
	Stamp Stamp `json:"stamp"`
	// JobMaster is empty when the job has ended, or there is no jobmaster.
	JobMaster JobMasterID `json:"jobMaster,omitempty"`
	Cancel    bool        `json:"cancel,omitempty"`
	// Operation is the oldest that has no stored completion, and Queued lists all the others.
	// Those that arrived together may be in another order under the next dispatcher.
	Operation    *Operation        `json:"operation,omitempty"`
	Queued       []QueuedOperation `json:"queued,omitempty"`
	Requirements Requirements      `json:"requirements,omitzero"`
	// Granted is false until the slot manager knows what the job holds; Slots means nothing till then.
	Granted bool `json:"granted,omitempty"`
	// Slots is everything the job may use. It must move off any other slot.
	Slots []Slot `json:"slots,omitempty"`
	// Coverage answers the Functions of the demand that Slots was granted for. Every slot has
	// those, and may lack any other. Upgrade answers its UpgradeFunctions, or is zero as yet.
	Coverage Coverage `json:"coverage,omitzero"`
	Upgrade  Coverage `json:"upgrade,omitzero"`
}

// Demand is a job's statement to the dispatcher of what it needs and has.
type Demand struct {
	Run       Run         `json:"run"`
	Stamp     Stamp       `json:"stamp"`
	JobMaster JobMasterID `json:"jobMaster"`
	// Min and Max are the sufficient and the desired number of slots.
	Min int `json:"min"`
	Max int `json:"max"`
	// Chains is in the order of the plan, which has each after those that feed it.
	Chains []ChainDemand `json:"chains,omitempty"`
	// Functions lists the Go functions that each slot must have.
	Functions []string `json:"functions,omitempty"`
	// UpgradeFunctions asks whether any taskmanager could run the graph of an upgrade that has not begun.
	UpgradeFunctions []string `json:"upgradeFunctions,omitempty"`
	// Seen is the newest assignment that the job has acted on.
	Seen Stamp `json:"seen"`
	// Used lists the slots on which the job has or is about to have tasks.
	Used []Slot `json:"used,omitempty"`
	// Completion is that of the job's latest operation.
	Completion *Completion `json:"completion,omitempty"`
	// Result is set once the job's end is stored.
	Result *Result `json:"result,omitempty"`
}

// ChainDemand is what scaling advice has to know of a chain.
type ChainDemand struct {
	// Vertices has the chain's head first, and Sinks those of them that are sinks.
	Vertices []string `json:"vertices"`
	Sinks    []string `json:"sinks,omitempty"`
	// Group is its slot-sharing group, and Min and Max bound its parallelism.
	Group string `json:"group"`
	Min   int    `json:"min"`
	Max   int    `json:"max"`
	// Keyed chains cannot share out one key's rows. OneKey ones have no other.
	Keyed  bool `json:"keyed,omitempty"`
	OneKey bool `json:"oneKey,omitempty"`
	// Inputs lists the outputs that feed it, as a job file names them.
	Inputs []string `json:"inputs,omitempty"`
}
