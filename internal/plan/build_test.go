package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/neap-stream/neap/internal/jobspec"
	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
	"github.com/neap-stream/neap/internal/plan"
)

func compile(t *testing.T, source string) (*jobspec.Job, *plan.Plan) {
	t.Helper()
	job, p, err := plan.Compile([]byte(source), jobspec.Options{})
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, source)
	}
	return job, p
}

// sketch compiles a job whose vertices are given as the insides of flow mappings, with SOURCE, WINDOW and SINK for operators.
func sketch(t *testing.T, config string, vertices ...string) *plan.Plan {
	t.Helper()
	_, p := compile(t, strings.NewReplacer(
		"SOURCE", "source: {generator: {cars: {}}}",
		"WINDOW", "window: {key-by: [ts, car], global: {trigger: {delta: {of: ts, threshold: 1}}}, max-by: speed}",
		"SINK", "sink: {discard: {}}",
	).Replace("name: sketch\nconfig: {"+config+"}\nvertices: [{"+strings.Join(vertices, "}, {")+"}]"))
	return p
}

// outline describes each chain: its vertices, group, bounds, key groups and incoming edges.
func outline(p *plan.Plan) []string {
	var lines []string
	for _, chain := range p.Chains {
		var ids []string
		for _, vertex := range chain.Vertices {
			ids = append(ids, vertex.ID)
		}
		line := fmt.Sprintf("%s %s %d-%d/%d", strings.Join(ids, "+"), chain.SlotSharingGroup, chain.Min, chain.Max, chain.KeyGroups)
		for _, edge := range chain.In {
			line += fmt.Sprintf(" <%s%v", edge.From.Name, edge.Key)
		}
		lines = append(lines, line)
	}
	return lines
}

func TestGeneratorWithoutEventTime(t *testing.T) {
	cars := sketch(t, "", "id: a, SOURCE", "id: b, input: a, SINK").Vertices[0]
	if cars.Output.String() != "car BIGINT, speed BIGINT, distance DOUBLE, ts TIMESTAMP" || cars.Timed || cars.Source.TimeColumn != -1 {
		t.Errorf("got %+v with %+v", cars, cars.Source)
	}
}

func TestColumnPaths(t *testing.T) {
	for _, test := range []struct {
		format, from string
		want         []plan.PathStep
	}{
		{"csv", "", []plan.PathStep{{Name: "plate"}}},
		{"csv", "FROM '$.a'", []plan.PathStep{{Name: "$.a"}}},
		{"json", "", []plan.PathStep{{Name: "plate"}}},
		{"json", "FROM '$a.b'", []plan.PathStep{{Name: "$a.b"}}},
		{"json", `FROM '$.a-b[12]["c.d"][''e'']'`, []plan.PathStep{{Name: "a-b"}, {Index: 12, IsIndex: true}, {Name: "c.d"}, {Name: "e"}}},
	} {
		_, p := compile(t, jobspectest.Edit(t, "format: csv", "format: "+test.format, "plate STRING", "plate STRING "+test.from))
		if diff := cmp.Diff(test.want, p.Vertices[0].Source.Columns[4].From); diff != "" {
			t.Errorf("%s %s:\n%s", test.format, test.from, diff)
		}
	}
}

func TestBounds(t *testing.T) {
	const adaptive = "scheduler-mode: adaptive, "
	for _, test := range []struct{ config, vertex, want string }{
		// Flink's own results, in reactive mode.
		{"", "parallelism: 1", "1-128/128"},
		{"", "parallelism: 85", "1-128/128"},
		{"", "parallelism: 86", "1-256/256"},
		{"", "parallelism: 171", "1-256/256"},
		{"", "parallelism: 172", "1-512/512"},
		{"", "parallelism: 32768", "1-32768/32768"},
		{"", "parallelism: 4, max-parallelism: 7", "1-7/7"},

		{"", "", "1-128/128"},
		{"", "parallelism: {min: 100}", "1-256/256"},
		{"parallelism.default: 100", "", "1-256/256"},
		{"pipeline.max-parallelism: 9", "", "1-9/9"},
		{"pipeline.max-parallelism: 9", "max-parallelism: 20", "1-20/20"},
		{adaptive, "", "1-128/128"},
		{adaptive, "parallelism: 4", "1-4/128"},
		{adaptive, "parallelism: {min: 3}", "3-128/128"},
		{adaptive + "parallelism.default: 5", "", "1-5/128"},
		{adaptive + "parallelism.default: 5", "parallelism: {min: 6}", "6-6/128"},
		{adaptive + "parallelism.default: 5", "parallelism: {min: 2, max: 9}", "2-9/128"},
		{adaptive + "parallelism.default: 5", "max-parallelism: 2", "1-2/2"},
	} {
		got := outline(sketch(t, test.config, "id: a, SOURCE, "+test.vertex, "id: b, input: a, SINK"))
		if diff := cmp.Diff([]string{"a+b default " + test.want}, got); diff != "" {
			t.Errorf("{%s} {%s}:\n%s", test.config, test.vertex, diff)
		}
	}
}

func TestChains(t *testing.T) {
	for name, test := range map[string]struct{ vertices, want []string }{
		"a window starts a chain, in whatever order it is listed": {
			[]string{"id: c, input: b, SINK", "id: b, input: a, WINDOW", "id: d, input: a, SINK", "id: a, SOURCE"},
			[]string{"a+d default 1-128/128", "b+c default 1-128/128 <a[ts car]"},
		},
		"a union starts a chain, and only a keyed chain's edges have keys": {
			[]string{"id: a, SOURCE", "id: b, input: a, WINDOW", "id: c, input: [b, a], SINK"},
			[]string{"a default 1-128/128", "b default 1-128/128 <a[ts car]", "c default 1-128/128 <b[] <a[]"},
		},
		"own bounds chain only if they come out equal": {
			[]string{
				"id: a, parallelism: 4, SOURCE", "id: b, input: a, parallelism: {min: 1, max: 4}, SINK",
				"id: c, input: a, parallelism: 2, SINK", "id: d, input: a, parallelism: 4, max-parallelism: 4, SINK",
			},
			[]string{"a+b default 1-4/128", "c default 1-2/128 <a[]", "d default 1-4/4 <a[]"},
		},
		"groups are inherited where the inputs agree": {
			[]string{
				"id: a, slot-sharing-group: x, SOURCE", "id: b, input: a, WINDOW", "id: c, input: [a, b], SINK",
				"id: d, input: a, slot-sharing-group: y, WINDOW", "id: e, input: [a, d], SINK", "id: f, input: a, slot-sharing-group: y, SINK",
			},
			[]string{
				"a x 1-128/128", "b x 1-128/128 <a[ts car]", "c x 1-128/128 <a[] <b[]",
				"d y 1-128/128 <a[ts car]", "e default 1-128/128 <a[] <d[]", "f y 1-128/128 <a[]",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := sketch(t, "scheduler-mode: adaptive", test.vertices...)
			if diff := cmp.Diff(test.want, outline(p)); diff != "" {
				t.Error(diff)
			}
			checkInvariants(t, p)
		})
	}
}
