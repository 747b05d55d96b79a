package protocol

import "slices"

// Coverage says whether any taskmanager that offers slots has all of some Go functions.
type Coverage struct {
	// Functions is the list that was asked about.
	Functions []string `json:"functions,omitempty"`
	// Unmet says that none has. Missing lists the functions that no taskmanager has even singly.
	Unmet   bool     `json:"unmet,omitempty"`
	Missing []string `json:"missing,omitempty"`
	// Spare counts the slots with all of them that would be the job's, were they enough for its minimum.
	Spare int `json:"spare,omitempty"`
}

// Equal reports whether the two say the same.
func (c Coverage) Equal(other Coverage) bool {
	return c.Unmet == other.Unmet && c.Spare == other.Spare && slices.Equal(c.Functions, other.Functions) && slices.Equal(c.Missing, other.Missing)
}

// IsZero has the encoder treat an empty list as it does none.
func (c Coverage) IsZero() bool { return c.Equal(Coverage{}) }

// HasFunctions reports whether every needed function is among the present ones.
func HasFunctions(present, needed []string) bool {
	return !slices.ContainsFunc(needed, func(function string) bool { return !slices.Contains(present, function) })
}
