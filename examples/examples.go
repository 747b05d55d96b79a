// Package examples holds the jobs that neap example prints.
package examples

import "embed"

// Standalone holds the job files that need no input, parameter or other system.
//
//go:embed top-speed-windowing.yaml card-velocity.yaml trending-pages.yaml unpaid-orders.yaml window-sum.yaml
var Standalone embed.FS
