package jobspec

import "slices"

// Confinement lists the folders that a job's paths must stay in. It is zero for the operator's own job, which may use any.
type Confinement struct {
	// Files bounds the file sources and sinks.
	Files []string `json:"files,omitempty"`
	// State bounds the run's checkpoint folder, and the saved state that it starts from.
	State []string `json:"state,omitempty"`
	// Trusted has the paths of the sources and sinks that the operator's own job had before a client upgraded it.
	Trusted []string `json:"trusted,omitempty"`
}

// Of returns the folders that bound a file source or sink with the given path, or nil if none do.
func (c Confinement) Of(path string) []string {
	if slices.Contains(c.Trusted, path) {
		return nil
	}
	return slices.Concat(c.Files, c.Trusted)
}
