package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/plan"
)

func TestEveryExampleNeedsNothingElse(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range exampleNames() {
		printed := invoke(t, "", "example", name)
		printed.succeeds(t, "name: "+name)
		job, _, err := plan.Compile([]byte(printed.stdout), jobspec.Options{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, v := range job.Vertices {
			reads := v.Source != nil && v.Source.Generator == nil || v.Lookup != nil || v.Process != nil
			if writes := v.Sink != nil && v.Sink.Print == nil && v.Sink.Discard == nil; reads || writes {
				t.Errorf("vertex %s of %s needs something outside the job file", v.ID, name)
			}
		}
		if !strings.Contains(string(manual), "| `"+name+"`") {
			t.Errorf("docs/cli.md does not list %s", name)
		}
	}
}

func TestChoosingAnExample(t *testing.T) {
	invoke(t, "", "example").succeeds(t, "name: top-speed-windowing")
	invoke(t, "", "example", "unpaid-orders.yaml").succeeds(t, "name: unpaid-orders")
	invoke(t, "", "example", "unpaid-order").fails(t, exitBadUsage, `no example "unpaid-order"`, `"unpaid-orders"`)
	wantCompletions(t, "example t", cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder, "top-speed-windowing", "trending-pages")
}
