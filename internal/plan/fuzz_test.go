package plan_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/neap-stream/neap/internal/expr"
	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
	"github.com/neap-stream/neap/internal/plan"
)

// FuzzCompile holds that any input is either refused with problems or gives a sound plan that survives storage.
func FuzzCompile(f *testing.F) {
	for _, name := range examples(f) {
		f.Add(read(f, name))
	}
	f.Add(jobspectest.Job)
	f.Add(statefulJob)
	f.Add(jobspectest.Edit(f, "format: csv", "format: json", columns, ">\n        "+columns+" FROM '$.a[0]', `b` DECIMAL(3,1)"))
	f.Add(`{"name": "j", "config": {"restart-strategy": "off", "heartbeat.timeout": "PT1S"}, "vertices": [
	{"id": "a", "source": {"generator": {"cars": null}}}, {"id": "b", "input": ["a"], "parallelism": {"min": 2}, "sink": {"print": {}}}]}`)
	f.Add("%YAML 1.2\n---\nparams: {a: &x '${b}', b: $$}\nname: *x\n? vertices\n: - &v {id: !!str a}\n  - <<: [*v]\n...\n")
	f.Fuzz(func(t *testing.T, source string) {
		job, p, err := plan.Compile([]byte(source), jobspec.Options{})
		if err != nil {
			if problems, _ := errors.AsType[jobspec.Problems](err); len(problems) == 0 {
				t.Fatalf("the error lists no problems: %v", err)
			}
			return
		}
		checkInvariants(t, p)
		stored, err := jobspec.Marshal(job)
		if err != nil || len(stored) > jobspec.MaxSize {
			t.Fatalf("stored %d bytes: %v", len(stored), err)
		}
		loaded, err := plan.Load(stored)
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(outline(p), outline(loaded)) || p.Settings != loaded.Settings {
			t.Fatalf("storage changed the plan from %v to %v", outline(p), outline(loaded))
		}
		if err := loaded.CheckFit(p.StateShapes(), nil); err != nil {
			t.Fatalf("storage changed the shapes: %v", err)
		}
	})
}

func checkInvariants(t *testing.T, p *plan.Plan) {
	t.Helper()
	for i, chain := range p.Chains {
		if chain.Index != i || chain.Vertices[0] != chain.Head || chain.Min < 1 || chain.Min > chain.Max || chain.Max > chain.KeyGroups {
			t.Errorf("chain %d is %+v", i, chain)
		}
	}
	for i, edge := range p.Edges {
		if edge.Index != i || edge.From.Vertex.Chain.Index >= edge.To.Index || !slices.Contains(edge.From.Out, edge) || !slices.Contains(edge.To.In, edge) {
			t.Errorf("edge %d is %+v", i, edge)
		}
		head := edge.To.Head
		input, key := head.Input, head.Key
		if edge.Right {
			input, key = head.Join.RightInput, head.Join.RightKey
		}
		sameType := func(a, b *expr.Expr) bool { return a.Type() == b.Type() }
		if !slices.Equal(edge.From.Schema, input) || !slices.Equal(edge.Key, key) || !slices.EqualFunc(key, head.Key, sameType) {
			t.Errorf("edge %d does not fit %s", i, head.ID)
		}
	}
	for i, vertex := range p.Vertices {
		consumers := 0
		for _, outlet := range vertex.Outlets() {
			if consumers += len(outlet.Chained) + len(outlet.Out); outlet.Vertex != vertex || len(outlet.Schema) == 0 {
				t.Errorf("outlet %s is %+v", outlet.Name, outlet)
			}
			for _, consumer := range outlet.Chained {
				if consumer.Keyed || consumer.Chain != vertex.Chain || slices.Index(p.Vertices, consumer) <= i || !slices.Equal(consumer.Input, outlet.Schema) {
					t.Errorf("%s is chained to %s", consumer.ID, outlet.Name)
				}
			}
		}
		if !slices.Contains(vertex.Chain.Vertices, vertex) || (vertex.Sink != nil) != (consumers == 0) {
			t.Errorf("vertex %d is %+v", i, vertex)
		}
	}
}
