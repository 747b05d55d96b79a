// Package migrations holds the Postgres schema, in golang-migrate's layout.
//
// Versions count up from 1 without gaps. Each file runs as one transaction, so it
// must hold no BEGIN, COMMIT or CONCURRENTLY: it applies wholly or not at all.
package migrations

import "embed"

// Latest is the schema version that this build uses.
const Latest = 2

// Files holds an up and a down file for each version.
//
//go:embed *.sql
var Files embed.FS
