package plan_test

import (
	"strings"
	"testing"

	"github.com/neap-stream/neap/internal/jobspec/jobspectest"
)

func betweenSystems(source, columns, sink string) string {
	return "name: j\nvertices:\n- {id: in, source: {" + source + `, columns: "` + columns + "\"}}\n- {id: out, input: in, sink: {" + sink + "}}\n"
}

const (
	fromStream = "jetstream: {url: a, stream: S, subjects: [a, b], format: json}"
	fromTopic  = "kafka: {brokers: a, topics: t, format: csv}"
	toTable    = "postgres: {url: 'postgres://a', table: t, upsert-key: card}"
)

func TestColumnsOfOtherSystemsAreChecked(t *testing.T) {
	for job, want := range map[string]string{
		betweenSystems(fromStream, "subjet STRING §METADATA", "print: {}"):                                        `did you mean "subject"?`,
		betweenSystems(fromStream, "key STRING §METADATA", "print: {}"):                                           `has no metadata "key"`,
		betweenSystems(fromTopic, "key BIGINT §METADATA", "print: {}"):                                            "is STRING or BYTES, not BIGINT",
		betweenSystems(fromTopic, "h STRING FROM 'header.' §METADATA", "print: {}"):                               "has no metadata",
		betweenSystems(fromTopic, "card STRING", `jetstream: {url: a, subject: "a.{§crad}", format: json}`):       `did you mean "card"?`,
		betweenSystems(fromTopic, "card STRING", "kafka: {brokers: a, topic: t, format: json, key: §crad}"):       `did you mean "card"?`,
		betweenSystems(fromTopic, "card STRING", strings.Replace(toTable, "card", "'card, §card'", 1)):            "is listed twice",
		betweenSystems(fromTopic, "card STRING, n BIGINT", strings.Replace(toTable, "card", "[card, §count]", 1)): `unknown column "count"`,
	} {
		jobspectest.Expect(t, job, compileError, want)
	}
}

func TestPositionsAndWaitingRowsFitOnlyTheirOwnPlaces(t *testing.T) {
	original := betweenSystems(fromStream, "card STRING, n BIGINT", toTable)
	_, saved := compile(t, original)
	shapes := saved.StateShapes()
	if len(shapes) != 1 {
		t.Fatalf("with no rows waiting, these have state: %v", shapes)
	}
	shapes["out"] = saved.OutputShapes()["out"]
	for change, misfit := range map[[2]string]string{
		{"url: a", "url: b, start: latest, on-data-loss: skip"}: "",
		{"[a, b]", "[b, a]"}:                        "",
		{"card}", "card}, delivery: at-least-once"}: "",
		{"[a, b]", "'>'"}:                           "subjects changed",
		{"stream: S", "stream: T"}:                  "stream changed",
		{"table: t", "table: u"}:                    "table changed",
		{"n BIGINT", "n DOUBLE"}:                    "input types changed",
	} {
		_, next := compile(t, strings.Replace(original, change[0], change[1], 1))
		if err := next.CheckFit(shapes, nil); (err == nil) != (misfit == "") || err != nil && !strings.Contains(err.Error(), misfit) {
			t.Errorf("%s: got %v, want %q", change[1], err, misfit)
		}
	}
}
