package store

import "context"

// Identified is a store that can be told from every other, which lets clusters share a folder.
type Identified interface {
	// Identity returns random hex digits, the same ones for as long as the store's contents last.
	Identity(ctx context.Context) (string, error)
	// Durable reports whether the contents outlast the process.
	Durable() bool
}
