// Command neap runs Neap's services and is the client of a cluster.
package main

import "github.com/neap-stream/neap/pkg/neap"

func main() { neap.Main() }
