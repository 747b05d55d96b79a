// Command fraud-detection is neap with a source, a function and a sink of its own. Try it with
//
//	go run . run job.yaml
package main

import (
	"github.com/neap-stream/neap/pkg/neap"
	"github.com/neap-stream/neap/pkg/sdk"
)

var (
	payments = sdk.NewSource("simulated-payments", newPayments)
	detect   = sdk.NewProcess("detect-card-testing", newDetector)
	reports  = sdk.NewSink("reports", newReports)
)

func main() { neap.Main(payments, detect, reports) }
