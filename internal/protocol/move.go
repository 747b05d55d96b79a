package protocol

// Move is a live rescale: the deployment that is to follow the running one, from a cut.
//
//  1. Warm. Every taskmanager of either deployment starts a standby for the next, which connects to
//     its peers and loads the key groups that it gains from the checkpoints that it is told to follow.
//  2. Cut. A barrier whose Cut is the next deployment's number ends the running tasks. Each of their
//     taskmanagers hands what the standbys lack to them directly, and writes its part of that checkpoint.
//  3. Resume. A standby starts its tasks once it has heard from all of them, or else has the stored cut.
//
// Until the cut's checkpoint is stored, the next deployment is sent no barrier and commits nothing.
// So if anything fails, recovery from the checkpoint before is exact. Once it is stored, a directive
// names the next deployment as the job's, which promotes the standbys.
type Move struct {
	Number DeploymentID `json:"number"`
	// These are large, so each is left out once the taskmanager reports having it.
	Deployment *Deployment `json:"deployment,omitempty"`
	Splits     SplitTable  `json:"splits,omitempty"`
	// Follow is a checkpoint of the running deployment. Its files stay until the next is named.
	Follow *Manifest `json:"follow,omitempty"`
}

// Standby is what a taskmanager is doing for a move. Its phase stays PhaseDeploying until it is
// promoted, even if its tasks run, unless it fails or stops.
type Standby struct {
	Number DeploymentID `json:"number"`
	Phase  Phase        `json:"phase"`
	Progress
}
