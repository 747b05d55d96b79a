package chaos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/neap-stream/neap/tests/harness"
)

const (
	ordersPerFile = 40
	fileInterval  = 500 * time.Millisecond
)

// itemLags says how many files after an order's first each of its items comes, so that open orders live through several checkpoints.
var itemLags = [...]int{0, 2, 7}

// orders is the workload from files to files.
type orders struct {
	t             *testing.T
	input, output string
	files         atomic.Int64
	endInput      func()
	// rowsIn remembers the output files that were counted.
	rowsIn map[string]int
}

func startOrders(t *testing.T, dataDir string) *orders {
	o := &orders{t: t, input: filepath.Join(dataDir, "items"), output: filepath.Join(dataDir, "orders"), rowsIn: map[string]int{}}
	harness.Must(t, os.Mkdir(o.input, 0o755))
	for range itemLags[len(itemLags)-1] {
		harness.Must(t, o.writeFile())
	}
	o.endInput = feed(t, fileInterval, o.writeFile)
	return o
}

func (o *orders) jobFile() string { return "orders.yaml" }

func priceOf(order, item int) int { return amountOf(order*len(itemLags) + item) }

func (o *orders) writeFile() error {
	file := int(o.files.Load())
	csv := []byte("order_id,price\n")
	for item, lag := range itemLags {
		for order := max(0, (file-lag)*ordersPerFile); order < (file-lag+1)*ordersPerFile; order++ {
			csv = fmt.Appendf(csv, "%d,%d\n", order, priceOf(order, item))
		}
	}
	draft := filepath.Join(o.input, ".draft")
	if err := os.WriteFile(draft, csv, 0o644); err != nil {
		return err
	}
	defer o.files.Add(1)
	return os.Rename(draft, filepath.Join(o.input, fmt.Sprintf("%06d.csv", file)))
}

// complete counts the orders whose items are all written.
func (o *orders) complete() int {
	return (int(o.files.Load()) - itemLags[len(itemLags)-1]) * ordersPerFile
}

func (o *orders) mark() func() error {
	complete := o.complete()
	return func() error { return atLeast(complete+1, o.countCommitted) }
}

func (o *orders) finish() (want []string) {
	o.endInput()
	for order := range o.complete() {
		total := 0
		for item := range itemLags {
			total += priceOf(order, item)
		}
		want = append(want, fmt.Sprintf(`{"order_id":%d,"n":%d,"total":%d}`, order, len(itemLags), total))
	}
	return want
}

func (o *orders) committed() []string { return harness.CommittedRows(o.t, o.output) }

func (o *orders) countCommitted() (rows int, err error) {
	entries, err := os.ReadDir(o.output)
	if err != nil && !os.IsNotExist(err) {
		return 0, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if _, counted := o.rowsIn[name]; !counted && !strings.HasPrefix(name, ".") {
			text, err := os.ReadFile(filepath.Join(o.output, name))
			if err != nil {
				return 0, err
			}
			o.rowsIn[name] = strings.Count(string(text), "\n")
		}
		rows += o.rowsIn[name]
	}
	return rows, nil
}
