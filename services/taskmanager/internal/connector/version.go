package connector

import "fmt"

// RefuseNewer returns a permanent error if something stored has a version above the one that this release writes.
// It comes before any other check, since a newer format may look like damage. Its remedy keeps the state.
func RefuseNewer(what string, version, known int) error {
	if version <= known {
		return nil
	}
	return Permanent(fmt.Errorf("%s has format version %d; this release did not write it, and reads up to version %d: run the newer release",
		what, version, known))
}

// VersionAfter returns the byte that follows a prefix, or 0 if there is none.
func VersionAfter(prefix string, stored []byte) int {
	if len(stored) <= len(prefix) || string(stored[:len(prefix)]) != prefix {
		return 0
	}
	return int(stored[len(prefix)])
}
